"""What `./run` and `pip install` do. Only the standard library is needed to start."""
