"""Opens pretrained text encoders in the Hugging Face layout."""
