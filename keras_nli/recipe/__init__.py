"""Loads and validates recipes, with their `extends` and overrides. Imports no TensorFlow."""
