"""Exports models as SavedModels, ONNX folders and copies of runs."""

FORMATS = ("saved_model", "onnx", "run")

# The release of TensorFlow Serving that exports are made for, as its Docker image is tagged.
SERVING_RELEASE = "2.20.0"
