"""Reads CSV and TSV files, separated by tabs, commas, semicolons or vertical bars."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from keras_nli.data.cells import CellError
from keras_nli.data.columns import SENTENCE, Columns
from keras_nli.data.conventions import quotes_are_text
from keras_nli.data.formats import header
from keras_nli.data.formats.alignment import Aligner
from keras_nli.data.formats.header import Cells, Layout, is_blank
from keras_nli.data.formats.input_file import TOO_LONG, InputFile
from keras_nli.data.formats.origin import NamedCells, Table, head_of
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ROW_CHARACTERS

Line = tuple[int, str]

_SEPARATORS = "\t,;|"
_CELL = r'(?:"(?:[^"]++|"")*+"|[^"\t\n]*+)'
_WELL_QUOTED_TSV = re.compile(rf"{_CELL}(?:\t{_CELL})*+\n?")
_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_PUNCTUATION = re.compile(r"[,;|] |(?<=\d),(?=\d{3}\b)")


def delimited_table(source: InputFile, columns: Columns) -> Table:
    layout = _layout(source, columns)
    grid = _grid(source, layout)
    head = head_of(layout.body(source, grid()))
    align = Aligner(columns, layout.names, [cells for _, cells in head])

    def aligned() -> Iterator[Cells]:
        for number, cells in layout.body(source, grid()):
            try:
                yield number, align(cells)
            except CellError as error:
                raise source.error(number, str(error)) from None

    return lambda: layout.named_rows(source, columns, aligned())


def plain_lines(source: InputFile, columns: Columns) -> Table | None:
    """A .txt file of one text a line, for a command that needs one field. Others give None."""
    if not source.has_suffix(".txt") or len(columns.required) > 1 or columns.given:
        return None
    [field], start = columns.required, _start(source)
    if layout := _header(columns, start):
        separator, (number, line) = layout.separator, start[0]
        is_prose = f"{separator} " in line or any(map(SENTENCE.search, layout.names))
        is_first = layout.header_at == number and (separator == "\t" or not is_prose)
        if is_first and len(layout.names) == 1:
            source.tell(f"line {number}, '{layout.names[0]}', is taken as the header.")
        if is_first or len(columns.match(layout.names)) > 1:
            return None
    if len(start) > 1 and any(_divides(separator, start) for separator in _SEPARATORS):
        raise source.error(
            None,
            f"this looks like a table, but {columns.no_header_message(_likeliest(start)[0][1])} "
            f"If each whole line is one {field}, put the line '{field}' above them.",
        )

    def rows() -> Iterator[NamedCells]:
        grid = map(_as_cell, enumerate(source.lines(), 1))
        for number, [text] in Layout([field]).body(source, grid):
            yield number, {field: text}

    return rows


def _start(source: InputFile) -> list[Line]:
    """The first lines that are not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines = enumerate(source.lines(), 1)
    return head_of(line for line in lines if line[1].strip(f'{_SEPARATORS}" \n'))


def _divides(separator: str, start: list[Line]) -> bool:
    """Whether the separator is used as a table uses it, and not as prose punctuates."""
    lines = [_PUNCTUATION.sub("", line.strip()) for _, line in start]
    counts = [line.count(separator) for line in lines]
    if separator == "\t":
        return 2 * counts.count(0) < len(lines)
    # Unquoted commas in the texts make the counts differ, but a last column of labels repeats.
    last_cells = {line.rpartition(separator)[2] for line in lines}
    return all(counts) and (len(set(counts)) == 1 or 2 * len(last_cells) <= len(lines))


def _header(columns: Columns, start: list[Line]) -> Layout | None:
    """The header, under whichever separator gives the likeliest."""
    found = []
    for separator in _SEPARATORS:
        if layout := header.find_header(columns, _line_by_line(start, separator), separator):
            # "Content, but a bit slow" starts with a usual name, but is a sentence.
            is_spaced = f"{separator} " in dict(start)[layout.header_at]
            is_prose = is_spaced and any(map(SENTENCE.search, layout.names))
            if len(columns.match(layout.names)) > 1 or not is_prose:
                found.append(layout)
    return header.likeliest(columns, found)


def _layout(source: InputFile, columns: Columns) -> Layout:
    """Detect the separator and the columns, from a header or else from what the first rows hold."""
    start = _start(source)
    if layout := _header(columns, start):
        return layout
    # Sentences often contain commas but rarely tabs, so a tab on every line is the separator.
    tabbed = all("\t" in line for _, line in start)
    uneven = None
    for separator in "\t" if tabbed else _SEPARATORS:
        rows = _first_rows(source, separator, _line_by_line(start, separator))
        layout = header.find_shape(columns, rows, separator)
        if layout and {len(cells) for _, cells in rows} == {len(layout.names)} != {1}:
            return layout
        uneven = uneven or layout
    if not uneven:
        raise header.no_layout(source, columns, _likeliest(start))
    return uneven


def _likeliest(start: list[Line]) -> list[Cells]:
    """The first lines, split at the separator that most of them have."""
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for _, line in start))
    return _line_by_line(start, separator)


def _line_by_line(start: list[Line], separator: str) -> list[Cells]:
    rows = (
        (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in start
    )
    return [(number, cells) for number, cells in rows if not is_blank(cells)]


def _first_rows(source: InputFile, separator: str, by_line: list[Cells]) -> list[Cells]:
    """The first rows, with cells that span lines joined, where the quotes allow that."""
    grid = _grid(source, Layout(["", ""], 0, separator))()
    try:
        return list(islice((row for row in grid if not is_blank(row[1])), len(by_line)))
    except UserError:
        return by_line


def _is_quoted_tsv(source: InputFile, layout: Layout) -> bool:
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


def _grid(source: InputFile, layout: Layout) -> Callable[[], Iterator[Cells]]:
    separator = layout.separator
    if len(layout.names) == 1:
        return partial(_one_column, source)
    if quotes_are_text(layout.names) or (separator == "\t" and not _is_quoted_tsv(source, layout)):
        return lambda: enumerate((line.rstrip("\n").split(separator) for line in source.lines()), 1)
    return partial(_parse, source, separator, layout.header_at)


def _one_column(source: InputFile) -> Iterator[Cells]:
    """The cells of a table of one column, which no separator splits. An empty line has none.

    Quotes wrap a cell, of one line or several, where they obey CSV's rules. Others are text.
    """
    held: list[Line] = []
    size = 0
    for number, line in enumerate(source.lines(), 1):
        if held:
            end, size = _after_quoted(line), size + len(line)
            if end == '"' or (not end and size <= MAX_ROW_CHARACTERS):
                held.append((number, line))
                if end:
                    yield held[0][0], [_unquoted("".join(text for _, text in held))]
                    held = []
                continue
            yield from map(_as_cell, held)
            held = []
        if not line.startswith('"') or (end := _after_quoted(line[1:])) not in ("", '"'):
            yield _as_cell((number, line))
        elif end:
            yield number, [_unquoted(line)]
        else:
            held, size = [(number, line)], len(line)
    yield from map(_as_cell, held)


def _after_quoted(text: str) -> str:
    """What is left of a line inside quotes, from the first quote that is not doubled."""
    return _INSIDE_QUOTES.sub("", text, count=1).rstrip()


def _unquoted(cell: str) -> str:
    return cell.rstrip()[1:-1].replace('""', '"')


def _as_cell(line: Line) -> Cells:
    number, text = line
    return number, [text.rstrip("\n")] if text.strip() else []


def _parse(source: InputFile, separator: str, header_at: int) -> Iterator[Cells]:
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
