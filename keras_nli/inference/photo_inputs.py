"""Turns the photos of pairs into a Keras model's inputs, with any sentence vectors they need."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path

import numpy as np

from keras_nli import storage
from keras_nli.data.pair import Pair
from keras_nli.data.photos import photo_of
from keras_nli.images.backbone import Backbone
from keras_nli.images.features import FeatureStore
from keras_nli.inference.dual_encoder import region_weights

# Calls share their photos' features until those take this much temporary space.
_MAX_SHARED_BYTES = 2 * 2**30


class _TemporaryFeatures:
    """A folder that is made on first use, and deleted with this object."""

    def __init__(self) -> None:
        self.files: set[Path] = set()

    @cached_property
    def folder(self) -> Path:
        return storage.scratch_for(self)


class PhotoInputs:
    """Computes photos' features, unless the cache has them.

    Args:
        backbone: What computes them. Without one, there is no `image` input.
        cache: Add new features to the cache. Otherwise they are deleted after use.
        device: The device on which the backbone must run, if any.
    """

    def __init__(self, backbone: Backbone | None, cache: bool, device: str | None = None) -> None:
        self._store, self._cache = backbone and FeatureStore(backbone, device), cache
        text = backbone.text if backbone else None
        self._sentences = text and text.encoder(cache, device)
        self._shared: _TemporaryFeatures | None = None

    def remembering(self) -> "PhotoInputs":
        """A twin whose calls share their features, for as long as it lives."""
        if self._shared:
            return self
        other = copy(self)
        other._shared = _TemporaryFeatures()
        return other

    def word_regions(self, words: Sequence[str], regions: np.ndarray) -> np.ndarray:
        """Each word's weights over a photo's regions, as the backbone's own text tower has them."""
        assert self._sentences
        weights = region_weights(self._sentences(words).vectors @ regions[1:].T)
        return np.pad(weights, [(0, 0), (1, 0)])  # The first region is the whole photo.

    def prepare(
        self, pairs: Sequence[Pair]
    ) -> tuple[Callable[[np.ndarray], dict[str, np.ndarray]], dict[int, str]]:
        """A function from a batch's rows to its inputs, and why any row's photo is unusable."""
        if not (store := self._store):
            return (lambda rows: {}), {}
        photo_bytes = 2 * math.prod(store.backbone.shape)
        if self._shared and len(self._shared.files) * photo_bytes > _MAX_SHARED_BYTES:
            self._shared = _TemporaryFeatures()
        temporary = self._shared or _TemporaryFeatures()

        photos = {row: photo for row, pair in enumerate(pairs) if (photo := photo_of(pair))}
        folder = temporary.folder if photos and not self._cache else None
        files, problems = store.add(photos.values(), folder)
        temporary.files.update(files.values())
        row_files = {row: files.get(photo) for row, photo in photos.items()}

        # Without a photo, a model does not look at the sentence's vector.
        hypotheses = [x.hypothesis if row_files.get(row) else "" for row, x in enumerate(pairs)]
        sentences = self._sentences and self._sentences(hypotheses)

        # The default argument keeps the folder for as long as this function may be called.
        def inputs(rows: np.ndarray, _: object = temporary) -> dict[str, np.ndarray]:
            image = {"image": store.read([row_files.get(row) for row in rows])}
            return image | sentences.inputs(rows) if sentences else image

        return inputs, {row: problems[photo] for row, photo in photos.items() if photo in problems}
