"""Opens a graph in ONNX Runtime. It imports neither TensorFlow nor onnx."""

import os
from pathlib import Path
from typing import Any

from keras_nli.errors import UserError, import_extra
from keras_nli.limits import usable_cores


def open_session(graph_file: Path) -> Any:
    """An ONNX Runtime session on the CPU."""
    onnxruntime = import_extra("onnxruntime", "onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.log_severity_level = 4  # Whatever it would log as an error, it also raises.
    # Between batches, its threads would otherwise keep the cores from a server's event loop.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(graph_file, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its exceptions have no base class of their own.
        raise UserError(f"ONNX Runtime cannot open {graph_file}: {error}") from None


def thread_count() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may use, which ONNX Runtime ignores."""
    if chosen := os.environ.get("OMP_NUM_THREADS"):
        if not chosen.isdecimal() or not int(chosen):
            raise UserError(f"OMP_NUM_THREADS must be a whole number from 1, not {chosen!r}.")
        return int(chosen)
    return usable_cores()
