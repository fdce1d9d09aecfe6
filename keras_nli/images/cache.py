"""Photo features on disk: one float16 file for each backbone and photo content.

A file appears only when whole, so extraction resumes where it stopped and processes can share the
cache. Files are read a batch at a time, so memory does not grow with the corpus.
If the cache is read-only, new features go in a temporary folder until the process ends.
"""

import os
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.console import notice, progress
from keras_nli.data.photos import photo_problem
from keras_nli.images.backbone import Backbone
from keras_nli.images.decoding import decode

_BATCH = 8


class FeatureCache:
    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self.folder = storage.cache_folder("features", backbone.key[:24])
        self._temporary: Path | None = None
        self._writing = threading.Lock()
        size = backbone.pixels.size
        self._decode = tf.function(
            lambda photo: decode(photo, size), [tf.TensorSpec([], tf.string)], autograph=False
        )
        self._regions = tf.function(
            backbone.regions, [tf.TensorSpec([None, size, size, 3])], autograph=False
        )

    def add(self, photos: Iterable[Path]) -> tuple[dict[Path, str], dict[Path, str]]:
        """Extract the features of the photos that are not cached yet.

        Returns the cache key of each usable photo, and the reason why each other one is unusable.
        """
        keys, faults = {}, {}
        for photo in dict.fromkeys(photos):
            try:
                keys[photo] = storage.checksum(photo)
            except OSError as error:
                faults[photo] = f"it cannot be read: {error.strerror}"
        new = [photo for photo, key in keys.items() if not self._holds(key)]
        faults |= {photo: fault for photo in new if (fault := photo_problem(photo))}
        new = [photo for photo in new if photo not in faults]
        batches = [{p: keys[p] for p in new[i : i + _BATCH]} for i in range(0, len(new), _BATCH)]
        with (
            progress("Extracting photo features", len(new)) as advance,
            ThreadPoolExecutor(2) as pool,
        ):
            for batch, found in zip(batches, pool.map(self._extract, batches), strict=True):
                faults |= found
                advance(len(batch))
        return {photo: key for photo, key in keys.items() if photo not in faults}, faults

    def read(self, keys: Sequence[str]) -> np.ndarray:
        """`[len(keys), regions, channels]` in float16. An empty key gives zeros."""
        batch = np.empty((len(keys), *self.backbone.shape), np.float16)
        for row, key in zip(batch, keys, strict=True):
            row[:] = np.fromfile(self._path(key), "<f2").reshape(row.shape) if key else 0
        return batch

    def _path(self, key: str) -> Path:
        """Where this photo's features are, or will be written."""
        path = self.folder / key[:2] / f"{key}.f16"
        if self._temporary and not self._is_whole(path):
            return self._temporary / path.name
        return path

    def _is_whole(self, path: Path) -> bool:
        size = 2 * self.backbone.shape[0] * self.backbone.shape[1]
        return os.access(path, os.R_OK) and path.stat().st_size == size

    def _holds(self, key: str) -> bool:
        path = self._path(key)
        whole = self._is_whole(path)
        if not whole and os.access(path, os.R_OK):
            notice(f"{path} is truncated, and is being rebuilt.")
        return whole

    def _store(self, key: str, content: bytes) -> None:
        with self._writing:
            try:
                storage.write_bytes(self._path(key), content)
            except OSError as error:
                if self._temporary or storage.is_disk_full(error):
                    raise
                self._temporary = storage.temporary_twin(self.folder)
                storage.write_bytes(self._path(key), content)

    def _extract(self, photos: dict[Path, str]) -> dict[Path, str]:
        pixels, faults = {}, {}
        for photo, key in photos.items():
            try:
                pixels[key] = self._decode(photo.read_bytes())
            except tf.errors.InvalidArgumentError:
                faults[photo] = "TensorFlow cannot decode it; save it as a JPEG or a PNG"
        if pixels:
            features = self._regions(tf.stack(list(pixels.values()))).numpy()
            for key, regions in zip(pixels, features, strict=True):
                self._store(key, regions.astype("<f2").tobytes())
        return faults
