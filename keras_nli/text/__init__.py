"""Turns raw sentences into tensors inside the TensorFlow graph, and augments training pairs."""
