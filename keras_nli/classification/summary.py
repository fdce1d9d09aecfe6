"""Sums up a job of `classify`: its score against any labels, and the rows that need a notice."""

from collections.abc import Collection
from typing import Any

from keras_nli.classification.result import Classification
from keras_nli.classification.sorters import Sorter
from keras_nli.console import notice
from keras_nli.data.cells import CellError
from keras_nli.data.gold import classes_of
from keras_nli.data.labels import fold_label
from keras_nli.data.rows import Row, RowReader
from keras_nli.evaluation.metrics import Tally


class Summary:
    """Counts results as they come, whether they are new or were kept by an interrupted job."""

    def __init__(self, reader: RowReader, sorter: Sorter) -> None:
        self._reader, self._sorter = reader, sorter
        self._multi_label, self._other = sorter.options.multi_label, sorter.options.other
        self._tally = Tally()
        self._blank = self._truncated = self._unknown = self._gold = self._left_out = 0
        self._first_unknown = ""

    def add(self, row: Row, classes: Collection[str], result: Classification) -> None:
        """Count one row. Its classes are in the user's order, which a list of flags follows."""
        is_blank = not row["text"]
        self._blank += is_blank
        self._truncated += result.truncated
        try:
            gold = self._gold_of(row, classes)
        except CellError as error:
            self._unknown += 1
            self._first_unknown = self._first_unknown or f"In {row.place}, {error}"
            return
        if gold is None:
            return
        self._tally.add(gold, result.labels or ([result.label] if result.label else []))
        self._gold += len(gold)
        if not is_blank:
            self._left_out += sum(result.scores.get(name, 0) is None for name in gold)

    def _gold_of(self, row: Row, classes: Collection[str]) -> set[str] | None:
        source, other = self._reader.source, self._other
        try:
            gold = classes_of(row, classes, source, self._multi_label)
        except CellError:
            if not other:
                raise
            return classes_of(row, [*classes, other], source, self._multi_label)
        if other and gold is None and fold_label(row["label"]) == fold_label(other):
            return {other}  # Such as "none", which would otherwise be a missing label.
        return {other} if other and gold == set() else gold

    def metrics(self) -> dict[str, Any]:
        """The score so far. See `Classifications.metrics`."""
        figures = self._tally.figures() | {"unknown_labels": self._unknown}
        if self._gold and self._sorter.options.shortlist:
            figures["left_out"] = self._left_out / self._gold
        return figures

    def tell(self) -> None:
        tell, figures = self._reader.tell, self.metrics()
        if self._truncated:
            limit = self._sorter.engine.scorer.limit
            notice(f"Texts cut to {limit}: {self._truncated:,}.")
        if self._blank:
            tell(f"blank texts, which get no class: {self._blank:,}.")
        if self._unknown:
            tell(f"rows left out of the score: {self._unknown:,}. {self._first_unknown}")
        if self._gold:
            name, key = ("micro-F1", "micro_f1") if self._multi_label else ("accuracy", "accuracy")
            tell(
                f"{name} {figures[key]:.1%} on "
                f"{figures['count']:,} labelled texts. Always answering '{figures['commonest']}' "
                f"scores {figures['majority']:.1%}."
            )
        if self._left_out:
            tell(f"the shortlist left out {figures['left_out']:.1%} of the right classes.")
