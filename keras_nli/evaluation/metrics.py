"""Scores answers against gold labels, for every command. Fractions run from 0 to 1."""

import math
import reprlib
from collections import Counter
from collections.abc import Collection, Sequence
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np
import scipy  # It loads each submodule on first use, which lets training start seconds sooner.

from keras_nli.errors import UserError

CALIBRATION_BINS = 10


class Tally:
    """Counts answers as they come. A row may have any number of gold classes, and of answers."""

    def __init__(self) -> None:
        self.count = self._exact = 0
        self._gold: Counter[str] = Counter()
        self._answered: Counter[str] = Counter()
        self._right: Counter[str] = Counter()

    def add(self, gold: Collection[str], answers: Collection[str], rows: int = 1) -> None:
        self.count += rows
        self._exact += rows * (set(gold) == set(answers))
        for name in gold:
            self._gold[name] += rows
            self._right[name] += rows * (name in answers)
        for name in answers:
            self._answered[name] += rows

    def figures(self) -> dict[str, Any]:
        """The figures so far, or only the count if no row has a gold class.

        `accuracy` is the share of rows whose answers are exactly right. `majority` is the micro-F1
        of always answering `commonest`. With one class and one answer a row, micro-F1 is accuracy.
        """
        gold, answered, right = self._gold, self._answered, self._right
        if not gold:
            return {"count": self.count}
        [(commonest, most)] = gold.most_common(1)
        return {
            "count": self.count,
            "accuracy": self._exact / self.count,
            "majority": 2 * most / (self.count + gold.total()),
            "commonest": commonest,
            "micro_f1": 2 * right.total() / (answered.total() + gold.total()),
            "macro_f1": fmean(2 * right[name] / (gold[name] + answered[name]) for name in gold),
            "recall": {name: right[name] / gold[name] for name in gold},
        }


def summarise(gold: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    """The figures of a test set, from the index of each pair's gold class."""
    counts = confusion(gold, probabilities.argmax(1), len(labels))
    tally = Tally()
    for row, column in zip(*counts.nonzero(), strict=True):
        tally.add([labels[row]], [labels[column]], int(counts[row, column]))
    figures = tally.figures()
    return {
        **{key: figures[key] for key in ("count", "accuracy", "majority", "macro_f1", "recall")},
        "interval": interval(int(counts.trace()), len(gold)),
        "confusion": {
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, counts.tolist(), strict=True)
        },
    }


def confusion(gold: np.ndarray, answers: np.ndarray, classes: int) -> np.ndarray:
    """The number of rows of each gold class that got each answer."""
    return np.bincount(gold * classes + answers, minlength=classes**2).reshape(classes, classes)


def threshold_figures(gold: np.ndarray, scores: np.ndarray, threshold: float) -> dict[str, Any]:
    """The figures of yes-or-no answers. Some exist only if `gold` is both true and false."""
    answers = scores >= threshold
    figures = {
        "count": len(gold),
        "accuracy": float((answers == gold).mean()),
        "majority": float(max(gold.mean(), 1 - gold.mean())),
    }
    if gold.any() and not gold.all():
        figures["balanced_accuracy"] = balanced_accuracy(gold, answers)
        figures["roc_auc"] = roc_auc(gold, scores)
        figures["best_threshold"], figures["best_balanced_accuracy"] = best_threshold(gold, scores)
    return figures


def balanced_accuracy(gold: np.ndarray, answers: np.ndarray) -> float:
    """The mean recall of the classes."""
    return fmean((answers[gold == each] == each).mean() for each in np.unique(gold))


def roc_auc(gold: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a true row outscores a false one. A tie counts as half."""
    false = np.sort(scores[~gold])
    below = np.searchsorted(false, scores[gold], "left")
    not_above = np.searchsorted(false, scores[gold], "right")
    return float((below + not_above).mean() / (2 * len(false)))


def best_threshold(gold: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """The threshold with the best balanced accuracy, and that accuracy.

    It lies about halfway between two scores, and has no more digits than it needs.
    """
    distinct = np.unique(scores)
    missed = np.searchsorted(np.sort(scores[gold]), distinct) / gold.sum()
    rejected = np.searchsorted(np.sort(scores[~gold]), distinct) / (~gold).sum()
    accuracies = (1 - missed + rejected) / 2
    best = int(accuracies.argmax())
    if best == 0:
        return 0.0, float(accuracies[0])
    low, high = float(distinct[best - 1]), float(distinct[best])
    digits = max(2, math.ceil(-math.log10((high - low) / 2)))
    return round((low + high) / 2, digits), float(accuracies[best])


def check_threshold(value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        raise UserError(f"The threshold must be a number from 0 to 1, not {reprlib.repr(value)}.")


def interval(right: int, count: int) -> list[float]:
    """Wilson's 95% interval for an accuracy."""
    return list(map(float, scipy.stats.binomtest(right, count).proportion_ci(method="wilson")))


def compare(right: np.ndarray, other_right: np.ndarray) -> dict[str, Any]:
    """Compare two systems' accuracy: the difference, its 95% interval and McNemar's exact test.

    Each array says whether one system got each pair right. The pairs must be the same.
    """
    gaps = right.astype(float) - other_right
    wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
    p_value = scipy.stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    margin = 1.96 * gaps.std() / np.sqrt(len(gaps))
    return {
        "difference": float(gaps.mean()),
        "interval": [float(gaps.mean() - margin), float(gaps.mean() + margin)],
        "wins": wins,
        "losses": losses,
        "p_value": float(p_value),
    }


def calibration(gold: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    """The accuracy in ten equal-width bins of confidence, and the expected calibration error."""
    confidence, right = probabilities.max(1), probabilities.argmax(1) == gold
    place = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins = [
        {
            "count": int(rows.sum()),
            "confidence": float(confidence[rows].mean()),
            "accuracy": float(right[rows].mean()),
        }
        for rows in (place == i for i in np.unique(place))
    ]
    error = sum(b["count"] * abs(b["accuracy"] - b["confidence"]) for b in bins) / len(gold)
    return {"error": error, "bins": bins}
