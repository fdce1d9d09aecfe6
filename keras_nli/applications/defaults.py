"""The applications' default settings, which the commands show without importing the rest."""

TEMPLATE = "This example is {}."
CLASS_THRESHOLD = 0.5
SHORTLIST_ENCODER = "hf://sentence-transformers/all-MiniLM-L6-v2"

CLAIM_THRESHOLD = 0.6
LANGUAGE = "en"
