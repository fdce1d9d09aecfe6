"""From a grid of cells, out of a text file or a sheet, to rows with named columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from keras_nli.data.columns import SENTENCES, Columns, fold_name
from keras_nli.data.formats.source import Row, Source
from keras_nli.data.labels import looks_like_label
from keras_nli.data.limits import MAX_COLUMNS, MAX_TITLE_ROWS
from keras_nli.errors import UserError

Cells = tuple[int, Sequence[Any]]

# Rows that `find_layout` should be shown.
HEAD_ROWS = 4 * MAX_TITLE_ROWS
_SENTENCE = re.compile(r"\S\s+\S+\s+\S|\w[.!?]$|[\u3040-\u9fff]{4}")


@dataclass(frozen=True)
class Layout:
    """The names of the columns, and the number of the header's row, or 0 if there is none."""

    names: list[str]
    header_at: int


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(map(_text, cells))


def find_header(columns: Columns, head: Sequence[Cells]) -> Layout | None:
    """The first row that names both sentences. `head` is the first rows that are not blank."""
    for number, cells in head[: MAX_TITLE_ROWS + 1]:
        names = [_text(cell) for cell in cells[: MAX_COLUMNS + 1]]
        if columns.is_header(names):
            return Layout(names, number)
    return None


def find_shape(columns: Columns, head: Sequence[Cells]) -> Layout | None:
    """The columns of a table with no header: by the user's numbers, or beyond doubt by shape."""
    rows = [[_text(cell) for cell in cells] for _, cells in head]
    if not rows:
        return None
    width = max(index for row in rows for index, cell in enumerate(row, 1) if cell)
    numbers = [str(number) for number in range(1, width + 1)]
    if columns.is_header(numbers):
        return Layout(numbers, 0)
    if columns.given or width > 3 or any(len(row) < 2 for row in rows):
        return None
    grid = list(zip(*([*row, ""][:width] for row in rows), strict=True))
    labels = [all(map(looks_like_label, column)) and any(column) for column in grid]
    texts = [column for column, is_label in zip(grid, labels, strict=True) if not is_label]
    if len(texts) != 2 or not all(map(_holds_sentences, texts)):
        return None
    # The first row must show that it is not a header, and with no label must show it twice.
    if sum(bool(_SENTENCE.search(column[0])) for column in texts) + sum(labels) < 2:
        return None
    sentences = iter(SENTENCES)
    return Layout(["label" if is_label else next(sentences) for is_label in labels], 0)


def no_layout(source: Source, head: Sequence[Cells]) -> UserError:
    """The error for a table in which neither a header nor a plain shape was found."""
    if not head:
        return source.error(None, "the file is empty.")
    candidates = [(number, [_text(cell) for cell in cells]) for number, cells in head[:10]]
    number, names = max(
        candidates, key=lambda row: (len(source.columns.match(row[1])), sum(map(bool, row[1])))
    )
    found = source.columns.match(names)
    field = next((field for field in source.columns.required if field not in found), "premise")
    complaint = source.columns.complaint(field, names)
    return source.error(number, f"{complaint} In a file with no header, NAME is a number from 1.")


def named_rows(source: Source, layout: Layout, grid: Iterable[Cells]) -> Iterator[Row]:
    """The rows below the header. `grid` is the whole table."""
    names = _distinct(source, layout)
    found = source.columns.match(names)
    needed = 1 + max(names.index(found[field]) for field in SENTENCES if field in found)
    # GLUE leaves out the votes that a row lacks, and still ends it with the gold label.
    votes_at = names.index("label1") if "label1" in names and names[-1] == "gold_label" else None
    if not layout.header_at and not source.columns.given:
        source.tell(f"no header, so the columns are taken as {', '.join(names)}.")
    for number, cells in grid:
        if number == layout.header_at or is_blank(cells):
            continue
        if number < layout.header_at:
            source.tell(f"skipped what is above the header in {source.unit} {layout.header_at}.")
            continue
        if _text(cells[0]) == layout.names[0] and list(map(_text, cells)) == layout.names:
            source.tell("skipped repeats of the header.")
            continue
        if len(cells) != len(names):
            if len(cells) < needed or not is_blank(cells[len(names) :]):
                raise source.error(number, _wrong_width(len(cells), len(names)))
            gap = [""] * (len(names) - len(cells))
            if votes_at is not None and votes_at < len(cells):
                cells = [*cells[:-1], *gap, cells[-1]]
            else:
                cells = [*cells, *gap]
        yield number, dict(zip(names, cells, strict=False))


def _wrong_width(cells: int, columns: int) -> str:
    advice = (
        "Put quotes around text that holds the separator."
        if cells > columns
        else "Remove the row if it is a note, or put quotes around text that holds a line break."
    )
    return f"expected {columns} cells, but found {cells}. {advice}"


def _distinct(source: Source, layout: Layout) -> list[str]:
    """A different name for every column. Two columns for one field are an error."""
    if len(layout.names) > MAX_COLUMNS:
        raise source.error(layout.header_at or None, f"over the limit of {MAX_COLUMNS:,} columns.")
    used = {fold_name(name) for name in source.columns.match(layout.names).values()} - {""}
    names: dict[str, None] = {}
    seen: set[str] = set()
    for number, name in enumerate(layout.names, 1):
        if fold_name(name) in used & seen:
            raise source.error(layout.header_at, f"two columns are named '{name}'. Rename one.")
        seen.add(fold_name(name))
        while not name or name in names:
            name = f"{name or 'column'} ({number})"
        names[name] = None
    return list(names)


def _holds_sentences(column: Sequence[str]) -> bool:
    return 2 * sum(" " in cell or bool(_SENTENCE.search(cell)) for cell in column) > len(column)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
