"""Builds cache entries, and detects later changes to them without hashing gigabytes.

Beside each entry is a seal: a small file with a hash of the entry's origin and of its files' names,
sizes and modification times.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from keras_nli.console import notice
from keras_nli.storage.files import cache_folder, checksum, fingerprint, locked, temporary_twin
from keras_nli.storage.writing import atomic, remove, write_text

_WORTH_REMEMBERING_BYTES = 2**20


def built(path: Path, origin: str, build: Callable[[Path], None]) -> Path:
    """Return the cache entry at `path`, calling `build` first if it is missing or has changed.

    If the cache is read-only, the entry is built in a temporary folder, so use the returned path.
    """
    if is_sealed(path, origin):
        return path
    if not os.access(path.parent, os.W_OK):
        path = temporary_twin(path)
    with locked(path):
        if not is_sealed(path, origin):
            if path.exists():
                notice(f"{path} has changed or is damaged. Building it again.")
                remove(path)
            with atomic(path) as scratch:
                build(scratch)
            seal(path, origin)
    return path


def remove_unused(folder: Path, days: int) -> None:
    """Delete the entries that have not been touched for that long, with their seals."""
    for stale_seal in folder.glob("*.seal"):
        entry = stale_seal.with_suffix("")
        with suppress(OSError):  # Another process may be deleting it too.
            if time.time() - entry.stat().st_mtime > days * 24 * 3600:
                stale_seal.unlink()
                remove(entry)


def remembered_checksum(path: Path) -> str:
    """Like `checksum`, but a file is hashed once for as long as it stays unchanged."""
    if path.is_dir():
        files = filter(Path.is_file, path.rglob("*"))
        return fingerprint({str(f.relative_to(path)): remembered_checksum(f) for f in files})
    stat = path.stat()
    if stat.st_size < _WORTH_REMEMBERING_BYTES:
        return checksum(path)
    key = fingerprint([str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])

    def write(entry: Path) -> None:
        entry.write_text(checksum(path), encoding="ascii")

    return built(cache_folder("checksums") / f"{key[:24]}.sha256", key, write).read_text("ascii")


def seal(path: Path, origin: str) -> None:
    """Record the present state of a file or folder, made from or checked against `origin`."""
    write_text(_seal_of(path), _state(path, origin))


def is_sealed(path: Path, origin: str) -> bool:
    """Whether the entry exists and has not been touched since it was sealed."""
    try:
        return _seal_of(path).read_bytes() == _state(path, origin).encode()
    except OSError:
        return False


def _seal_of(path: Path) -> Path:
    return path.with_name(path.name + ".seal")


def _state(path: Path, origin: str) -> str:
    files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
    stats = [(file.name, (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files]
    return fingerprint([origin, stats])
