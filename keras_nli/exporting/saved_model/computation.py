"""Expresses what a scorer computes, from raw inputs on, in TensorFlow operations alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from keras_nli.inference.calibration import scale
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.scorer import Scorer
from keras_nli.layers.kernels.cudnn import without_cudnn
from keras_nli.layers.kernels.threading import on_one_thread
from keras_nli.text.preprocessor import Preprocessor


@dataclass(frozen=True)
class Computation:
    """A function to trace, and the lookup tables and variables that a SavedModel must track for it.

    `probabilities` maps the premises, the hypotheses and any encoded photos, each `[batch]`, to
    `[batch, labels]`.
    """

    probabilities: Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]
    resources: list[Any]


def computation_of(scorer: Scorer) -> Computation:
    """The calibrated probabilities of a Keras model, or of an ensemble of them."""
    if isinstance(scorer, EnsembleScorer):
        raw = _average(list(map(computation_of, scorer.members.values())))
    else:
        assert isinstance(scorer, KerasScorer)
        raw = _one_model(scorer)

    def probabilities(*inputs: tf.Tensor) -> tf.Tensor:
        return scale(raw.probabilities(*inputs), scorer.temperature, keras.ops)

    return Computation(probabilities, raw.resources)


def _average(members: list[Computation]) -> Computation:
    def probabilities(*inputs: tf.Tensor) -> tf.Tensor:
        return sum(member.probabilities(*inputs) for member in members) / len(members)

    return Computation(probabilities, [member.resources for member in members])


def _one_model(scorer: KerasScorer) -> Computation:
    model, backbone = scorer.model, scorer.backbone
    preprocessor = Preprocessor(scorer.assets, scorer.vectorizer.features)

    def probabilities(premise: tf.Tensor, hypothesis: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
        inputs = on_one_thread(preprocessor, premise, hypothesis)
        if backbone:
            inputs["image"] = backbone.features(image)
        with without_cudnn(model):
            outputs = model({name: inputs[name] for name in model.input}, training=False)
        return outputs["probabilities"]

    resources = [preprocessor, _trackable(model)]
    if backbone:
        resources.append(_trackable(backbone.network))
    return Computation(probabilities, resources)


def _trackable(network: object) -> object:
    """What a SavedModel must track of a Keras model or of a loaded SavedModel."""
    if isinstance(network, keras.Model):
        return [variable.value for variable in network.variables]
    return network
