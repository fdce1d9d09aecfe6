"""Reads pairs from a file of any supported format."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from keras_nli.console import notice
from keras_nli.data import label_checks
from keras_nli.data.cells import CellError, cell_text
from keras_nli.data.columns import HOW_TO_NAME, PHOTO_AS_PREMISE, Columns, fold_name
from keras_nli.data.formats.detection import open_table
from keras_nli.data.formats.source import Source, Table
from keras_nli.data.in_memory import InMemory, PairRow, Pairs, photo_in
from keras_nli.data.labelling import HOW_TO_LIST, HOW_TO_MAP, Labeller
from keras_nli.data.labels import fold_label
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError, check_mappings
from keras_nli.limits import MAX_LABELS

NO_GOLD_LABEL = "no gold label"
BLANK_SENTENCE = "blank sentence"

# How many rows are examined to choose among several label columns.
_HEAD_ROWS = 200
_STRAYS_TOLD = 5


@dataclass(frozen=True)
class Defaults:
    """The reading settings of a run's training file, as defaults for other files.

    Attributes:
        columns: Column names by field, used only if the file has those columns.
        label_map: The class of each value, used unless the file stores its own class names.
        encoding: The text encoding, used unless the file is in Unicode.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None


@dataclass(frozen=True)
class _Match:
    """How the columns of one header map to the fields of a `Pair`.

    Attributes:
        found: The column of each field.
        texts: The (field, column) pairs of `found`, without the label and the photo.
        others: The columns that hold no field.
        rivals: Any further label columns, which are compared with the chosen one.
    """

    found: Mapping[str, str]
    texts: list[tuple[str, str]]
    others: list[str]
    rivals: list[str]


