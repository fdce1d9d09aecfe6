"""Converts Keras models to ONNX, and opens them in ONNX Runtime.

Every import of onnxruntime, or of a library that may import it, must come after this package's.
"""

import os

# ONNX Runtime otherwise reports to Microsoft, and stores an identifier of the device.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
