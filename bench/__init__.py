"""`./run bench`: speed and memory beside PyTorch, and scores against their floors."""
