"""Finds the header in a grid of cells from a text file or a sheet, and names each row's cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from keras_nli.data.columns import Columns, fold_name
from keras_nli.data.formats.source import Row, Source
from keras_nli.errors import UserError
from keras_nli.limits import MAX_COLUMNS, MAX_TITLE_ROWS

Cells = tuple[int, Sequence[Any]]

# How many rows that are not blank make up the `head` of a table.
HEAD_ROWS = 4 * MAX_TITLE_ROWS


@dataclass(frozen=True)
class Layout:
    """The names of the columns, and the number of the header's row, or 0 if there is none."""

    names: list[str]
    header_at: int


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(map(_text, cells))


def find_header(columns: Columns, head: Sequence[Cells]) -> Layout | None:
    """The first row that names the required columns."""
    for number, cells in head[: MAX_TITLE_ROWS + 1]:
        names = [_text(cell) for cell in cells[: MAX_COLUMNS + 1]]
        if columns.is_header(names):
            return Layout(names, number)
    return None


def find_shape(columns: Columns, head: Sequence[Cells]) -> Layout | None:
    """Infer the columns of a table with no header from its first rows, if that is possible."""
    names = head and columns.without_header([list(map(_text, cells)) for _, cells in head])
    return Layout(list(names), 0) if names else None


def no_layout(source: Source, columns: Columns, head: Sequence[Cells], unit: str) -> UserError:
    """The error for a table that has no header, and whose columns cannot be inferred."""
    if not head:
        return source.error(None, "the file is empty.")
    candidates = [(number, [_text(cell) for cell in cells]) for number, cells in head[:10]]
    number, names = max(
        candidates, key=lambda row: (len(columns.match(row[1])), sum(map(bool, row[1])))
    )
    return source.error(number, columns.no_header_message(names), unit)


def body(source: Source, layout: Layout, grid: Iterable[Cells], unit: str) -> Iterator[Cells]:
    """The rows of the grid that are not blank, a title or the header."""
    for number, cells in grid:
        first = _text(cells[0]) if cells else ""
        if number == layout.header_at or (not first and is_blank(cells)):
            continue
        if number < layout.header_at:
            source.tell(f"skipped what is above the header in {unit} {layout.header_at}.")
        elif first == layout.names[0] and list(map(_text, cells)) == layout.names:
            source.tell("skipped repeats of the header.")
        else:
            yield number, cells


def named_rows(
    source: Source, columns: Columns, layout: Layout, rows: Iterable[Cells], unit: str
) -> Iterator[Row]:
    """Turn each row into a dict, giving blank and repeated column names a unique suffix.

    A repeated name is an error if it is the column of a field, such as the premise.
    """
    if len(layout.names) > MAX_COLUMNS:
        raise source.error(None, f"over the limit of {MAX_COLUMNS:,} columns.")
    if not layout.header_at and layout.names[0] != "1":
        source.tell(f"no header, so the columns are taken as {', '.join(layout.names)}.")
    used = {fold_name(name) for name in columns.match(layout.names).values()} - {""}
    names: dict[str, None] = {}
    seen: set[str] = set()
    for place, name in enumerate(layout.names, 1):
        if fold_name(name) in used & seen:
            problem = f"two columns are named '{name}'. Rename one."
            raise source.error(layout.header_at, problem, unit)
        seen.add(fold_name(name))
        while not name or name in names:
            name = f"{name or 'column'} ({place})"
        names[name] = None
    return ((number, dict(zip(names, cells, strict=False))) for number, cells in rows)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
