"""Finds the header in a grid of cells from a text file or a sheet, and names each row's cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from keras_nli.data.columns import SENTENCE, Columns
from keras_nli.data.formats.origin import NamedCells, Origin
from keras_nli.data.labels import fold_name
from keras_nli.errors import UserError
from keras_nli.limits import MAX_COLUMNS, MAX_TITLE_ROWS

Cells = tuple[int, Sequence[Any]]

_FENCE = "```"  # Around a table that was copied from a chat.


@dataclass(frozen=True)
class Layout:
    """How a grid holds a table.

    Attributes:
        names: The names of the columns.
        header_at: The number of the header's row, or 0 if there is none.
        separator: What divides the cells, in a text file.
    """

    names: list[str]
    header_at: int = 0
    separator: str = ""

    def body(self, source: Origin, grid: Iterable[Cells]) -> Iterator[Cells]:
        """The rows of the grid that are not a title or the header, and not empty.

        In a table of one column, an empty row above a filled one is a blank cell, and is kept.
        """
        names, last, is_fenced = self.names, self.header_at, False
        for number, cells in grid:
            first = _text(cells[0]) if cells else ""
            if number <= self.header_at:
                is_fenced = is_fenced or first.startswith(_FENCE)
                if number < self.header_at and not is_blank(cells):
                    place = f"{source.unit} {self.header_at}"
                    source.tell(f"skipped what is above the header in {place}.")
            elif is_fenced and first == _FENCE and is_blank(cells[1:]):
                continue
            elif len(names) == 1:
                if cells and cells[0] is not None:
                    yield from ((blank, [""]) for blank in range(last + 1, number))
                    yield number, cells
                    last = number + (cells[0].count("\n") if source.unit == "line" else 0)
            elif first == names[0] and self.header_at and list(map(_text, cells)) == names:
                source.tell("skipped repeats of the header.")
            elif number == self.header_at + 1 and self.separator == "|" and _is_rule(cells):
                continue
            elif first or not is_blank(cells):
                yield number, cells

    def named_rows(
        self, source: Origin, columns: Columns, rows: Iterable[Cells]
    ) -> Iterator[NamedCells]:
        """Turn each row into a dict, giving blank and repeated column names a unique suffix.

        A repeated name is an error if it is the column of a field, such as the premise.
        """
        if len(self.names) > MAX_COLUMNS:
            raise source.error(None, f"over the limit of {MAX_COLUMNS:,} columns.")
        if not self.header_at and self.names[0] != "1":
            source.tell(f"no header, so the columns are taken as {', '.join(self.names)}.")
        elif not self.header_at:
            first = f"the first {source.unit}"
            source.tell(f"columns are given by number, so {first} is data, not a header.")
        used = {fold_name(name) for name in columns.match(self.names).values()} - {""}
        names: dict[str, None] = {}
        seen: set[str] = set()
        for place, name in enumerate(self.names, 1):
            if fold_name(name) in used & seen:
                raise source.error(self.header_at, f"two columns are named '{name}'. Rename one.")
            seen.add(fold_name(name))
            while not name or name in names:
                name = f"{name or 'column'} ({place})"
            names[name] = None
        return ((number, dict(zip(names, cells, strict=False))) for number, cells in rows)


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(map(_text, cells))


def find_header(columns: Columns, head: Sequence[Cells], separator: str = "") -> Layout | None:
    """The first row that names the required columns."""
    headers, widest_title = [], 0
    for number, cells in head[: MAX_TITLE_ROWS + 1]:
        names = [_text(cell) for cell in cells[: MAX_COLUMNS + 1]]
        width = sum(map(bool, names))
        if columns.is_header(names) and not _holds_numbers_as_data(columns, names):
            # One usual name may be a word of the data, if the rows above are as wide as its own.
            is_below_data = widest_title >= max(width, 2)
            if len(columns.match(names)) > 1 or not is_below_data:
                headers.append(Layout(names, number, separator))
        widest_title = max(widest_title, width)
    return likeliest(columns, headers)


def likeliest(columns: Columns, headers: Sequence[Layout]) -> Layout | None:
    """The first header, unless it names only one field and another names more: it is a title."""
    return min(
        headers,
        key=lambda each: (len(columns.match(each.names)) < 2, each.header_at, -len(each.names)),
        default=None,
    )


def _holds_numbers_as_data(columns: Columns, cells: Sequence[str]) -> bool:
    """Whether the row looks like a header only because a column's number is one of its values."""
    found = columns.match(cells).values()
    numbers = [name for name in found if name.isdecimal() and 0 < int(name[:9]) <= len(cells)]
    others = [cell for cell in cells if cell and not cell.isdecimal() and cell not in found]
    return bool(numbers and others) and (len(numbers) < 2 or any(map(SENTENCE.search, others)))


def find_shape(columns: Columns, head: Sequence[Cells], separator: str = "") -> Layout | None:
    """Infer the columns of a table with no header from its first rows, if that is possible."""
    names = head and columns.without_header([list(map(_text, cells)) for _, cells in head])
    return Layout(list(names), 0, separator) if names else None


def no_layout(source: Origin, columns: Columns, head: Sequence[Cells]) -> UserError:
    """The error for a table that has no header, and whose columns cannot be inferred."""
    if not head:
        return source.error(None, "the file is empty.")
    candidates = [(number, [_text(cell) for cell in cells]) for number, cells in head[:10]]
    number, names = max(
        candidates, key=lambda row: (len(columns.match(row[1])), sum(map(bool, row[1])))
    )
    return source.error(number, columns.no_header_message(names))


def _is_rule(cells: Sequence[str]) -> bool:
    """Whether this is the line under the header of a Markdown table."""
    return not "".join(cells).strip("-: ")


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
