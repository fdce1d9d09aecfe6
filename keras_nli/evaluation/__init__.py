"""Scores a model on labelled pairs, and writes the report."""
