"""Makes TensorFlow start quietly, if a command comes to need it."""

import functools
import gc
import importlib
import logging
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from keras_nli import console
from keras_nli.errors import UserError
from keras_nli.limits import usable_cores


def needs_tensorflow(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--plugin`. Before the command, prepare for TensorFlow and import the plug-ins."""

    @click.option(
        "--plugin",
        "plugins",
        metavar="MODULE",
        multiple=True,
        help="Import this module first, for the models or layers that it registers.",
    )
    @functools.wraps(command)
    def started(plugins: tuple[str, ...], **arguments: Any) -> None:
        prepare_for_tensorflow()
        for plugin in plugins:
            _import_plugin(plugin)
        command(**arguments)

    return started


def start_tensorflow() -> None:
    """Import TensorFlow now, as quietly as a command would."""
    prepare_for_tensorflow()
    importlib.import_module("tensorflow")


def prepare_for_tensorflow() -> None:
    """Configure TensorFlow for whenever it is imported, which an ONNX folder never causes.

    Its log messages are hidden, unless TF_CPP_MIN_LOG_LEVEL is set.
    """
    # Importing and tracing make millions of objects that last, which Python would keep rescanning.
    gc.set_threshold(50_000)
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # keras-hub and plug-ins use it too.
    os.environ.setdefault("RAYON_NUM_THREADS", str(usable_cores()))  # The tokenizers' threads.
    # TensorFlow would otherwise take all of every GPU's memory at once.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if "TF_CPP_MIN_LOG_LEVEL" not in os.environ and "tensorflow" not in sys.modules:
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
        sys.meta_path.insert(0, _QuietImport())


class _QuietImport:
    """An import hook that hides TensorFlow's first lines, which ignore TF_CPP_MIN_LOG_LEVEL."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "tensorflow" else None
        if spec and spec.origin:
            spec.loader = _QuietLoader(name, spec.origin)
        return spec


class _QuietLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # The lines are written by C++, which bypasses `sys.stderr`. Our own progress goes on.
        with (
            os.fdopen(os.dup(2), "w", encoding=console.stderr.encoding) as saved,
            Path(os.devnull).open("wb") as nowhere,
        ):
            console.stderr.file = saved
            os.dup2(nowhere.fileno(), 2)
            try:
                super().exec_module(module)
                module.config.list_physical_devices()
            finally:
                os.dup2(saved.fileno(), 2)
                console.stderr.file = None  # type: ignore[assignment]
        for name in ("tensorflow", "absl"):
            logging.getLogger(name).setLevel(logging.ERROR)


def _import_plugin(name: str) -> None:
    if "" not in sys.path:
        sys.path.append("")  # An installed command does not search the working directory.
    try:
        importlib.import_module(name.removesuffix(".py"))
    except ImportError as error:
        raise UserError(f"The plug-in {name} cannot be imported: {error}.") from None
