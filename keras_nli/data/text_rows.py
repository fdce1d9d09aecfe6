"""SHIM: reads the rows that the applications work on."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from numbers import Real
from typing import Any

from keras_nli.console import progress
from keras_nli.data.cells import cell_text, cell_value, exact_text
from keras_nli.data.columns import Field
from keras_nli.data.rows import RowReader
from keras_nli.data.source import Source
from keras_nli.errors import UserError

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


def TextColumns(required, optional, given=None):
    reads = {"label": cell_value, "id": cell_text}
    names = {**required, **optional}
    return [Field(n, x, n in required, reads.get(n, exact_text)) for n, x in names.items()], given


class RowFile:
    def __init__(self, path, columns, encoding):
        self._rows = RowReader(Source(path, columns[1], encoding=encoding), columns[0])
        self.source, self._count = self._rows._origin, self._rows.count()

    def __len__(self):
        return self._count

    def __iter__(self):
        return (TextRow(r.id, r.fields, r.fields.get("label"), r.place) for r in self._rows)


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
