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
