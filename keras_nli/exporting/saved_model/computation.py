"""Expresses what a scorer computes, from raw inputs on, in TensorFlow operations alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from keras_nli.images.decoding import map_photos
from keras_nli.images.text_tower import GraphSentences, TextTower
from keras_nli.inference.calibration import scale
from keras_nli.inference.dual_encoder import DualEncoderScorer
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.keras_towers import KerasTowers
from keras_nli.inference.scorer import Scorer
from keras_nli.layers.kernels.cudnn import without_cudnn
from keras_nli.layers.kernels.threading import on_one_thread
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.sentence_vectors import POLARITY, VECTOR


@dataclass(frozen=True)
class Computation:
    """A function to trace, and the lookup tables and variables that a SavedModel must track for it.

    `probabilities` maps the premises, the hypotheses and any encoded photos, each `[batch]`, to
    `[batch, labels]`. A pair that the model cannot judge gets zeros.
    """

    probabilities: Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]
    resources: list[Any]


def computation_of(scorer: Scorer) -> Computation:
    """The calibrated probabilities of a Keras model, an ensemble of them, or a dual encoder."""
    if isinstance(scorer, DualEncoderScorer):
        return _dual_encoder(scorer)
    if isinstance(scorer, EnsembleScorer):
        raw = _average(list(map(computation_of, scorer.members.values())))
    else:
        assert isinstance(scorer, KerasScorer)
        raw = _one_model(scorer)
    if scorer.multi_label:
        return raw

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
    sentences = GraphSentences(backbone.text) if backbone and backbone.text else None

    def probabilities(premise: tf.Tensor, hypothesis: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
        inputs = on_one_thread(preprocessor, premise, hypothesis)
        if backbone:
            inputs["image"] = backbone.features(image)
        if sentences:
            inputs |= sentences(hypothesis)
        with without_cudnn(model):
            outputs = model({name: inputs[name] for name in model.input}, training=False)
        return outputs["probabilities"]

    resources = [preprocessor, _trackable(model)]
    if backbone:
        resources.append(_trackable(backbone.network))
    if sentences:
        resources.append(sentences)
    return Computation(probabilities, resources)


def _dual_encoder(scorer: DualEncoderScorer) -> Computation:
    towers, settings = scorer.towers, scorer.settings
    assert isinstance(towers, KerasTowers)
    sentences = GraphSentences(TextTower(towers.text, settings))

    def read_photos(pixels: tf.Tensor) -> tf.Tensor:
        return towers.vision(towers.pixels(pixels))[0]

    def probabilities(_: tf.Tensor, hypothesis: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
        photos = map_photos(read_photos, image, towers.size, [settings.width], as_pillow=True)
        read = sentences(hypothesis)
        cosines = tf.reduce_sum(read[VECTOR] * photos, 1)
        log_odds, answered = settings.calibration.judge(cosines, read[POLARITY])
        answered &= image != ""
        return tf.where(answered[:, None], tf.sigmoid(tf.stack([log_odds, -log_odds], 1)), 0.0)

    return Computation(probabilities, [sentences, _trackable(towers.vision)])


def _trackable(network: object) -> object:
    """What a SavedModel must track of a Keras model or of a loaded SavedModel."""
    if isinstance(network, keras.Model):
        return [variable.value for variable in network.variables]
    return network
