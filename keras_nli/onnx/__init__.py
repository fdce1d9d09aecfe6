"""Converts cross-encoders to ONNX, and opens them in ONNX Runtime.

Every import of onnxruntime, or of a library that may import it, must come after this package's.
"""

import os

from keras_nli.errors import import_extra

# ONNX Runtime otherwise reports to Microsoft, and stores an identifier of the device.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def require_converter() -> None:
    """Say how to install what a conversion needs, if that is missing."""
    for module in ("onnx", "onnxruntime", "tf2onnx"):
        import_extra(module, "onnx")
