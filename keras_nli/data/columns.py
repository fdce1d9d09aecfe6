"""Defines the fields that a command declares, and works out which column holds each."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from keras_nli.data.cells import CellError, cell_text
from keras_nli.data.labels import fold_name
from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.data.source import Source
from keras_nli.errors import UserError, did_you_mean

SENTENCE = re.compile(
    r"\S\s+\S+\s+\S"  # Three words,
    r"|\w[.!?]$|[。！？।؟۔։።။។]$"  # or a sentence's end,
    rf"|[{CHINESE_OR_JAPANESE}\u30fc]{{4}}"  # or Chinese or Japanese, with its long vowel mark,
    r"|[\u0e00-\u109f\u1780-\u17ff]{12}"  # or another script that has no spaces.
)


@dataclass(frozen=True)
class Field:
    """One thing that a command wants from each row.

    Attributes:
        name: What `--column` calls it. The gold label's field is called "label".
        usual: The usual names of its column, in order of preference and separated by spaces.
        required: Whether a source must have it.
        read: Turns a cell and its column's name into the field's value. See `data.cells`.
    """

    name: str
    usual: str
    required: bool = False
    read: Callable[[Any, str], Any] = cell_text


ID = Field("id", "id pair_id uid guid idx index")


class Columns:
    """Finds columns by the names that the user gave, and otherwise by their usual names.

    Attributes:
        fields: The fields by name, with `id` among them.
        required: The fields that a row must name to count as the header.
        given: The user's column for any field. The source must have these columns.
    """

    def __init__(self, source: Source, fields: Iterable[Field]) -> None:
        self.source = source
        self.fields = {field.name: field for field in fields}
        self.fields.setdefault(ID.name, ID)
        self.required = tuple(name for name, field in self.fields.items() if field.required)
        self.given = {field: str(name) for field, name in (source.columns or {}).items()}
        for name in self.given:
            if name not in self.fields:
                raise UserError(
                    f"'{name}' is not a field here.{did_you_mean(name, self.fields)} "
                    f"The fields are {', '.join(self.fields)}."
                )
        trained = (source.defaults and source.defaults.columns) or {}
        self._named = self.given | {
            field: name
            for field, name in trained.items()
            if field in self.fields and field not in self.given
        }
        self._usual = {
            name: list(map(fold_name, field.usual.split())) for name, field in self.fields.items()
        }
        self._cached_match = lru_cache(maxsize=128)(self._match)

    def match(self, header: Iterable[str]) -> Mapping[str, str]:
        """The column of each field that the header has."""
        return self._cached_match(tuple(header))

    def _match(self, names: tuple[str, ...]) -> dict[str, str]:
        folded = {fold_name(name): name for name in reversed(names)}
        found: dict[str, str] = {}
        for field, name in self._named.items():
            column = name if name in names else folded.get(fold_name(name))
            if column is not None and (field in self.given or column not in found.values()):
                found[field] = column
        free = {key: name for key, name in folded.items() if name not in found.values()}
        for field, usual in self._usual.items():
            key = next((key for key in usual if key in free), None)
            if key and field not in self.given and field not in found:
                found[field] = free.pop(key)
        return found

    def candidates(self, field: str, header: Iterable[str]) -> list[str]:
        """The field's column and then, unless the user named it, any others named like one."""
        found = self.match(header)
        if field not in found:
            return []
        if fold_name(self._named.get(field, "")) == fold_name(found[field]):
            return [found[field]]
        free = {fold_name(name): name for name in header if name not in found.values()}
        return [found[field], *(free[key] for key in self._usual[field] if key in free)]

    def missing(self, header: Iterable[str]) -> list[str]:
        """The required fields for which the header has no column."""
        found = self.match(header)
        return [field for field in self.required if field not in found]

    def require(self, header: Collection[str]) -> None:
        if missing := self.missing(header):
            raise CellError(self.no_column_message(missing[0], header))

    def is_header(self, cells: Iterable[str]) -> bool:
        return not self.missing(cells)

    def without_header(self, rows: Sequence[Sequence[str]]) -> list[str] | None:
        """Column names for a table with no header: "1", "2" and so on, if the user gave those."""
        width = max(place for row in rows for place, cell in enumerate(row, 1) if cell)
        numbers = [str(number) for number in range(1, width + 1)]
        return numbers if self.is_header(numbers) else None

    def no_column_message(self, field: str, header: Iterable[str]) -> str:
        """The error message for a header that has no column for `field`."""
        names = [name[:40] for name in header][:30]
        listing = f"The columns are {', '.join(map(repr, names))}."
        if field in self.given:
            name = self.given[field]
            return f"there is no column '{name}'.{did_you_mean(name, names)} {listing}"
        advice = f"Name the right one with {self.source.how_to('columns', field)}"
        if self.source.key is None:
            advice = f"Call the right column '{field}'"
        return f"there is no {field} column. {listing} {advice}."

    def no_header_message(self, cells: Sequence[str]) -> str:
        """The error message for a table with no header, given the row that most resembles one."""
        message = self.no_column_message([*self.missing(cells), *self.required][0], cells)
        advice = "add one" if self.source.key is None else "NAME is a number from 1"
        return f"{message} In a file with no header, {advice}."
