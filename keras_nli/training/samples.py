"""Runs the model on a few fixed validation pairs, whose attention TensorBoard shows."""

from dataclasses import replace
from functools import cached_property

import keras
import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.inference.inspection import Sample
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.training.dataset.training_data import TrainingData

_SAMPLES = 3


class SampleReader:
    def __init__(self, model: keras.Model, data: TrainingData) -> None:
        self._model, self._corpus, self._store = model, data.corpus, data.store

    def read(self) -> list[Sample]:
        """The samples, with the current weights. A model with no attention outputs has none."""
        if list(self._model.output) == ["probabilities"]:
            return []
        return [
            Sample(pair, self._corpus.labels, inspection)
            for pair in self._pairs
            for inspection in self._scorer.inspect(pair).values()
        ]

    @cached_property
    def _pairs(self) -> list[Pair]:
        split, chosen = self._corpus.validation, []
        pairs = list(self._corpus.pairs("validation"))
        for row in np.random.default_rng(0).permutation(len(pairs))[:_SAMPLES]:
            photo = split.photos[row] if split.photos else None
            label = self._corpus.labels[split.gold[row]]
            chosen.append(replace(pairs[row], label=label, image=photo and photo.file))
        return chosen

    @cached_property
    def _scorer(self) -> KerasScorer:
        corpus, backbone = self._corpus, self._store.backbone if self._store else None
        return KerasScorer(self._model, corpus.assets, corpus.labels, backbone, cache_photos=True)
