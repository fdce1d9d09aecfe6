"""Loads pretrained text encoders from the Hugging Face Hub, or from a folder in its layout."""
