"""Runs a graph in ONNX Runtime. It imports neither TensorFlow nor onnx."""

import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli.errors import DamagedModel, UserError
from keras_nli.limits import usable_cores

Arrays = dict[str, np.ndarray]


class Graph:
    """A graph on the CPU. Threads may share it.

    Attributes:
        inputs, outputs: The shape of each, by name.
        threads: How many threads it may keep busy.
    """

    def __init__(self, file: Path) -> None:
        self._file, self.threads = file, thread_count()
        self._session = open_session(file, self.threads)
        self.inputs = {each.name: each.shape for each in self._session.get_inputs()}
        self.outputs = {each.name: each.shape for each in self._session.get_outputs()}
        self._written = file.stat().st_mtime_ns
        self._one_thread_session, self._opening = None, threading.Lock()

    def __call__(self, inputs: Arrays) -> Arrays:
        """Run one batch, with all the threads."""
        return self._run(self._session, inputs)

    def side_by_side(self, batches: Iterable[Arrays]) -> list[Arrays]:
        """Run a batch on each thread. For many batches that is faster, since none waits."""
        if self.threads == 1 or not (session := self._for_one_thread()):
            return list(map(self, batches))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(partial(self._run, session), batches))

    def _for_one_thread(self) -> Any:
        """A second session, with its own copy of the weights, unless the file has since changed."""
        with self._opening, suppress(OSError):
            if not self._one_thread_session and self._file.stat().st_mtime_ns == self._written:
                self._one_thread_session = open_session(self._file, threads=1)
        return self._one_thread_session

    def _run(self, session: Any, inputs: Arrays) -> Arrays:
        try:
            return dict(zip(self.outputs, session.run(None, inputs), strict=True))
        except Exception as error:  # Its exceptions have no base class of their own.
            raise DamagedModel(f"ONNX Runtime cannot run {self._file}: {error}") from None


def open_session(graph_file: Path, threads: int) -> Any:
    import onnxruntime  # Models that stay in Keras never need it.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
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
