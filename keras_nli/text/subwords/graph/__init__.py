"""Subword tokenizers in graph operations, for a SavedModel and for runs with no tokenizer.json."""
