"""Prepares everything that a model learns from: its text, its targets and its photos."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keras_nli.images.features import FeatureStore
from keras_nli.recipe.schema import Train
from keras_nli.text.sentence_vectors import VECTOR
from keras_nli.training.dataset.batching import Batches
from keras_nli.training.dataset.distillation import with_soft_labels
from keras_nli.training.dataset.photo_features import (
    attach_photos,
    attach_sentences,
    feature_statistics,
)
from keras_nli.training.dataset.preparation import Corpus, prepare
from keras_nli.training.dataset.reading import Rules, named_weights
from keras_nli.training.plan import Plan
from keras_nli.training.warm_start import EarlierRun

_MIN_VALIDATION_BATCH = 64


@dataclass(frozen=True)
class TrainingData:
    """A recipe's prepared pairs, and the store of their photos' features if the model reads any."""

    corpus: Corpus
    store: FeatureStore | None

    @cached_property
    def photo_statistics(self) -> tuple[np.ndarray, np.ndarray] | None:
        return feature_statistics(self.corpus, self.store) if self.store else None

    def training_batches(self, inputs: list[str], settings: Train, fixed_shapes: bool) -> Batches:
        size, weights = settings.batch_size, self._class_weights(settings)
        tokens = settings.micro_batch_tokens
        return Batches(self.corpus.train, inputs, size, weights, self.store, fixed_shapes, tokens)

    def validation_batches(self, inputs: list[str], settings: Train) -> Batches:
        size = max(_MIN_VALIDATION_BATCH, settings.batch_size)
        weights, tokens = self._class_weights(settings), settings.micro_batch_tokens
        split = self.corpus.validation
        return Batches(split, inputs, size, weights, self.store, most_tokens=tokens)

    def _class_weights(self, settings: Train) -> np.ndarray:
        if given := named_weights(settings, self.corpus.labels):
            return np.array(given)
        counts = self.corpus.train.class_counts()  # "balanced"
        return counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))


def prepare_data(
    plan: Plan, rules: Rules | None = None, earlier: EarlierRun | None = None
) -> TrainingData:
    """Do the slow work before training: downloads, tokenizing, photo features and the teacher."""
    corpus, store = prepare(plan, rules or Rules(), earlier), None
    if "image" in plan.tensors:
        corpus, store = attach_photos(plan.recipe, corpus)
        if VECTOR in plan.tensors:
            corpus = attach_sentences(plan.recipe, corpus, store.backbone)
    if plan.recipe.train.teacher:
        corpus = with_soft_labels(plan.recipe, corpus)
    return TrainingData(corpus, store)
