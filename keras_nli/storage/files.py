"""Writes files atomically, and provides checksums, file locks and the cache's location."""

import errno
import functools
import glob
import hashlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import pooch

from keras_nli.console import notice
from keras_nli.errors import UserError


def cache_path(*parts: str) -> Path:
    """A path under `KERAS_NLI_CACHE`, or under the system's usual cache."""
    root = os.environ.get("KERAS_NLI_CACHE") or pooch.os_cache("keras-nli")
    return Path(root).expanduser().joinpath(*parts)


def cache_folder(*parts: str) -> Path:
    """A folder in the cache, created if possible."""
    folder = cache_path(*parts)
    # A read-only cache can still be read. Whatever tries to write there meets the error itself.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def temporary_twin(path: Path) -> Path:
    """The temporary path that stands in for `path` when the cache is read-only."""
    root = cache_folder()
    return Path(_temporary_cache(root).name, path.relative_to(root))


@functools.cache  # This also keeps the folder until the process ends.
def _temporary_cache(root: Path) -> tempfile.TemporaryDirectory[str]:
    notice(
        f"Cannot write to the cache in {root}, so what is computed now will not be kept. "
        "KERAS_NLI_CACHE names another folder."
    )
    return tempfile.TemporaryDirectory(prefix="keras-nli-")


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def checksum(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's file names and contents."""
    if path.is_dir():
        return fingerprint({str(f.relative_to(path)): checksum(f) for f in _files_in(path)})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: Any) -> str:
    """The SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which is renamed to `path` once it is complete.

    A file replaces any earlier one. For a folder, `path` must be free.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(6)}-{path.name}")
    try:
        yield scratch
        for written in _files_in(scratch) if scratch.is_dir() else [scratch]:
            with written.open("rb+") as file:
                os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        # A failed write names no file, or only the scratch one, which the user never sees.
        if is_disk_full(error) and (error.filename is None or scratch.name in str(error)):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(path)) from error
        raise
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_partial(folder: Path, name: str | None = None) -> None:
    """Delete the scratch files that killed processes left, for `name` or else for every name.

    The caller must hold the lock, or another process's write in progress could be deleted.
    """
    for leftover in folder.glob(f".partial-*-{glob.escape(name) if name else '*'}"):
        remove(leftover)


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
        remove_partial(path.parent, path.name)
        yield
    finally:
        lock.release()


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise UserError(f"{path} is missing.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from None


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
