"""Computes accuracy, F1, significance and calibration from gold labels and probabilities.

Labels are class indices, and fractions run from 0 to 1.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # It loads each submodule on first use, which lets training start seconds sooner.

CALIBRATION_BINS = 10


def summarise(gold: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    classes = len(labels)
    confusion = np.bincount(gold * classes + probabilities.argmax(1), minlength=classes**2)
    confusion = confusion.reshape(classes, classes)
    right, support = np.diag(confusion), confusion.sum(1)
    present = support > 0
    f1 = 2 * right[present] / (support + confusion.sum(0))[present]
    return {
        "count": len(gold),
        "accuracy": float(right.sum() / len(gold)),
        "interval": interval(int(right.sum()), len(gold)),
        "majority": float(support.max() / len(gold)),
        "macro_f1": float(f1.mean()),
        "recall": {labels[i]: float(right[i] / support[i]) for i in range(classes) if present[i]},
        "confusion": {
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, confusion.tolist(), strict=True)
        },
    }


def interval(right: int, count: int) -> list[float]:
    """Wilson's 95% interval for an accuracy."""
    return [
        float(end) for end in scipy.stats.binomtest(right, count).proportion_ci(method="wilson")
    ]


def compare(right: np.ndarray, other_right: np.ndarray) -> dict[str, Any]:
    """Compare two systems' accuracy: the difference, its 95% interval and McNemar's exact test.

    Each array says whether one system got each pair right. The pairs must be the same.
    """
    gaps = right.astype(float) - other_right
    wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
    margin = 1.96 * gaps.std() / np.sqrt(len(gaps))
    return {
        "difference": float(gaps.mean()),
        "interval": [float(gaps.mean() - margin), float(gaps.mean() + margin)],
        "wins": wins,
        "losses": losses,
        "p_value": float(scipy.stats.binomtest(wins, wins + losses).pvalue)
        if wins + losses
        else 1.0,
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


def rescale(probabilities: np.ndarray, temperature: float) -> np.ndarray:
    return scipy.special.softmax(
        np.log(np.maximum(probabilities, 1e-30, dtype=float)) / temperature, 1
    )


def fit_temperature(gold: np.ndarray, probabilities: np.ndarray) -> float:
    """The temperature that makes the gold labels likeliest (Guo et al. 2017), from 1/4 to 10.

    As in Platt scaling, a gold label counts as slightly less than certain. Otherwise a validation
    set with no mistakes would drive every probability to 0 or 1.
    """
    doubt = 1 / (len(gold) + 2)
    targets = (1 - doubt) * np.eye(probabilities.shape[1])[gold] + doubt / probabilities.shape[1]

    def loss(log_temperature: float) -> float:
        scaled = rescale(probabilities, np.exp(log_temperature))
        return -(targets * np.log(scaled + 1e-300)).sum(1).mean()

    return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=np.log([0.25, 10])).x))
