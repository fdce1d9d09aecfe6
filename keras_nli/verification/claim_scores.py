"""Scores `verify` against a file's labels, beside word overlap alone, and fits its threshold."""

import math
import re
from array import array
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_nli.data.formats.source import Origin
from keras_nli.data.labels import NO_GOLD, fold_label, meaning
from keras_nli.data.text_rows import TextRow
from keras_nli.errors import UserError

if TYPE_CHECKING:
    from keras_nli.verification.verifying import Verification

_SUPPORTED = ("1", "true", "yes", "supported", "supports", "entailment", "consistent", "faithful")
_UNSUPPORTED = (
    *("0", "false", "no", "unsupported", "not_supported", "partially_supported", "contradicted"),
    *("refuted", "refutes", "not_enough_info", "not_entailment", "neutral", "contradiction"),
    *("inconsistent", "unfaithful", "hallucinated"),
)
_IS_SUPPORTED = dict.fromkeys(_SUPPORTED, True) | dict.fromkeys(_UNSUPPORTED, False)
_HOW_TO_MAP = "Say what each label means with --label-map VALUE=supported or VALUE=unsupported."


class ClaimScores:
    """Keeps three numbers for each labelled claim, and reports on them at the end.

    Args:
        origin: The file.
        label_map: "supported", "unsupported" or "-" for each label that is unusual.
    """

    def __init__(self, origin: Origin, label_map: Mapping[Any, str]) -> None:
        self._origin = origin
        self._label_map = {fold_label(value): name for value, name in label_map.items()}
        for name in self._label_map.values():
            if _plain(name) not in (*_IS_SUPPORTED, "-"):
                raise UserError(f"A claim's label cannot mean '{name}'. {_HOW_TO_MAP}")
        self._gold, self._scores, self._overlaps = array("b"), array("d"), array("d")
        self._blank = 0
        self._unknown = ""

    def add(self, row: TextRow, result: "Verification") -> None:
        self._blank += not any(sentence.evidence for sentence in result.sentences)
        if (gold := self._is_supported(row)) is not None:
            self._gold.append(gold)
            self._scores.append(result.score)
            self._overlaps.append(min((s.overlap for s in result.sentences), default=0))

    def check_fittable(self, rows: Iterable[TextRow]) -> None:
        """Refuse rows that no threshold can be fitted on, before the model has read them."""
        kinds = {self._is_supported(row) for row in rows}
        if self._unknown:
            raise self._origin.error(None, f"{self._unknown} {_HOW_TO_MAP}")
        if not kinds >= {True, False}:
            problem = "fitting a threshold needs a label column with both 1 (supported) and 0."
            raise self._origin.error(None, problem)

    def fit_threshold(self) -> float:
        threshold, accuracy = best_threshold(np.array(self._gold, bool), np.array(self._scores))
        self._origin.tell(
            f"the threshold {threshold} fits these {len(self._gold):,} claims best, with a "
            f"balanced accuracy of {accuracy:.1%}. Next time, give --threshold {threshold}."
        )
        return threshold

    def tell(self, threshold: float) -> None:
        tell = self._origin.tell
        gold, scores = np.array(self._gold, bool), np.array(self._scores)
        if self._blank:
            tell(f"rows with a blank claim or document, which score 0: {self._blank:,}.")
        if self._unknown:
            # One strange label casts doubt on the rest: beside a 2, a 0 may mean entailment.
            tell(f"there is no score, because {self._unknown} {_HOW_TO_MAP}")
            return
        if not len(gold):
            return
        right, majority = (scores >= threshold) == gold, max(gold.mean(), 1 - gold.mean())
        tell(
            f"accuracy {right.mean():.1%} on {len(gold):,} labelled claims at the threshold "
            f"{threshold}. Always giving the commoner answer scores {majority:.1%}."
        )
        if majority < 1:
            tell(
                f"ROC AUC {roc_auc(gold, scores):.1%}. "
                f"Word overlap alone scores {roc_auc(gold, np.array(self._overlaps)):.1%}."
            )
            best, accuracy = best_threshold(gold, scores)
            tell(
                f"balanced accuracy {(right[gold].mean() + right[~gold].mean()) / 2:.1%}. "
                f"A threshold fitted on these same claims, {best}, would give {accuracy:.1%}."
            )

    def _is_supported(self, row: TextRow) -> bool | None:
        label = _plain(self._label_map.get(fold_label(row.label), row.label))
        if label not in _IS_SUPPORTED and label not in NO_GOLD and not self._unknown:
            self._unknown = f"the label '{str(row.label)[:60]}' in {row.place} is not known."
        return _IS_SUPPORTED.get(label)


def roc_auc(gold: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a supported claim outscores an unsupported one. A tie counts as half."""
    unsupported = np.sort(scores[~gold])
    below = np.searchsorted(unsupported, scores[gold], "left")
    not_above = np.searchsorted(unsupported, scores[gold], "right")
    return float((below + not_above).mean() / (2 * len(unsupported)))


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


def _plain(label: Any) -> str:
    return re.sub(r"(?<=\w)[ -]", "_", meaning(label))
