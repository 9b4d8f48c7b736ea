"""Fine-tunes Hugging Face transformers on a table. The work is done by the engine, a program of its own."""
