"""Sums up the results of many claims, and scores them against their labels."""

from array import array
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from keras_nli.data.cells import CellError
from keras_nli.data.gold import support_of
from keras_nli.data.labels import fold_label
from keras_nli.data.rows import Row, RowReader
from keras_nli.data.source import how_to_map
from keras_nli.evaluation.metrics import roc_auc, threshold_figures


class Summary:
    """Keeps a few counts, and three numbers for each labelled claim."""

    def __init__(self, reader: RowReader, threshold: float) -> None:
        self._reader, self._threshold = reader, threshold
        self._counts: Counter[str] = Counter()
        self._gold, self._scores, self._overlaps = array("b"), array("d"), array("d")
        self._meanings: dict[str, bool] = {}
        self._unknown = ""

    def add(self, row: Row, result: Mapping[str, Any]) -> None:
        """Count one result, as `Verification.as_dict` gives it."""
        sentences = result["sentences"]
        self._counts.update(
            claims=1,
            failed=bool(sentences) and not result["supported"],
            unchecked=not sentences,
            without_evidence=bool(sentences) and not sentences[0]["evidence"],
            truncated=result.get("truncated", False),
        )
        try:
            gold = support_of(row, self._reader.source)
        except CellError as error:
            self._unknown = self._unknown or f"in {row.place} {error}"
            return
        if gold is not None:
            self._meanings[fold_label(row["label"])] = gold
            self._gold.append(gold)
            # An answer that claims nothing is faithful.
            self._scores.append(result["score"] if sentences else 1.0)
            self._overlaps.append(min((sentence["overlap"] for sentence in sentences), default=1))

    @property
    def truncated(self) -> int:
        return self._counts["truncated"]

    def metrics(self) -> dict[str, Any]:
        """See `Verifications.metrics`."""
        counts = self._counts
        metrics: dict[str, Any] = {x: int(counts[x]) for x in ("claims", "failed", "unchecked")}
        passed = counts["claims"] - counts["failed"]
        metrics["passed_share"] = passed / counts["claims"] if counts else None
        # One strange label casts doubt on the rest: beside a 2, a 0 may mean entailment.
        if self._unknown or not self._gold:
            return metrics | {"count": 0}
        gold = np.array(self._gold, bool)
        metrics |= threshold_figures(gold, np.array(self._scores), self._threshold)
        if "roc_auc" in metrics:
            metrics["overlap_roc_auc"] = roc_auc(gold, np.array(self._overlaps))
        return metrics

    def reversed_labels(self) -> str:
        """Advice for labels that seem to mean the opposite of what they were taken for."""
        opposites = {
            label: "unsupported" if meaning else "supported"
            for label, meaning in sorted(self._meanings.items())
        }
        return f"If they mean the opposite, give {how_to_map(opposites)}."

    def tell(self) -> None:
        tell, counts, metrics = self._reader.tell, self._counts, self.metrics()
        if counts["unchecked"]:
            tell(f"rows that claim nothing, and so do not fail: {counts['unchecked']:,}.")
        if counts["without_evidence"]:
            tell(f"rows with a blank document, which score 0: {counts['without_evidence']:,}.")
        if self._unknown:
            tell(f"there is no score, because {self._unknown}")
        if metrics["count"]:
            tell(
                "accuracy {accuracy:.1%} on {count:,} labelled claims at the threshold {0}. Always "
                "giving the commoner answer scores {majority:.1%}.".format(
                    self._threshold, **metrics
                )
            )
        if "roc_auc" in metrics:
            tell(
                "ROC AUC {roc_auc:.1%}. Word overlap alone scores {overlap_roc_auc:.1%}.".format(
                    **metrics
                )
            )
            fitted = (
                "A threshold fitted on these same claims, {best_threshold}, would give "
                "{best_balanced_accuracy:.1%}."
            )
            if metrics["roc_auc"] < 0.5:
                advice = f"The labels run against the scores. {self.reversed_labels()}"
            else:
                advice = fitted.format(**metrics)
            tell(f"balanced accuracy {metrics['balanced_accuracy']:.1%}. {advice}")
