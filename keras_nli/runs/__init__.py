"""Defines the format of a run folder, and loads runs for inference."""
