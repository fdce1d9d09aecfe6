"""Exports a text cross-encoder as a checkpoint for Transformers and the Hugging Face Hub."""
