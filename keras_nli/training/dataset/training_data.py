"""Prepares everything that a model learns from: its text, its labels and its photos."""

from dataclasses import dataclass

import numpy as np

from keras_nli.errors import UserError
from keras_nli.recipe.schema import Train
from keras_nli.training.dataset.batching import Batches
from keras_nli.training.dataset.photo_features import Photos, attach_photos
from keras_nli.training.dataset.preparation import Corpus, prepare
from keras_nli.training.plan import Plan
from keras_nli.training.warm_start import EarlierRun

_MIN_VALIDATION_BATCH = 64


@dataclass(frozen=True)
class TrainingData:
    """A recipe's prepared pairs, and their photos if the model reads any."""

    corpus: Corpus
    photos: Photos | None

    @property
    def checksums(self) -> dict[str, str]:
        """The checksum of everything that was read, by recipe key."""
        return self.corpus.checksums | (self.photos.checksums if self.photos else {})

    def training_batches(self, inputs: list[str], settings: Train, fixed_shapes: bool) -> Batches:
        return self._batches("train", inputs, settings.batch_size, settings, fixed_shapes)

    def validation_batches(self, inputs: list[str], settings: Train) -> Batches:
        size = max(_MIN_VALIDATION_BATCH, settings.batch_size)
        return self._batches("validation", inputs, size, settings, fixed_shapes=False)

    def _batches(
        self, split: str, inputs: list[str], size: int, settings: Train, fixed_shapes: bool
    ) -> Batches:
        return Batches(
            getattr(self.corpus, split),
            inputs,
            size,
            self._class_weights(settings),
            cache=self.photos.cache if self.photos else None,
            photo_keys=self.photos.keys[split] if self.photos else (),
            fixed_shapes=fixed_shapes,
        )

    def _class_weights(self, settings: Train) -> np.ndarray:
        labels, given = self.corpus.labels, settings.class_weights or {}
        if not isinstance(given, dict):  # "balanced"
            counts = np.bincount(self.corpus.train.gold, minlength=len(labels))
            return counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))
        if unknown := sorted(set(given) - set(labels)):
            raise UserError(f"train.class_weights names {unknown}, but the labels are {labels}.")
        return np.array([given.get(label, 1.0) for label in labels])


def prepare_data(plan: Plan, earlier: EarlierRun | None = None) -> TrainingData:
    """Do the slow work before training: downloads, tokenizing and photo feature extraction."""
    corpus = prepare(plan, earlier)
    photos = attach_photos(plan.recipe, corpus) if "image" in plan.inputs else None
    return TrainingData(corpus, photos)
