"""Exports models as SavedModels and ONNX folders, and serves them over HTTP."""

FORMATS = ("saved_model", "onnx", "run")

# The release of TensorFlow Serving that exports are made for, as its Docker image is tagged.
SERVING_RELEASE = "2.20.0"
