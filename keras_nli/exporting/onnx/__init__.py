"""Exports a cross-encoder or a classifier as a folder for onnxruntime and tokenizers."""
