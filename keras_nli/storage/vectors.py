"""Remembers the vectors that a frozen network has computed."""

import threading
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

import numpy as np

from keras_nli.storage.files import cache_path, fingerprint, writable_cache
from keras_nli.storage.writing import write_bytes

_CACHE = "vectors"
_MAX_REMEMBERED = 2**15  # About 100 MB of vectors of 768 numbers.


class VectorCache:
    """Holds the latest vectors in memory, and finds others on disk. Threads may share it.

    Args:
        key: What identifies the network.
        width: The length of a vector.
        keep: Also write new vectors to the cache on disk.
    """

    def __init__(self, key: str, width: int, keep: bool) -> None:
        self._name, self._width, self._keep = fingerprint(key)[:24], width, keep
        self._latest: OrderedDict[str, np.ndarray] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, checksum: str) -> np.ndarray | None:
        """The vector of the input that has this checksum, if it is known."""
        vector = self._latest.get(checksum)
        if vector is None:
            with suppress(OSError):
                vector = np.fromfile(self._file(cache_path(_CACHE), checksum), "<f4")
        if vector is None or len(vector) != self._width:
            return None
        self._remember(checksum, vector)
        return vector

    def put(self, checksum: str, vector: np.ndarray) -> None:
        self._remember(checksum, vector.copy())  # A row would keep its whole batch alive.
        if self._keep:
            cache = writable_cache(_CACHE)
            write_bytes(self._file(cache, checksum), vector.astype("<f4").tobytes())

    def _file(self, cache: Path, checksum: str) -> Path:
        return cache / self._name / checksum[:2] / f"{checksum}.f32"

    def _remember(self, checksum: str, vector: np.ndarray) -> None:
        with self._lock:
            self._latest[checksum] = vector
            self._latest.move_to_end(checksum)
            if len(self._latest) > _MAX_REMEMBERED:
                self._latest.popitem(last=False)
