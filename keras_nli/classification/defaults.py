"""The default settings of `classify`, which the command shows without importing the rest."""

TEMPLATE = "This example is {}."
CLASS_THRESHOLD = 0.5
SHORTLIST_ENCODER = "hf://sentence-transformers/all-MiniLM-L6-v2"
