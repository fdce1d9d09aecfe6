"""Breaks a test set's accuracy down into slices, such as by sentence length or negation."""

import bisect
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.evaluation.metrics import interval

MAX_CATEGORIES = 30

_WORD = re.compile(f"[{CHINESE_OR_JAPANESE}]|[^\\W{CHINESE_OR_JAPANESE}]+(?:['’]t)?")
_NEGATION = re.compile(
    r"(no|not|never|nobody|none|nothing|nowhere|neither|nor|cannot|without|.*n['’]t|[不没沒无無未非])"
)
_NEGATED = ["neither sentence", "premise only", "hypothesis only", "both"]

# The slice that one pair belongs to: its position among the slices, and its name.
Slice = tuple[float, str]


def accuracy_by_slice(pairs: Sequence[Pair], right: np.ndarray) -> dict[str, dict[str, Any]]:
    """Accuracy by length, word overlap, negation, and each numeric or categorical column."""
    words = [[_WORD.findall(text.lower()) for text in (p.premise, p.hypothesis)] for p in pairs]
    groupings = {
        "premise length": [_bin(len(p), [10, 15, 20, 30], " words") for p, _ in words],
        "hypothesis length": [_bin(len(h), [5, 8, 11, 15], " words") for _, h in words],
        "word overlap": [
            _bin(100 * len(set(h) & set(p)) / max(len(set(h)), 1), [25, 50, 75, 100], "%")
            for p, h in words
        ],
        "negation": [_negation(p, h) for p, h in words],
    }
    if not any(pair.hypothesis for pair in pairs):  # Single texts
        groupings = {"length": groupings["premise length"]}
    for column in dict.fromkeys(name for pair in pairs for name in pair.extra):
        if slices := _slices_of_column([pair.extra.get(column) for pair in pairs]):
            groupings[f"column: {column}"] = slices
    return {name: _accuracies(slices, right) for name, slices in groupings.items()}


def _bin(number: float, edges: Sequence[float], unit: str = "") -> Slice:
    """The interval between the edges that holds the number, such as "10 to under 15 words"."""
    place = bisect.bisect_right(edges, number)
    if place == len(edges):
        return place, f"{edges[-1]:.12g}{unit}" + ("" if unit == "%" else " or more")
    under = f"under {edges[place]:.12g}{unit}"
    return place, f"{edges[place - 1]:.12g} to {under}" if place else under


def _negation(premise: list[str], hypothesis: list[str]) -> Slice:
    place = any(map(_NEGATION.fullmatch, premise)) + 2 * any(map(_NEGATION.fullmatch, hypothesis))
    return place, _NEGATED[place]


def _slices_of_column(cells: list[Any]) -> list[Slice] | None:
    """Slice by category, or by quartile if the cells are many numbers. Other columns give None."""
    if any(isinstance(cell, list | dict | bytes) for cell in cells):
        return None
    texts = ["(empty)" if cell in (None, "") else str(cell) for cell in cells]
    if (distinct := len(set(texts))) <= MAX_CATEGORIES:
        return [(0, text) for text in texts] if distinct > 1 else None
    try:
        numbers = np.array(texts, float)
    except ValueError:
        return None
    if not np.isfinite(numbers).all():
        return None
    edges = np.unique(np.quantile(numbers, [0.25, 0.5, 0.75], method="nearest")).tolist()
    return [_bin(number, edges) for number in numbers]


def _accuracies(slices: list[Slice], right: np.ndarray) -> dict[str, Any]:
    """The count, the accuracy and its interval for each slice."""
    groups: dict[Slice, list[bool]] = {}
    for each, is_right in zip(slices, right.tolist(), strict=True):
        groups.setdefault(each, []).append(is_right)
    return {
        name: {"count": len(x), "accuracy": sum(x) / len(x), "interval": interval(sum(x), len(x))}
        for (_, name), x in sorted(groups.items())
    }
