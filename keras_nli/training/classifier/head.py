"""Solves a classifier's linear head from its texts' vectors, in NumPy.

With one class a text, the head is linear discriminant analysis, and with several, ridge regression.
Both shrink the covariance, and need no more than one example of a class. No text is held out:
cross-validation gives each one an answer from the others, and those answers calibrate the head.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

FOLDS = 10
# The fold of a row that is never held out, such as a class's name.
ALWAYS = -1
# A text fits no class if it is this many standard deviations further from them than the training
# texts are, which happens to one of those in twenty.
_DEVIATIONS = 1.645
_LEAST_DEVIATION = 0.02
# The least and the most by which the logits are multiplied. A handful of texts may suggest far less
# by chance, and the commonest class would then be the answer to everything.
_SCALES = (8, 1e7)


@dataclass(frozen=True)
class Examples:
    """What a head learns from, with one row for each text.

    Attributes:
        vectors: `[rows, width]`, each of length 1.
        targets: `[rows, classes]`: flags, or a teacher's scores.
        weights: How much each row counts.
        folds: The fold in which each row is held out, or `ALWAYS`.
    """

    vectors: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    folds: np.ndarray


class Head(NamedTuple):
    """Each layer's weights by its name, and the held-out probabilities of the rows that had any."""

    layers: dict[str, list[np.ndarray]]
    held_out: np.ndarray


class _Sums(NamedTuple):
    """The weighted sums over some rows that a head depends on, of vectors x and targets y."""

    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    xx: np.ndarray
    xy: np.ndarray


def solve(examples: Examples, multi_label: bool, class_weights: np.ndarray) -> Head:
    folds = np.unique(examples.folds)
    by_fold = {fold: _sums(examples, examples.folds == fold) for fold in folds}
    total = _Sums(*(np.sum(each, axis=0) for each in zip(*by_fold.values(), strict=True)))
    # Shrinking by one row's variance suits encoders whose vectors are spread more or less widely.
    variance = np.trace(total.xx) / total.rows - np.square(total.x / total.rows).sum()
    shrinkage = max(variance, 1e-6) * np.eye(len(total.x))
    line = _regression if multi_label else _discriminant

    logits, nearness = np.zeros(examples.targets.shape), np.zeros(len(examples.folds))
    for fold in folds[folds != ALWAYS]:
        others, rows = _Sums(*map(np.subtract, total, by_fold[fold])), examples.folds == fold
        if others.rows > 1e-9:
            kernel, bias = line(others, shrinkage)
            logits[rows] = examples.vectors[rows] @ kernel + bias
            nearness[rows] = (examples.vectors[rows] @ _centroids(others)).max(axis=1)

    held = examples.folds != ALWAYS
    logits, targets, weights = logits[held], examples.targets[held], examples.weights[held]
    if multi_label:
        scale, shift = _scale_for_several(logits, targets, weights)
        held_out = scipy.special.expit(scale * logits + shift)
    else:
        shift = np.log((total.y + 1) * class_weights)
        scale = _scale_for_one(logits, shift, targets, weights)
        held_out = scipy.special.softmax(scale * logits + shift, axis=1)
    kernel, bias = line(total, shrinkage)
    layers = {
        "classes": [scale * kernel, scale * bias + shift],
        "centroids": [_centroids(total)],
        "fit": _fit_line(nearness[held]),
    }
    return Head(layers, held_out)


def _sums(examples: Examples, rows: np.ndarray) -> _Sums:
    x, y, weights = (
        examples.vectors[rows].astype(float),
        examples.targets[rows],
        examples.weights[rows],
    )
    weighted = x.T * weights
    return _Sums(weights.sum(), weights @ x, weights @ y, weighted @ x, weighted @ y)


def _discriminant(sums: _Sums, shrinkage: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Cross-validation may leave a class with no row. It then lies at the mean of all.
    means = (sums.xy + 1e-6 * sums.x[:, None] / sums.rows) / (sums.y + 1e-6)
    kernel = np.linalg.solve(sums.xx - sums.xy @ means.T + shrinkage, means)
    # What all classes share changes no probability, and would cost float32 its digits.
    bias = -(means * kernel).sum(axis=0) / 2
    return kernel - kernel.mean(axis=1, keepdims=True), bias - bias.mean()


def _regression(sums: _Sums, shrinkage: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = sums.x / sums.rows
    scatter = sums.xx - np.outer(mean, sums.x)
    kernel = np.linalg.solve(scatter + shrinkage, sums.xy - np.outer(mean, sums.y))
    return kernel, sums.y / sums.rows - mean @ kernel


def _centroids(sums: _Sums) -> np.ndarray:
    return np.asarray(sums.xy / np.maximum(np.linalg.norm(sums.xy, axis=0), 1e-6))


def _scale_for_one(
    logits: np.ndarray, prior: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> float:
    doubted = _doubted(targets, targets.shape[1])
    return _best_scale(
        lambda s: -weights @ (doubted * scipy.special.log_softmax(s * logits + prior, 1)).sum(1)
    )


def _scale_for_several(
    logits: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The scale, and the shift that puts the cut with the best micro-F1 at a probability of 0.5."""
    order = np.argsort(-logits, axis=None)
    counts = np.broadcast_to(weights[:, None], logits.shape).ravel()[order]
    right = np.cumsum(counts * (targets >= 0.5).ravel()[order])
    last = int(np.argmax(right / (np.cumsum(counts) + right[-1])))
    cut = logits.ravel()[order[last : last + 2]].mean()
    doubted, margins = _doubted(targets, 2), logits - cut
    scale = _best_scale(
        lambda s: weights @ (np.logaddexp(0, s * margins) - doubted * s * margins).sum(1)
    )
    return scale, np.full(targets.shape[1], -scale * cut)


def _doubted(targets: np.ndarray, outcomes: int) -> np.ndarray:
    """As in Platt scaling. Otherwise texts with no mistakes would make every answer certain."""
    doubt = 1 / (len(targets) + 2)
    return (1 - doubt) * targets + doubt / outcomes


def _best_scale(loss: Callable[[float], float]) -> float:
    best = scipy.optimize.minimize_scalar(lambda x: loss(np.exp(x)), bounds=np.log(_SCALES))
    return float(np.exp(best.x))


def _fit_line(nearness: np.ndarray) -> list[np.ndarray]:
    """The kernel and the bias that turn the cosine with the nearest class into `fit`'s log-odds."""
    deviation = max(nearness.std(), _LEAST_DEVIATION)
    slope = 1.7 / deviation  # A logistic curve of this slope is close to the normal one.
    least = nearness.mean() - _DEVIATIONS * deviation
    return [np.array([[slope]]), np.array([-slope * least])]