class PairReader:
    """Streams the pairs of a file, as often as it is iterated.

    Args:
        source: A file, a named corpus such as `snli:dev`, `-` for standard input, or `InMemory`.
        columns, labels, label_map, encoding: As for `read_pairs`.
        accepted: The only classes allowed. Unlike `labels`, it implies no order.
        labelled: If true, rows with no gold label or a blank sentence are skipped and counted.
            If false, every row is yielded, and a label that cannot be used becomes None.
            None is like true, except that a file with no labels at all gives unlabelled pairs.
        needs_premise: If false, as for a model whose premise is the photo, the premise may be
            absent or blank. If None, it may be so only in a file that has photos and no premises.

    Attributes:
        path: The local file.
        skipped: The rows left out in the last pass, by reason.
        strays: The unexpected classes of the last pass, each with the place of its first row.
        numbers: The class of each integer label met so far.
    """

    def __init__(
        self,
        source: str | Path | InMemory,
        *,
        columns: Mapping[str, str] | None = None,
        labels: Sequence[str] | None = None,
        label_map: Mapping[Any, str] | None = None,
        encoding: str | None = None,
        accepted: Collection[str] | None = None,
        labelled: bool | None = True,
        needs_premise: bool | None = True,
        defaults: Defaults | None = None,
    ) -> None:
        check_mappings(columns=columns, label_map=label_map)
        defaults = defaults or Defaults()
        self._columns = Columns(columns, defaults.columns, needs_premise is not False)
        self._source = (
            source if isinstance(source, InMemory) else Source(source, encoding, defaults.encoding)
        )
        self._labeller = Labeller(
            self._source, labels, accepted, label_map or {}, defaults.label_map, self._survey_labels
        )
        self._labelled, self._needs_premise = labelled, needs_premise
        self._any_class_goes = labels is None and accepted is None
        self._mapped_classes = {fold_label(name) for name in (label_map or {}).values()}
        self._match = lru_cache(maxsize=128)(self._match_header)
        self.path = self._source.path
        self.numbers = self._labeller.numbers
        self.skipped: Counter[str] = Counter()
        self.strays: dict[str, str] = {}

    def __iter__(self) -> Iterator[Pair]:
        return (pair for pair, _ in self.rows())

    def rows(self) -> Iterator[tuple[Pair, dict[str, Any]]]:
        """Each pair, with its row's original columns in order."""
        self.skipped = Counter()
        counts: dict[str, int] = defaultdict(int)
        first_rows: dict[str, int] = {}
        for position, (number, row, match) in enumerate(self._checked_rows(), 1):
            try:
                pair = self._pair(position, row, match)
            except CellError as error:
                raise self._error(number, str(error)) from None
            if self._labelled is False:
                yield pair, row
            elif reason := self._reason_to_skip(pair):
                self.skipped[reason] += 1
            else:
                if pair.label is not None:
                    counts[pair.label] += 1
                    first_rows.setdefault(pair.label, number)
                if match.rivals:
                    self._compare_label_columns(row, match)
                yield pair, row
        if self._any_class_goes:
            self._tell_strays(Counter(counts), first_rows)

    def tell_skipped(self) -> None:
        """Give a notice of the rows left out in the last pass, if there were any."""
        if self.skipped:
            reasons = ", ".join(f"{why} ({rows:,})" for why, rows in self.skipped.items())
            notice(f"{self.path}: skipped rows: {reasons}.")

    @cached_property
    def _table(self) -> Table:
        if isinstance(self._source, InMemory):
            return self._source.table(self._columns)
        return open_table(self._source, self._columns)

    def _error(self, number: int | None, problem: str) -> UserError:
        return self._source.error(number, problem, self._table.unit)

    def _matched_rows(self) -> Iterator[tuple[int, dict[str, Any], _Match]]:
        return ((number, row, self._match(tuple(row))) for number, row in self._table.rows())

    def _match_header(self, header: tuple[str, ...]) -> _Match:
        found, labels = dict(self._columns.match(header)), self._columns.label_columns(header)
        if len(labels) > 1:
            labels = label_checks.comparable_columns(labels, self._head)
            found["label"] = labels[0]
        if fold_name(found.get("hypothesis", "")) == "question" and not self._columns.given:
            self._source.tell("the question is taken as the hypothesis.")
        texts = [(name, column) for name, column in found.items() if name not in ("label", "image")]
        others = [name for name in header if name not in found.values()]
        return _Match(found, texts, others, rivals=labels[1:])

    @cached_property
    def _head(self) -> list[dict[str, Any]]:
        return [row for _, row in islice(self._table.rows(), _HEAD_ROWS)]

    def _checked_rows(self) -> Iterator[tuple[int, dict[str, Any], _Match]]:
        """Yield the rows, and raise an error if the file lacks a column that is needed."""
        wanted = [*self._columns.given, *self._columns.required]
        unseen = [name for name in wanted if name != "label" or self._labelled is not False]
        if self._labelled:
            unseen.append("label")
        header: list[str] | None = None
        for number, row, match in self._matched_rows():
            header = header or list(row)
            if unseen:
                # JSON rows may omit a column, so only its absence from all of them is an error.
                unseen = [name for name in unseen if name not in match.found]
                if "premise" in unseen and not self._needs_premise and self._premise_is_optional:
                    unseen.remove("premise")
                for name in self._columns.required:
                    if name in unseen:
                        raise self._error(number, self._columns.no_column_message(name, row))
            yield number, row, match
        if header is None:
            self._source.tell("the file has no rows.")
        elif unseen:
            raise self._error(None, self._columns.no_column_message(unseen[0], header))

    def _pair(self, position: int, row: dict[str, Any], match: _Match) -> Pair:
        label = self._label(row, match.found["label"]) if "label" in match.found else None
        if isinstance(row, PairRow):
            return replace(row.pair, label=label, id=row.pair.id or str(position))
        text = {name: cell_text(row[column], column) for name, column in match.texts}
        return Pair(
            premise=text.get("premise", ""),
            hypothesis=text.get("hypothesis", ""),
            label=label,
            id=text.get("id") or str(position),
            image=self._photo(row, match.found["image"]) if "image" in match.found else None,
            premise_parse=text.get("premise_parse") or None,
            hypothesis_parse=text.get("hypothesis_parse") or None,
            premise_binary_parse=text.get("premise_binary_parse") or None,
            hypothesis_binary_parse=text.get("hypothesis_binary_parse") or None,
            extra={name: row[name] for name in match.others},
        )

    def _photo(self, row: dict[str, Any], column: str) -> Any:
        value = row[column] if self._table.holds_photos else cell_text(row[column], column)
        return photo_in(value, column)

    def _label(self, row: dict[str, Any], column: str) -> str | None:
        try:
            return self._labeller.name(row[column], self._table.class_names.get(column, ()))
        except CellError:
            if self._labelled is False:
                return None
            raise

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
        self._source.tell(
            f"the pairs have no labels. If a column holds them, name it with {HOW_TO_NAME}."
        )
        return True

    @cached_property
    def _premise_is_optional(self) -> bool:
        if self._needs_premise is False:
            return True
        if "premise" in self._columns.given or self._has_any("premise"):
            return False
        if self._has_any("image") and self._has_any("hypothesis"):
            self._source.tell(f"the pairs have photos but no premises. {PHOTO_AS_PREMISE}")
            return self._needs_premise is None
        return False

    def _has_any(self, name: str) -> bool:
        """Whether any row has a value for this field."""
        rows = self._matched_rows()
        return any(
            fold_label(row[match.found[name]]) for _, row, match in rows if name in match.found
        )

    def _survey_labels(self) -> set[str]:
        seen: set[str] = set()
        for _, row, match in self._matched_rows():
            if "label" in match.found:
                seen.add(fold_label(row[match.found["label"]]))
            # Stop early: either finding rules out numbered labels, initials and SciTail.
            if "contradiction" in seen or len(seen) > MAX_LABELS:
                break
        return seen

    def _compare_label_columns(self, row: dict[str, Any], match: _Match) -> None:
        for rival in match.rivals:
            column = match.found["label"]
            if label_checks.disagree(row[column], row[rival]):
                self._source.tell(
                    f"the columns '{column}' and '{rival}' disagree, and '{column}' is used. "
                    f"To use the other, name it with {HOW_TO_NAME}."
                )

    def _tell_strays(self, counts: Counter[str], first_rows: Mapping[str, int]) -> None:
        names = [
            name for name in label_checks.stray_classes(counts) if name not in self._mapped_classes
        ]
        self.strays = {name: f"{self._table.unit} {first_rows[name]}" for name in names}
        for name in names[:_STRAYS_TOLD]:
            intended = label_checks.intended_class(name)
            self._source.tell(
                f"'{name[:60]}' is read as a class of its own"
                + (f", not as {intended}" if intended else "")
                + f" (rows: {counts[name]:,}, from {self.strays[name]}). If that is meant, list "
                f"the classes with {HOW_TO_LIST}. If not, correct it with {HOW_TO_MAP}."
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
    reader = PairReader(
        source if isinstance(source, str | os.PathLike) else InMemory(source),
        columns=columns,
        labels=labels,
        label_map=label_map,
        encoding=encoding,
        labelled=bool(labelled),
        needs_premise=None,
    )
    pairs = list(reader)
    reader.tell_skipped()
    return pairs
