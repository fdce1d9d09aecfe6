"""Runs the model on a few fixed validation pairs, whose attention TensorBoard shows."""

from dataclasses import replace
from functools import cached_property

import keras

from keras_nli.inference.inspection import Sample
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.scorer import Settings
from keras_nli.training.dataset.training_data import TrainingData


class SampleReader:
    def __init__(self, model: keras.Model, data: TrainingData) -> None:
        self._model, self._corpus, self._photos = model, data.corpus, data.photos

    def read(self) -> list[Sample]:
        """The samples, with the current weights. A model with no attention outputs has none."""
        if list(self._model.output) == ["probabilities"]:
            return []
        corpus, samples = self._corpus, []
        for row, pair in corpus.samples.items():
            label = corpus.labels[corpus.validation.gold[row]]
            photo = self._photos.files["validation"][row] if self._photos else None
            pair = replace(pair, label=label, image=photo)
            (inspection,) = self._scorer.inspect(pair, Settings(cache_photos=True)).values()
            samples.append(Sample(pair, corpus.labels, inspection))
        return samples

    @cached_property
    def _scorer(self) -> KerasScorer:
        backbone = self._photos.cache.backbone if self._photos else None
        return KerasScorer(self._model, self._corpus.assets, self._corpus.labels, backbone)
