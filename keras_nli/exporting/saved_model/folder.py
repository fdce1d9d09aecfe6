"""Reserves a version number in the folder that TensorFlow Serving watches."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keras_nli.console import notice
from keras_nli.errors import UserError


@contextmanager
def reserve_version(directory: Path, version: int | None) -> Iterator[Path]:
    """Yield the path for a new version, while no other export can write to `directory`.

    The lock is on the folder itself, so it leaves no file there, and it dies with its process.
    """
    directory.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            notice(f"Waiting for another export to finish with {directory}.")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        taken = [int(path.name) for path in directory.iterdir() if path.name.isdecimal()]
        if version in taken:
            raise UserError(f"{directory} already has a version {version}.")
        yield directory / str(max(taken, default=0) + 1 if version is None else version)
    finally:
        os.close(descriptor)
