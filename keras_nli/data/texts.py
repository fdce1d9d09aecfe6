"""Reads single texts with their classes, for `classify` and for a classifier's other commands."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from keras_nli.console import notice
from keras_nli.data.cells import CellError, cell_value, exact_text
from keras_nli.data.columns import Field
from keras_nli.data.gold import classes_of
from keras_nli.data.labels import fold_label, is_number
from keras_nli.data.pair import Pair
from keras_nli.data.rows import Row, RowReader
from keras_nli.data.source import Source

_TEXT_COLUMNS = "text sentence content body message review comment query tweet premise document"
_LABEL_COLUMNS = "label_text gold_label label labels class classes category intent topic"
_FIELDS = (
    Field("text", _TEXT_COLUMNS, required=True, read=exact_text),
    Field("label", _LABEL_COLUMNS, read=cell_value),
)


class TextRows(RowReader):
    """Streams rows of `text` and `label`, read as the source's `defaults` were where those fit."""

    def __init__(self, source: Source) -> None:
        trained = source.defaults or Source(None)
        label_map = {**(trained.label_map or {}), **(source.label_map or {})}
        super().__init__(replace(source, label_map=label_map), _FIELDS)
        order = source.labels or trained.labels or []
        # If the classes are themselves named by numbers, a number is never an index into them.
        self._order = [] if any(is_number(fold_label(name)) for name in order) else order

    def __iter__(self) -> Iterator[Row]:
        for row in super().__iter__():
            row.class_names = row.class_names or self._order
            yield row

    def gold(self, row: Row, classes: Sequence[str], multi_label: bool) -> set[str] | None:
        """The row's classes, or None if it has no label. An unknown one is an error."""
        try:
            return classes_of(row, classes, self.source, multi_label)
        except CellError as error:
            raise self.error(row, str(error)) from None


class TextReader:
    """Streams texts as `PairReader` streams pairs: each is a premise with no hypothesis.

    Args:
        source: What to read.
        classes: If given, only labelled texts are yielded, and each must have one of these.
    """

    def __init__(self, source: Source, classes: Sequence[str] | None = None) -> None:
        self.rows, self._classes = TextRows(source), classes
        self.path, self.numbers, self.skipped = self.rows.path, dict[str, str](), Counter[str]()

    def __iter__(self) -> Iterator[Pair]:
        return (pair for pair, _ in self.with_rows())

    def with_rows(self) -> Iterator[tuple[Pair, Row]]:
        if not self._classes:
            return ((_pair(row, None), row) for row in self.rows)
        return ((_pair(row, min(gold)), row) for row, gold in self.labelled(multi_label=False))

    def labelled(self, multi_label: bool) -> Iterator[tuple[Row, set[str]]]:
        """Each row that has a text and a label, with its classes."""
        self.skipped = Counter()
        for row in self.rows:
            gold = self.rows.gold(row, self._classes or [], multi_label)
            if gold is None or not row["text"]:
                self.skipped["no gold label" if gold is None else "blank text"] += 1
            else:
                yield row, gold

    def tell_skipped(self) -> None:
        if self.skipped:
            reasons = ", ".join(f"{why} ({rows:,})" for why, rows in self.skipped.items())
            notice(f"{self.path}: skipped rows: {reasons}.")


def _pair(row: Row, label: str | None) -> Pair:
    extra = {name: cell for name, cell in row.cells.items() if name not in row.found.values()}
    return Pair(row["text"], "", label, row.id, extra=extra)
