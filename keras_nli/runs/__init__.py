"""Defines the format of a run folder."""
