"""Sorts texts into classes with an NLI model or a trained classifier."""
