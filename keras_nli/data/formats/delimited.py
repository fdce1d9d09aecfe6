"""Reads CSV and TSV files, separated by tabs, commas, semicolons or vertical bars."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from keras_nli.data.alignment import Aligner
from keras_nli.data.cells import CellError
from keras_nli.data.columns import Columns
from keras_nli.data.conventions import quotes_are_text
from keras_nli.data.formats import header
from keras_nli.data.formats.header import HEAD_ROWS, Cells, Layout, is_blank
from keras_nli.data.formats.source import TOO_LONG, Source, Table
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ROW_CHARACTERS

_SEPARATORS = "\t,;|"
_CELL = r'(?:"(?:[^"]++|"")*+"|[^"\t\n]*+)'
_WELL_QUOTED_TSV = re.compile(rf"{_CELL}(?:\t{_CELL})*+\n?")


def delimited_table(source: Source, columns: Columns) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    separator, layout = _dialect(source, columns)
    grid = _grid(source, separator, layout)
    head = islice(header.body(source, layout, grid(), "line"), HEAD_ROWS)
    align = Aligner(columns, layout.names, [cells for _, cells in head])

    def aligned() -> Iterator[Cells]:
        for number, cells in header.body(source, layout, grid(), "line"):
            try:
                yield number, align(cells)
            except CellError as error:
                raise source.error(number, str(error)) from None

    return Table(lambda: header.named_rows(source, columns, layout, aligned(), "line"))


def _dialect(source: Source, columns: Columns) -> tuple[str, Layout]:
    """Detect the separator and the columns, from a header or else from what the first rows hold."""
    start: list[tuple[int, str]] = []
    size = 0
    for number, line in enumerate(source.lines(), 1):
        if line.strip(f'{_SEPARATORS}" \n'):
            start.append((number, line))
            size += len(line)
        if len(start) == HEAD_ROWS or size > MAX_ROW_CHARACTERS:
            break
    heads = {separator: _line_by_line(start, separator) for separator in _SEPARATORS}
    headers = [
        (separator, layout)
        for separator, head in heads.items()
        if (layout := header.find_header(columns, head))
    ]
    if headers:
        return min(headers, key=lambda found: found[1].header_at)
    # Sentences often contain commas but rarely tabs, so a tab on every line is the separator.
    tabbed = all("\t" in line for _, line in start)
    for separator in "\t" if tabbed else _SEPARATORS:
        rows = _first_rows(source, separator, heads[separator])
        if layout := header.find_shape(columns, rows):
            return separator, layout
    likeliest = max(_SEPARATORS, key=lambda mark: sum(mark in line for _, line in start))
    raise header.no_layout(source, columns, heads[likeliest], "line")


def _line_by_line(start: list[tuple[int, str]], separator: str) -> list[Cells]:
    rows = (
        (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in start
    )
    return [(number, cells) for number, cells in rows if not is_blank(cells)]


def _first_rows(source: Source, separator: str, by_line: list[Cells]) -> list[Cells]:
    """The first rows, with cells that span lines joined, where the quotes allow that."""
    grid = _grid(source, separator, Layout([""] * 2, 0))()
    try:
        return list(islice((row for row in grid if not is_blank(row[1])), len(by_line)))
    except UserError:
        return by_line


def _is_quoted_tsv(source: Source, layout: Layout) -> bool:
    """Whether a TSV file's quotes wrap cells, as a spreadsheet's do, or are text, as in SNLI.

    They wrap cells only if the whole file obeys CSV's quoting rules, and reading it that way would
    not merge complete rows into one.
    """
    quoted = False
    held: list[str] = []
    quotes = size = 0
    for line in islice(source.lines(), max(layout.header_at - 1, 0), None):
        if not held and '"' not in line:
            continue
        held.append(line)
        quotes += line.count('"')
        size += len(line)
        if size > MAX_ROW_CHARACTERS:
            return False
        if quotes % 2 == 0:
            whole_rows = (row.count("\t") >= len(layout.names) - 1 for row in held if row.strip())
            if not _WELL_QUOTED_TSV.fullmatch("".join(held)) or (held[1:] and all(whole_rows)):
                return False
            quoted, held, size = True, [], 0
    return quoted and not held


def _grid(source: Source, separator: str, layout: Layout) -> Callable[[], Iterator[Cells]]:
    if quotes_are_text(layout.names) or (separator == "\t" and not _is_quoted_tsv(source, layout)):
        return lambda: enumerate((line.rstrip("\n").split(separator) for line in source.lines()), 1)
    return partial(_parse, source, separator, layout.header_at)


def _parse(source: Source, separator: str, header_at: int) -> Iterator[Cells]:
    number, size = 1, 0

    def bounded() -> Iterator[str]:
        nonlocal size
        for at, line in enumerate(source.lines(), 1):
            size += len(line)
            if size > MAX_ROW_CHARACTERS:
                raise source.error(number, f"{TOO_LONG} Is a quote left open?")
            # A title above the header is not CSV, and may hold a stray quote.
            yield line if at >= header_at else line.replace('"', "")

    spaced = separator != "\t"
    reader = csv.reader(bounded(), delimiter=separator, skipinitialspace=spaced, strict=True)
    try:
        for cells in reader:
            yield number, cells
            number, size = reader.line_num + 1, 0
    except csv.Error:
        raise source.error(
            number,
            "a cell opens with a quote but does not end with one. "
            'Wrap the whole cell in quotes, and write each quote inside it as "".',
        ) from None
