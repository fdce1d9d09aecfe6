"""Keeps photo features for a while, and leaves nothing on disk."""

import tempfile
import threading
import weakref
from typing import IO

_MAX_BYTES_IN_MEMORY = 64 * 2**20


class Scratch:
    """Byte strings by key, for as long as this object lives. Threads may share it.

    The first 64 MiB stay in memory. Past that they move to a temporary file that has no name, so
    that the system reclaims it even if the process is killed.

    Attributes:
        size: How many bytes it holds.
    """

    def __init__(self) -> None:
        self.size = 0
        self._file: IO[bytes] | None = None
        self._places: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def put(self, key: str, content: bytes) -> None:
        with self._lock:
            if self._file is None:
                self._file = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.seek(self.size)
            self._file.write(content)
            self._places[key] = self.size, len(content)
            self.size += len(content)

    def get(self, key: str) -> bytes:
        start, length = self._places[key]
        with self._lock:
            assert self._file
            self._file.seek(start)
            return self._file.read(length)
