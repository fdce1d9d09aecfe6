"""Checks claims against documents with an NLI model."""
