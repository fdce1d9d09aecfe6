"""Opens pretrained text encoders in the Hugging Face layout: one file for each family."""
