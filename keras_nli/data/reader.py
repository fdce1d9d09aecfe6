"""Reads pairs, from a file of any supported format or from memory."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from keras_nli.console import notice
from keras_nli.data import label_checks
from keras_nli.data.cells import CellError, is_blank
from keras_nli.data.formats.in_memory import PairCells
from keras_nli.data.labelling import Labeller
from keras_nli.data.labels import fold_name
from keras_nli.data.pair import Pair
from keras_nli.data.pair_columns import PHOTO_AS_PREMISE, SENTENCES, PairColumns, pair_fields
from keras_nli.data.rows import Row, RowReader
from keras_nli.data.source import Source
from keras_nli.data.texts import TextReader
from keras_nli.errors import UserError

Pairs = Iterable[Any]

NO_GOLD_LABEL = "no gold label"
BLANK_SENTENCE = "blank sentence"

_STRAYS_TOLD = 5


class PairReader:
    """Streams the pairs of a source, as often as it is iterated.

    Args:
        source: A `Source`, or the path of one that needs no settings.
        accepted: The only classes allowed. Unlike the source's `labels`, it implies no order.
        labelled: If true, rows with no gold label or a blank sentence are skipped and counted.
            If false, every row is yielded, and a label that cannot be used becomes None.
            None is like true, except that a file with no labels at all gives unlabelled pairs.
        inputs: What the model reads. If that is not the premise, the premise may be absent or
            blank. Given None, it may be so only in a file that has photos and no premises.

    Attributes:
        path: The local file.
        skipped: The rows left out in the last pass, by reason.
        strays: The unexpected classes of the last pass, each with the place of its first row.
        numbers: The class of each integer label met so far.
    """

    def __init__(
        self,
        source: Source | str | Path,
        *,
        accepted: Collection[str] | None = None,
        labelled: bool | None = True,
        inputs: Collection[str] | None = SENTENCES,
    ) -> None:
        source = source if isinstance(source, Source) else Source(source)
        # Labels take several passes, so an iterator is read once and kept.
        path = list(source.path) if isinstance(source.path, Iterator) else source.path
        self.source = replace(source, path=path, name=source.name or "pairs")
        self._rows = RowReader(self.source, pair_fields(source, inputs), PairColumns)
        if labelled is False:
            self._rows.expected.discard("label")
        elif labelled:
            self._rows.expected.add("label")
        self._labeller = Labeller(self._rows, accepted)
        self._labelled, self._inputs = labelled, inputs
        self._any_class_goes = not (source.labels or accepted)
        self.path = self._rows.path
        self.numbers = self._labeller.numbers
        self.skipped: Counter[str] = Counter()
        self.strays: dict[str, str] = {}

    def __iter__(self) -> Iterator[Pair]:
        return (pair for pair, _ in self.with_rows())

    def with_rows(self) -> Iterator[tuple[Pair, Row]]:
        """Each pair, with the row from which it was read."""
        self.skipped = Counter()
        counts: Counter[str] = Counter()
        first_rows: dict[str, str] = {}
        for position, row in enumerate(self._rows):
            if not position:
                self._check_first(row)
            pair = _pair(row, self._label(row))
            if self._labelled is False:
                yield pair, row
            elif reason := self._reason_to_skip(pair):
                self.skipped[reason] += 1
            else:
                if pair.label is not None:
                    counts[pair.label] += 1
                    first_rows.setdefault(pair.label, row.place)
                yield pair, row
        if self._any_class_goes:
            self._tell_strays(counts, first_rows)

    def tell_skipped(self) -> None:
        """Give a notice of the rows left out in the last pass, if there were any."""
        if self.skipped:
            reasons = ", ".join(f"{why} ({rows:,})" for why, rows in self.skipped.items())
            notice(f"{self.path}: skipped rows: {reasons}.")

    def _check_first(self, row: Row) -> None:
        if "premise" not in row.found and not self._premise_is_optional:
            _with_premise(row, self._rows)
        if fold_name(row.found["hypothesis"]) == "question" and not self.source.columns:
            self._rows.tell("the question is taken as the hypothesis.")

    def _label(self, row: Row) -> str | None:
        try:
            return self._labeller.name(row) if "label" in row.found else None
        except CellError as error:
            if self._labelled is False:
                return None
            raise self._rows.error(row, str(error)) from None

    def _reason_to_skip(self, pair: Pair) -> str | None:
        if pair.label is None and not self._label_is_optional:
            return NO_GOLD_LABEL
        if not pair.hypothesis or not (pair.premise or self._premise_is_optional):
            return BLANK_SENTENCE
        return None

    @cached_property
    def _label_is_optional(self) -> bool:
        if self._labelled or self._has_any("label"):
            return False
        how = self.source.how_to("columns", "label")
        self._rows.tell(f"the pairs have no labels. If a column holds them, name it with {how}.")
        return True

    @cached_property
    def _premise_is_optional(self) -> bool:
        if self._inputs is not None and "premise" not in self._inputs:
            return True
        if "premise" in self._rows.columns.given or self._has_any("premise"):
            return False
        if self._has_any("image") and self._has_any("hypothesis"):
            self._rows.tell(f"the pairs have photos but no premises. {PHOTO_AS_PREMISE}")
            return self._inputs is None
        return False

    def _has_any(self, field: str) -> bool:
        return not all(map(is_blank, self._rows.cells_of(field)))

    def _tell_strays(self, counts: Counter[str], first_rows: Mapping[str, str]) -> None:
        mapped = self.source.folded_map.values()
        names = [name for name in label_checks.stray_classes(counts) if name not in mapped]
        self.strays = {name: first_rows[name] for name in names}
        for name in names[:_STRAYS_TOLD]:
            intended = label_checks.intended_class(name)
            self._rows.tell(
                f"'{name[:60]}' is read as a class of its own"
                + (f", not as {intended}" if intended else "")
                + f" (rows: {counts[name]:,}, from {self.strays[name]}). If that is meant, list "
                f"the classes with {self.source.how_to('labels')}. If not, correct it with "
                f"{self.source.how_to('label_map')}."
            )


def read_pairs(
    source: str | Path | Pairs,
    *,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    labelled: bool = True,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> list[Pair]:
    """Read every pair of a file, or of a named corpus such as `snli:dev`.

    A file with photos and no premises gives pairs whose premise is empty, with a notice.

    Args:
        source: JSON Lines, JSON, CSV, TSV, Parquet or xlsx, compressed or not. `"-"` is standard
            input. Pairs in memory are read too: tuples, mappings, a DataFrame or a dataset.
        columns: The file's column for each field that is not found by its usual name,
            such as `{"premise": "text"}`.
        labels: The class names, in the order of integer labels. Any other label is an error.
        labelled: If true, rows with no gold label or a blank sentence are skipped, with a
            notice. If false, every row is returned.
        label_map: The class of each value that needs one, such as `{"SUPPORTS": "entailment"}`.
            The class `"-"` means no gold label.
        encoding: The encoding of a text file, such as `"cp1250"`. By default it is detected.
    """
    given = Source(source, columns, labels, label_map, encoding)
    reader = PairReader(given, labelled=bool(labelled), inputs=None)
    pairs = list(reader)
    reader.tell_skipped()
    return pairs


def stream_pairs(pairs: Pairs, inputs: Collection[str] = SENTENCES) -> Iterator[Pair]:
    """A `Pair` for each row in memory, in one pass. Only one that was given as such has a label."""
    source = Source(pairs, name="pairs", key=None)
    if not source.in_memory:
        raise UserError("pairs must be pairs, not a path. keras_nli.read_pairs reads a file.")
    if "hypothesis" not in inputs:
        return iter(TextReader(source))
    # Not itself a generator, so that an argument of the wrong kind is refused at the call.
    rows = RowReader(source, pair_fields(source, inputs), PairColumns)
    checked = (_with_premise(row, rows) if "premise" in inputs else row for row in rows)
    return (x.cells.pair if isinstance(x.cells, PairCells) else _pair(x, None) for x in checked)


def is_in_memory(value: Any) -> bool:
    """Whether an argument holds pairs, rather than naming files or giving test sets by name."""
    if isinstance(value, Mapping):
        nothing = Source(None)
        return PairColumns(nothing, pair_fields(nothing, ())).is_header(map(str, value))
    if isinstance(value, list | tuple):
        return not all(isinstance(item, str | os.PathLike) for item in value)
    return not isinstance(value, str | os.PathLike | None)


def _pair(row: Row, label: str | None) -> Pair:
    if isinstance(row.cells, PairCells):
        return replace(row.cells.pair, label=label, id=row.cells.pair.id or row.id)
    fields, extra = row.fields, row.cells.copy()
    for column in row.found.values():
        extra.pop(column, None)
    return Pair(
        premise=fields["premise"],
        hypothesis=fields["hypothesis"],
        label=label,
        id=row.id,
        image=fields["image"],
        premise_parse=fields["premise_parse"] or None,
        hypothesis_parse=fields["hypothesis_parse"] or None,
        premise_binary_parse=fields["premise_binary_parse"] or None,
        hypothesis_binary_parse=fields["hypothesis_binary_parse"] or None,
        extra=extra,
    )


def _with_premise(row: Row, rows: RowReader) -> Row:
    if "premise" not in row.found:
        message = rows.columns.no_column_message("premise", row.cells)
        raise rows.error(row, f"{message} {PHOTO_AS_PREMISE}")
    return row
