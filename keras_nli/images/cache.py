"""Photo features on disk: one float16 file for each backbone and photo content.

A file appears only when whole, so extraction resumes where it stopped and processes can share the
cache. Files are read a batch at a time, so memory does not grow with the corpus.
If the cache is read-only, new features go in a temporary folder until the process ends.
"""

import os
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.console import notice, progress
from keras_nli.data.pair import Photo
from keras_nli.data.photos import photo_bytes, photo_checksum, photo_problem
from keras_nli.images.backbone import Backbone
from keras_nli.images.decoding import decode
from keras_nli.images.scratch import Scratch

_BATCH = 8

AnyPhoto = TypeVar("AnyPhoto", bound=Photo)


class FeatureCache:
    """Computes each photo's features once.

    Given a `Scratch`, its methods still read the features on disk, but keep new ones there instead.

    Args:
        backbone: The network that computes the features.
        device: The device on which it must run, if any.
    """

    def __init__(self, backbone: Backbone, device: str | None = None) -> None:
        self.backbone, self._device = backbone, device
        self.folder = storage.cache_path("features", backbone.key[:24])
        self._temporary: Path | None = None
        self._writing = threading.Lock()
        size = backbone.pixels.size
        self._decode = tf.function(
            lambda photo: decode(photo, size), [tf.TensorSpec([], tf.string)], autograph=False
        )
        self._regions = tf.function(
            backbone.regions, [tf.TensorSpec([None, size, size, 3])], autograph=False
        )

    def add(
        self, photos: Iterable[AnyPhoto], scratch: Scratch | None = None
    ) -> tuple[dict[AnyPhoto, str], dict[AnyPhoto, str]]:
        """Extract the features of the photos that are not cached yet.

        Returns the cache key of each usable photo, and the problem with each other one.
        """
        keys, unreadable = {}, {}
        for photo in dict.fromkeys(photos):
            try:
                keys[photo] = photo_checksum(photo)
            except OSError as error:
                unreadable[photo] = f"it cannot be read: {error.strerror}"

        distinct = {key: photo for photo, key in keys.items()}
        new = {key: photo for key, photo in distinct.items() if not self._holds(key, scratch)}
        problems = {key: why for key, photo in new.items() if (why := photo_problem(photo))}
        problems |= self._extract_all([x for x in new.items() if x[0] not in problems], scratch)

        usable = {photo: key for photo, key in keys.items() if key not in problems}
        unusable = {photo: problems[key] for photo, key in keys.items() if key in problems}
        return usable, unreadable | unusable

    def read(self, keys: Sequence[str], scratch: Scratch | None = None) -> np.ndarray:
        """`[len(keys), regions, channels]` in float16. An empty key gives zeros."""
        batch = np.empty((len(keys), *self.backbone.shape), np.float16)
        for row, key in zip(batch, keys, strict=True):
            if not key:
                row[:] = 0
            elif scratch and self._scratch_key(key) in scratch:
                content = scratch.get(self._scratch_key(key))
                row[:] = np.frombuffer(content, "<f2").reshape(row.shape)
            else:
                row[:] = np.fromfile(self._path(key), "<f2").reshape(row.shape)
        return batch

    def _scratch_key(self, key: str) -> str:
        """The key within a scratch, which several backbones may share."""
        return f"{self.folder.name}/{key}"

    def _path(self, key: str) -> Path:
        """Where this photo's features are, or will be written."""
        path = self.folder / key[:2] / f"{key}.f16"
        if self._temporary and not self._is_whole(path):
            return self._temporary / path.name
        return path

    def _is_whole(self, path: Path) -> bool:
        size = 2 * self.backbone.shape[0] * self.backbone.shape[1]
        return os.access(path, os.R_OK) and path.stat().st_size == size

    def _holds(self, key: str, scratch: Scratch | None) -> bool:
        if scratch and self._scratch_key(key) in scratch:
            return True
        path = self._path(key)
        whole = self._is_whole(path)
        if not whole and os.access(path, os.R_OK):
            notice(f"{path} is truncated, so these features are computed again.")
        return whole

    def _store(self, key: str, content: bytes, scratch: Scratch | None) -> None:
        if scratch:
            scratch.put(self._scratch_key(key), content)
            return
        with self._writing:
            try:
                storage.write_bytes(self._path(key), content)
            except OSError as error:
                if self._temporary or storage.is_disk_full(error):
                    raise
                self._temporary = storage.temporary_twin(self.folder)
                storage.write_bytes(self._path(key), content)

    def _extract_all(
        self, photos: Sequence[tuple[str, Photo]], scratch: Scratch | None
    ) -> dict[str, str]:
        """Store the features of each photo under its key, and return the problems by key."""
        if len(photos) <= _BATCH:
            return self._extract(photos, scratch)
        batches = [photos[start : start + _BATCH] for start in range(0, len(photos), _BATCH)]
        problems: dict[str, str] = {}
        with (
            progress("Extracting photo features", len(photos)) as advance,
            ThreadPoolExecutor(2) as pool,
        ):
            results = pool.map(lambda batch: self._extract(batch, scratch), batches)
            for batch, found in zip(batches, results, strict=True):
                problems |= found
                advance(len(batch))
        return problems

    def _extract(
        self, photos: Sequence[tuple[str, Photo]], scratch: Scratch | None
    ) -> dict[str, str]:
        pixels, problems = {}, {}
        for key, photo in photos:
            try:
                pixels[key] = self._decode(photo_bytes(photo))
            except tf.errors.InvalidArgumentError:
                problems[key] = "TensorFlow cannot decode it; save it as a JPEG or a PNG"
        if pixels:
            with tf.device(self._device) if self._device else nullcontext():
                features = self._regions(tf.stack(list(pixels.values()))).numpy()
            for key, regions in zip(pixels, features, strict=True):
                self._store(key, regions.astype("<f2").tobytes(), scratch)
        return problems
