"""Sorts texts into classes with an NLI model."""
