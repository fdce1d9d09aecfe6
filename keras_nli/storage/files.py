"""Provides checksums, file locks and the cache's location."""

import functools
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.storage.writing import scratch_for


def cache_path(*parts: str) -> Path:
    """A path under `KERAS_NLI_CACHE`, or under the system's usual cache."""
    root = os.environ.get("KERAS_NLI_CACHE") or platformdirs.user_cache_dir("keras-nli")
    return Path(root).expanduser().joinpath(*parts)


def cache_folder(*parts: str) -> Path:
    """A folder in the cache, created if possible."""
    folder = cache_path(*parts)
    # A read-only cache can still be read. Whatever tries to write there meets the error itself.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def writable_cache(*parts: str) -> Path:
    """A folder in the cache or, if that is read-only, one that lasts until exit."""
    folder = cache_folder(*parts)
    return folder if os.access(folder, os.W_OK) else temporary_twin(folder)


def temporary_twin(path: Path) -> Path:
    """The temporary path that stands in for `path` when the cache is read-only."""
    root = cache_folder()
    return _temporary_cache(root) / path.relative_to(root)


@functools.cache
def _temporary_cache(root: Path) -> Path:
    notice(
        f"Cannot write to the cache in {root}, so what is computed now will not be kept. "
        "KERAS_NLI_CACHE names another folder."
    )
    return scratch_for(_temporary_cache)


def checksum(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's file names and contents."""
    if path.is_dir():
        files = filter(Path.is_file, path.rglob("*"))
        return fingerprint({str(file.relative_to(path)): checksum(file) for file in files})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: Any) -> str:
    """The SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock of a cache entry, waiting for any other process that has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path.with_name(path.name + ".lock"))
    try:
        lock.acquire(timeout=1)
    except filelock.Timeout:
        notice(f"Waiting for another process to finish with {path}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise UserError(f"{path} is missing.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from None
