"""Exports a model as a SavedModel, for TensorFlow Serving."""
