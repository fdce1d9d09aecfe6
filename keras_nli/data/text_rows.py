"""Reads the rows that the applications work on, from a file of any format or from memory."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from keras_nli.console import progress
from keras_nli.data.cells import CellError, cell_text
from keras_nli.data.columns import Columns, fold_name
from keras_nli.data.formats.detection import open_table
from keras_nli.data.formats.source import Source, Table
from keras_nli.data.labels import fold_label
from keras_nli.errors import UserError, did_you_mean

_SURROGATE = re.compile("[\ud800-\udfff]")
_END = object()


@dataclass(frozen=True, slots=True)
class TextRow:
    """One row of input.

    Attributes:
        id: The file's own identifier, or else the row's position, from 1.
        texts: The text of each required field, exactly as it was given.
        label: The cell that holds the gold label, or None.
        place: Where the row is, for messages, such as "line 3".
    """

    id: str
    texts: Mapping[str, str]
    label: Any = None
    place: str = ""


class TextColumns(Columns):
    """Finds the columns of an application's fields.

    Args:
        required: The usual column names of each field that a file must have.
        optional: The same for the other fields.
        given: The user's column name for any field.
    """

    def __init__(
        self,
        required: Mapping[str, str],
        optional: Mapping[str, str],
        given: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self.usual_names = {**required, **optional}
        self.required = self.texts = tuple(required)
        self.given = {field: str(name) for field, name in (given or {}).items()}
        for field in self.given:
            if field not in self.usual_names:
                raise UserError(
                    f"'{field}' is not a field here.{did_you_mean(field, self.usual_names)} "
                    f"The fields are {', '.join(self.usual_names)}."
                )

    def _match(self, names: tuple[str, ...]) -> dict[str, str]:
        free = {fold_name(name): name for name in reversed(names)}
        found = {}
        for field, name in self.given.items():
            column = free.pop(fold_name(name), None)
            if column is not None:
                found[field] = name if name in names else column
        for field, usual in self.usual_names.items():
            key = next((key for key in usual.split() if key in free), None)
            if key and field not in self.given:
                found[field] = free.pop(key)
        return found

    def is_header(self, cells: Iterable[str]) -> bool:
        return self.match(cells).keys() >= set(self.required)

    def without_header(self, rows: Sequence[Sequence[str]]) -> list[str] | None:
        """The columns' numbers, if the user named the columns by number."""
        numbers = [str(number) for number in range(1, max(map(len, rows)) + 1)]
        return numbers if self.is_header(numbers) else None

    def no_column_message(self, field: str, header: Iterable[str]) -> str:
        if field in self.given:
            return super().no_column_message(field, header)
        names = ", ".join([repr(name[:40]) for name in header][:30])
        advice = f"Name it with --column {field}=NAME."
        if len(self.required) == 1:
            advice += f" A file named .txt is read as one {field} a line."
        return f"there is no {field} column. The columns are {names}. {advice}"


class RowFile:
    """Streams the rows of a file, as often as it is iterated.

    Creating one reads the file through, so that a bad row is refused before the model starts.

    Attributes:
        source: The file.
    """

    def __init__(self, path: str | Path, columns: TextColumns, encoding: str | None) -> None:
        self.source, self._columns = Source(str(path), encoding), columns
        self._table = self._plain_lines() or open_table(self.source, columns)
        self._count = sum(1 for _ in self)
        if not self._count:
            self.source.tell("the file has no rows.")

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[TextRow]:
        columns, unit = self._columns, self._table.unit
        unseen, header = {*columns.required, *columns.given}, None
        for position, (number, cells) in enumerate(self._table.rows(), 1):
            found, header = columns.match(cells), header or list(cells)
            # A later JSON row may omit a blank cell, but the first must have the required ones.
            unseen -= found.keys()
            for field in columns.required:
                if field in unseen:
                    raise self.source.error(number, columns.no_column_message(field, cells), unit)
            try:
                yield self._row(position, f"{unit} {number}", cells, found)
            except CellError as error:
                raise self.source.error(number, str(error), unit) from None
        if unseen and header:
            raise self.source.error(None, columns.no_column_message(min(unseen), header))

    def _row(
        self, position: int, place: str, cells: Mapping[str, Any], found: Mapping[str, str]
    ) -> TextRow:
        values = {field: cells[column] for field, column in found.items()}
        texts = {}
        for field in self._columns.usual_names.keys() - {"id", "label"}:
            value = values.get(field)
            text = cell_text(value, found.get(field, field))
            # Spaces around the text are kept, because offsets count them.
            texts[field] = value if text and isinstance(value, str) else text
        label = values.get("label")
        if names := self._table.class_names.get(found.get("label", "")):
            by_number = {str(number): name for number, name in enumerate(names)}
            label = by_number.get(fold_label(label), label)
        return TextRow(cell_text(values.get("id"), "id") or str(position), texts, label, place)

    def _plain_lines(self) -> Table | None:
        """The table of a .txt file that holds one text a line. Any other file gives None."""
        columns = self._columns
        if ".txt" not in self.source.path.suffixes or len(columns.required) > 1 or columns.given:
            return None
        first = next(self.source.lines(), "")
        if first.startswith('{"') or columns.is_header(re.split("[\t,;|]", first)):
            return None
        [field] = columns.required

        def rows() -> Iterator[tuple[int, dict[str, Any]]]:
            for number, line in enumerate(self.source.lines(), 1):
                yield number, {field: line.rstrip("\n")}

        return Table(rows)


def rows_in_memory(field: str, texts: Iterable[Any]) -> Iterator[TextRow]:
    """A row for each string of a Python caller's."""
    check_sequence(texts, f"The {field}s")
    return (
        TextRow(str(number), {field: checked_text(text, f"{field.capitalize()} {number}")})
        for number, text in enumerate(texts, 1)
    )


def check_sequence(values: Any, name: str) -> None:
    """Refuse what cannot be iterated, and a table, whose iteration gives its columns' names."""
    is_table = isinstance(values, Mapping) or hasattr(values, "columns")
    if is_table or isinstance(values, bytes) or not isinstance(values, Iterable):
        raise UserError(
            f"{name} must be a string or an iterable of strings, such as one column of a table, "
            f"not {type(values).__name__}."
        )


def checked_text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise UserError(f"{name} must be text, not {reprlib.repr(value)}.")
    if not value.isascii() and _SURROGATE.search(value):
        raise UserError(f"{name} is not valid Unicode.")
    return value


def check_threshold(value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        raise UserError(f"The threshold must be a number from 0 to 1, not {reprlib.repr(value)}.")


def one_for_each(
    rows: Iterable[TextRow], values: Iterable[Any], name: str
) -> Iterator[tuple[TextRow, Any]]:
    """Each row with its own value, of which there must be as many as there are rows."""
    remaining, count = iter(values), 0
    for count, row in enumerate(rows, 1):
        if (value := next(remaining, _END)) is _END:
            raise UserError(f"There are only {count - 1:,} {name}, and each row needs its own.")
        yield row, value
    if next(remaining, _END) is not _END:
        raise UserError(f"There are more {name} than the {count:,} rows.")


def with_progress(results: Iterable[Any], title: str, rows: Sized) -> Iterator[Any]:
    with progress(title, len(rows)) as advance:
        for result in results:
            advance()
            yield result
