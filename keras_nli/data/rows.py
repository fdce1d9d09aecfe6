"""The one reader of rows, for every command and every kind of source."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from keras_nli.data import label_checks
from keras_nli.data.cells import CellError, is_blank
from keras_nli.data.columns import Columns, Field
from keras_nli.data.formats.detection import open_table
from keras_nli.data.formats.in_memory import memory_table
from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.formats.origin import Origin, Table, head_of
from keras_nli.data.source import Source
from keras_nli.errors import UserError

# A file often names a row, or its photo, in several ways, and any of them will do.
_NAMES = ("id", "image")
_END = object()


@dataclass(slots=True)  # Not frozen, which would slow reading.
class Row:
    """One row of a source. `row["text"]` is the value of that field.

    Attributes:
        id: The source's own identifier, or else the row's position, from 1.
        place: Where the row is, for messages, such as "line 3".
        fields: The value of each field. One that the row lacks is read as a blank cell.
        cells: The row as it was given, by column and in order.
        found: The column of each field that the row has.
        class_names: The names that the source stores for its integer labels.
    """

    id: str
    place: str
    fields: Mapping[str, Any]
    cells: dict[str, Any] = field(default_factory=dict)
    found: Mapping[str, str] = field(default_factory=dict)
    class_names: Sequence[str] = ()

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]


class RowReader:
    """Streams the rows of a source, as often as it is iterated. An iterator is read only once.

    Args:
        source: What to read, and how.
        fields: What the command wants from each row.
        finder: A subclass of `Columns`, for a kind of table with layouts of its own.

    Attributes:
        path: The local file, or the name of rows in memory.
        expected: The fields that some row must have. A JSON row may omit a blank cell, so only a
            required field is an error at once, if the first row lacks it.
    """

    def __init__(
        self,
        source: Source,
        fields: Iterable[Field],
        finder: Callable[[Source, Iterable[Field]], Columns] = Columns,
    ) -> None:
        self.source, self.columns = source, finder(source, fields)
        self.expected = set(self.columns.given)
        self._choose = lru_cache(maxsize=128)(self._choose_columns)
        if source.in_memory:
            self._origin = Origin(Path(source.name or "rows"))
            self._table = memory_table(source.path, self._origin, self.columns)
        else:
            self._origin = InputFile(source)
        self.path, self.tell = self._origin.path, self._origin.tell

    def __iter__(self) -> Iterator[Row]:
        blank = {name: field.read(None, name) for name, field in self.columns.fields.items()}
        unseen, first_header, header = set(self.expected), None, None
        for position, (number, cells) in enumerate(self._table(), 1):
            try:
                if tuple(cells) != header:  # The rows of a JSON file may differ in their keys.
                    header = tuple(cells)
                    if position == 1:
                        self.columns.require(first_header := header)
                    found, rivals = self._choose(header)
                    reads = [(x, self.columns.fields[x].read, found[x]) for x in found]
                    names = self._origin.class_names.get(found.get("label", ""), ())
                    unseen -= found.keys()
                values = blank.copy()
                for name, read, column in reads:
                    values[name] = read(cells[column], column)
            except CellError as error:
                raise self._origin.error(number, str(error)) from None
            for rival in rivals:
                if label_checks.disagree(values["label"], cells[rival]):
                    problem = f"the columns '{found['label']}' and '{rival}' disagree, and"
                    self._tell_choice("label", f"{problem} '{found['label']}' is used.")
            place = f"{self._origin.unit} {number}"
            yield Row(values["id"] or str(position), place, values, cells, found, names)
        if first_header is None:
            if not self.source.in_memory:
                self.tell("the file has no rows.")
        elif unseen:
            raise self.error(None, self.columns.no_column_message(min(unseen), first_header))

    def count(self) -> int:
        """The number of rows. It reads them all, so a bad one is refused before a model starts."""
        return sum(1 for _ in self)

    def cells_of(self, name: str) -> Iterator[Any]:
        """One field's cells, unread, from the rows that have it."""
        for _, cells in self._table():
            if column := self._choose(tuple(cells))[0].get(name):
                yield cells[column]

    def error(self, row: Row | None, problem: str) -> UserError:
        return UserError(f"{self.path}{f', {row.place}' if row else ''}: {problem}")

    @cached_property
    def _table(self) -> Table:
        assert isinstance(self._origin, InputFile)
        return open_table(self._origin, self.columns)

    @cached_property
    def _head(self) -> list[dict[str, Any]]:
        if isinstance(self.source.path, Iterator):
            return []
        return [cells for _, cells in head_of(self._table())]

    def _choose_columns(self, header: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
        """The column of each field, and any other label columns that should agree with its own."""
        found, rivals = dict(self.columns.match(header)), []
        for name in [name for name in found if name not in _NAMES]:
            candidates = self.columns.candidates(name, header)
            candidates = [x for x in candidates if x == found[name] or x not in found.values()]
            if len(candidates) > 1:
                filled = [x for x in candidates if not all(is_blank(r.get(x)) for r in self._head)]
                first, *others = filled or candidates
                if name == "label":
                    first, *rivals = label_checks.comparable_columns([first, *others], self._head)
                    others = label_checks.other_labellings(first, others, rivals, self._head)
                found[name] = first
                if others:
                    listing = " or ".join(f"'{other}'" for other in others)
                    self._tell_choice(name, f"the {name} is read from '{first}', not {listing}.")
        return found, rivals

    def _tell_choice(self, name: str, choice: str) -> None:
        how = self.source.how_to("columns", name)
        self.tell(choice if self.source.key is None else f"{choice} To use another, give {how}.")


def one_for_each(
    rows: Iterable[Row], values: Iterable[Any], name: str
) -> Iterator[tuple[Row, Any]]:
    """Each row with its own value, of which there must be as many as there are rows."""
    remaining, count = iter(values), 0
    for count, row in enumerate(rows, 1):
        if (value := next(remaining, _END)) is _END:
            raise UserError(f"There are only {count - 1:,} {name}, and each row needs its own.")
        yield row, value
    if next(remaining, _END) is not _END:
        raise UserError(f"There are more {name} than the {count:,} rows.")
