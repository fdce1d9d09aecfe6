"""Exports runs as SavedModels for TensorFlow Serving."""

# The release of TensorFlow Serving that exports are made for, as its Docker image is tagged.
SERVING_RELEASE = "2.20.0"
