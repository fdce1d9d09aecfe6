"""Exports a text cross-encoder as a folder that needs only onnxruntime and tokenizers."""
