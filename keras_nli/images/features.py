"""Photo features on disk: one float16 file for each backbone and photo content.

A file appears only when whole, so extraction resumes where it stopped and processes can share a
folder. Files are read a batch at a time, so memory does not grow with the corpus.
"""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.console import notice, progress, tracked
from keras_nli.data.pair import Photo
from keras_nli.data.photos import AnyPhoto, photo_bytes, photo_checksums, photo_problem
from keras_nli.images.backbone import Backbone
from keras_nli.images.decoding import UNDECODABLE, decode

_CACHE = "features"
_BATCH = 8


class FeatureStore:
    """Computes each photo's features once. Threads may share a store.

    Args:
        backbone: The network that computes the features.
        device: The device on which it must run, if any.
    """

    def __init__(self, backbone: Backbone, device: str | None = None) -> None:
        self.backbone, self._device = backbone, device
        size = backbone.pixels.size
        self._decode = tf.function(
            lambda photo: decode(photo, size), [tf.TensorSpec([], tf.string)], autograph=False
        )
        self._regions = tf.function(
            backbone.regions, [tf.TensorSpec([None, size, size, 3])], autograph=False
        )

    def add(
        self, photos: Iterable[AnyPhoto], folder: Path | None = None
    ) -> tuple[dict[AnyPhoto, Path], dict[AnyPhoto, str]]:
        """Extract the features that are neither in the cache nor in `folder`.

        New features go in `folder`, which is the cache by default. Several backbones may share it.

        Returns:
            The file of each usable photo's features, which is named after the photo's checksum,
            and the problem with each other photo.
        """
        cache, files = storage.cache_path(_CACHE), {}
        checksums, unreadable = photo_checksums(photos)
        for photo, checksum in checksums.items():
            name = Path(self.backbone.key[:24], checksum[:2], f"{checksum}.f16")
            is_cached = self._is_whole(cache / name)
            files[photo] = (cache if is_cached else folder or storage.writable_cache(_CACHE)) / name

        new = {file: photo for photo, file in files.items() if not self._is_whole(file)}
        for file in filter(Path.exists, new):
            notice(f"{file} is truncated, so these features are computed again.")
        checked = tracked("Checking photos", new.items())
        problems = {file: why for file, photo in checked if (why := photo_problem(photo))}
        problems |= self._extract_all([each for each in new.items() if each[0] not in problems])

        usable = {photo: file for photo, file in files.items() if file not in problems}
        unusable = {photo: problems[file] for photo, file in files.items() if file in problems}
        return usable, unreadable | unusable

    def read(self, files: Sequence[Path | None]) -> np.ndarray:
        """`[len(files), regions, channels]` in float16. None means no photo, and gives zeros."""
        batch = np.empty((len(files), *self.backbone.shape), np.float16)
        for row, file in zip(batch, files, strict=True):
            row[:] = np.fromfile(file, "<f2").reshape(row.shape) if file else 0
        return batch

    def _is_whole(self, file: Path) -> bool:
        regions, channels = self.backbone.shape
        return os.access(file, os.R_OK) and file.stat().st_size == 2 * regions * channels

    def _extract_all(self, photos: Sequence[tuple[Path, Photo]]) -> dict[Path, str]:
        """Write each photo's features to its file, and return the problems by file."""
        if len(photos) <= _BATCH:
            return self._extract(photos)
        batches = [photos[start : start + _BATCH] for start in range(0, len(photos), _BATCH)]
        problems: dict[Path, str] = {}
        with (
            progress("Extracting photo features", len(photos)) as advance,
            ThreadPoolExecutor(2) as pool,
        ):
            for batch, found in zip(batches, pool.map(self._extract, batches), strict=True):
                problems |= found
                advance(len(batch))
        return problems

    def _extract(self, photos: Sequence[tuple[Path, Photo]]) -> dict[Path, str]:
        pixels, problems = {}, {}
        for file, photo in photos:
            try:
                pixels[file] = self._decode(photo_bytes(photo))
            except tf.errors.InvalidArgumentError:
                problems[file] = UNDECODABLE
        if pixels:
            with tf.device(self._device) if self._device else nullcontext():
                features = self._regions(tf.stack(list(pixels.values()))).numpy()
            for file, regions in zip(pixels, features, strict=True):
                storage.write_bytes(file, regions.astype("<f2").tobytes())
        return problems
