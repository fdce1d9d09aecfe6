"""Keeps a model that starts from its backbone's own answer from ending worse than that.

Only the training pairs can move the starting answer, and only the validation pairs can admit the
correction that training learns. Each must show more than chance would.
"""

import math
from collections.abc import Sequence

import keras
import numpy as np
import scipy

from keras_nli.console import notice
from keras_nli.data.labels import is_supported
from keras_nli.layers.starting_answer import StartingAnswer
from keras_nli.models.photo_evidence import SENTENCE_MATCH
from keras_nli.recipe.schema import Recipe
from keras_nli.text.sentence_vectors import POLARITY, VECTOR
from keras_nli.training.dataset.batching import Batches
from keras_nli.training.loop import Loop

# The correction must gain this many standard errors, which chance does one time in twenty.
_STANDARD_ERRORS = 1.645
# A weak pull towards the backbone's own line, which keeps separable classes from diverging.
_RIDGE = 0.5


def prepare(model: keras.Model, training: Batches, labels: Sequence[str], recipe: Recipe) -> None:
    """Set the line from the backbone's log-odds to each class's logit, if the model has one."""
    if not (layer := _starting_layer(model)):
        return
    layer.trust.assign(np.ones(len(labels)))
    if recipe.train.init_from:  # The earlier run's correction goes with its own line.
        return
    split = training.split
    assert training.store and split.sentences
    photos = np.zeros_like(split.sentences.vectors)
    for row, photo in enumerate(split.photos):
        if photo:
            photos[row] = training.store.read([photo.features])[0, 0]
    sentences = split.sentences.inputs(np.arange(len(photos)))
    log_odds = model.get_layer(SENTENCE_MATCH)([photos, sentences[VECTOR], sentences[POLARITY]])
    seen = photos.any(axis=1)
    gold = split.gold[seen]
    slope, bias = choose_line(np.asarray(log_odds)[seen], gold, training.class_weights, labels)
    layer.slope.assign(slope)
    layer.bias.assign(bias)


def choose_line(
    log_odds: np.ndarray, gold: np.ndarray, class_weights: np.ndarray, labels: Sequence[str]
) -> np.ndarray:
    """Each class's slope and bias, `[2, classes]`: the backbone's own, or those that fit better.

    Better is by the Bayesian information criterion. If no label means entailment, there is no line
    of the backbone's to prefer.
    """
    entailed = np.array([is_supported(label) is True for label in labels])
    alike = np.where(entailed, entailed.sum(), (~entailed).sum())
    own = np.stack([entailed, -np.log(alike)])
    features = np.stack([log_odds, np.ones_like(log_odds)], axis=1).astype(float)

    def loss(line: np.ndarray) -> float:
        logits = scipy.special.log_softmax(features @ line.reshape(own.shape), axis=1)
        pull = _RIDGE * np.square(line - own.ravel()).sum()
        return float(pull - class_weights[gold] @ logits[np.arange(len(gold)), gold])

    best = scipy.optimize.minimize(loss, own.ravel(), method="L-BFGS-B")
    needed = (len(labels) - 1) * math.log(max(len(gold), 1)) if entailed.any() else 0
    return best.x.reshape(own.shape) if loss(own.ravel()) - best.fun > needed else own


def settle(model: keras.Model, loop: Loop) -> None:
    """After training, turn off a correction that has not helped."""
    if not (layer := _starting_layer(model)):
        return
    validation, gold = loop.validation, loop.validation.split.gold
    corrected = loop.predict(validation).argmax(1) == gold
    layer.trust.assign(np.zeros(layer.trust.shape))
    start = loop.predict(validation).argmax(1) == gold
    weights = validation.class_weights[gold]
    if loop.settings.metric == "macro_f1":  # Then a rare class counts as much as a common one.
        weights = 1 / np.bincount(gold)[gold]
    gains = weights * (corrected.astype(int) - start)
    if gains.sum() > _STANDARD_ERRORS * np.linalg.norm(gains):
        layer.trust.assign(np.ones(layer.trust.shape))
        return
    loop.state.kept_start, loop.state.temperature = True, 1.0
    notice(
        f"On the {len(gold):,} validation pairs, training reached {corrected.mean():.1%}, which is "
        f"not clearly better than the {start.mean():.1%} that it started from. So the run keeps "
        "its start, and answers only by how well the hypothesis matches the photo. To learn more "
        "than that takes more pairs, both to train and to validate on."
    )


def _starting_layer(model: keras.Model) -> StartingAnswer | None:
    return next((layer for layer in model.layers if isinstance(layer, StartingAnswer)), None)
