"""Starts TensorFlow quietly, for the commands that need it."""

import functools
import importlib
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from keras_nli.errors import UserError


def needs_tensorflow(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--plugin`, and start TensorFlow and the plug-ins before the command."""

    @click.option(
        "--plugin",
        "plugins",
        metavar="MODULE",
        multiple=True,
        help="Import this module first, for the models or layers that it registers.",
    )
    @functools.wraps(command)
    def started(plugins: tuple[str, ...], **arguments: Any) -> None:
        start_tensorflow()
        for plugin in plugins:
            _import_plugin(plugin)
        command(**arguments)

    return started


def start_tensorflow() -> None:
    """Import TensorFlow with its log messages hidden, unless TF_CPP_MIN_LOG_LEVEL is set."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # TensorFlow would otherwise take all of every GPU's memory at once.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if "TF_CPP_MIN_LOG_LEVEL" in os.environ or "tensorflow" in sys.modules:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    # Its first lines are written by C++ before it reads that variable.
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            importlib.import_module("tensorflow").config.list_physical_devices()
        finally:
            os.dup2(saved, 2)
            os.close(saved)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


def _import_plugin(name: str) -> None:
    if "" not in sys.path:
        sys.path.append("")  # An installed command does not search the working directory.
    try:
        importlib.import_module(name.removesuffix(".py"))
    except ImportError as error:
        raise UserError(f"The plug-in {name} cannot be imported: {error}.") from None
