"""Chooses between Keras and ONNX Runtime, and keeps the models that have been converted."""

import math
import os
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from keras_nli import console, storage
from keras_nli.backend.generators import generators_left_alone
from keras_nli.backend.root_logger import root_logger_left_alone
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.inference import RUNTIMES
from keras_nli.storage.cache import built, remove_unused
from keras_nli.version import VERSION

Model = TypeVar("Model")

_NOTICES = "notices.json"
_KEPT_DAYS = 30


class _Unconvertible(UserError):
    """The model opens in Keras, but could not be made to give the same answers in ONNX."""


def prefers_onnx(runtime: str) -> bool:
    """Whether to use ONNX Runtime for a model that it can run. A GPU is for Keras."""
    if runtime not in RUNTIMES:
        raise UserError(f"runtime must be one of {', '.join(RUNTIMES)}, not {runtime!r}.")
    return runtime == "onnx" or (runtime == "auto" and not _has_gpu())


def converted(
    name: str,
    identity: Any,
    runtime: str,
    open_in_keras: Callable[[], Model],
    write: Callable[[Model, Path], None],
) -> Path | None:
    """The folder of a model's conversion, which is made first if the cache lacks it.

    Args:
        name: What to call the model.
        identity: JSON values that change whenever its answers do.
        runtime: With "auto", a conversion that fails gives a notice, and None.
        open_in_keras: Opens the model. Its notices are given again whenever the folder is used.
        write: Writes and checks the folder, or raises a `UserError`.
    """

    @console.stage("Converting")
    @generators_left_alone()
    @root_logger_left_alone()
    def build(folder: Path) -> None:
        notice(f"Converting {name} for ONNX Runtime. This is done once.")
        started = time.monotonic()
        with console.recording() as notices:
            model = open_in_keras()
        try:
            write(model, folder)
        except UserError as error:
            raise _Unconvertible(str(error)) from error
        storage.write_json(folder / _NOTICES, notices)
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        notice(
            f"That took {time.monotonic() - started:.0f} s. It agrees with Keras, and takes "
            f"{math.ceil(megabytes):,} MB in {cache}."
        )
        remove_unused(cache, _KEPT_DAYS)

    cache, key = storage.cache_folder("onnx"), storage.fingerprint([VERSION, identity])
    try:
        folder = built(cache / key[:24], key, build)
    except (_Unconvertible, OSError) as error:
        if runtime == "onnx":
            raise
        notice(f"{name} will run in Keras, as with --runtime keras. {error}")
        return None
    with suppress(OSError):  # The cache may be read-only.
        folder.touch()
    for message in storage.read_json(folder / _NOTICES):
        notice(message)
    return folder


def _has_gpu() -> bool:
    """Starting TensorFlow takes seconds, so it is asked only where there is NVIDIA's driver."""
    has_driver = Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi")
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if not sys.modules.get("tensorflow") and (is_hidden or not has_driver):
        return False
    import tensorflow as tf

    return bool(tf.config.get_visible_devices("GPU"))
