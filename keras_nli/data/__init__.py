"""Reads sentence pairs, and provides the named corpora and the demo. Imports no TensorFlow."""
