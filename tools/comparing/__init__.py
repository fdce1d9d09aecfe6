"""The parts of `compare_transformers.py`."""
