"""Reads JSON and JSON Lines.

Lines and arrays are streamed, but an object that holds a whole table is read into memory. Streaming
parsers such as ijson give no line numbers, and refuse the NaN that Python writes for a missing
value. So the standard decoder is given one value at a time.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from keras_nli.data.columns import Columns
from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.formats.nesting import flattened, tables_in
from keras_nli.data.formats.origin import NamedCells, Table
from keras_nli.errors import UserError
from keras_nli.limits import MAX_JSON_CHARACTERS, MAX_ROW_CHARACTERS

# Not strict: a raw tab inside a string can only mean a tab.
_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"\S|\Z")


def json_lines(source: InputFile, columns: Columns) -> Iterator[NamedCells]:
    for number, line in enumerate(source.lines(), 1):
        if line := line.strip():
            try:
                value, end = _DECODER.raw_decode(line)
            except (ValueError, RecursionError) as error:
                raise _invalid(source, number, error) from None
            if end < len(line):
                raise source.error(number, "invalid JSON: there is more text after the object.")
            yield _row(source, columns, number, value)


def json_values(source: InputFile, columns: Columns) -> Iterator[NamedCells]:
    """An array of rows, or rows one after another over several lines, as `jq` prints them."""
    return (_row(source, columns, *each) for each in _values(source, MAX_ROW_CHARACTERS))


def json_object(source: InputFile, columns: Columns) -> Table:
    """A file that starts with an object, which is either a row or a whole table."""
    try:
        first = list(islice(_values(source, MAX_ROW_CHARACTERS), 2))
    except UserError:
        first = list(islice(_values(source, MAX_JSON_CHARACTERS), 2))
    tables = tables_in(first[0][1], columns) if len(first) == 1 else {}
    if not tables:
        return partial(json_values, source, columns)
    if len(tables) > 1:
        raise source.error(None, f"{', '.join(tables)} each hold a table. Save each as a file.")
    [items] = tables.values()
    source.unit = "item"
    return lambda: (_row(source, columns, *each) for each in enumerate(items, 1))


def _values(source: InputFile, limit: int) -> Iterator[tuple[int, Any]]:
    """Yield the items of an array, or consecutive top-level values, each with its line number.

    A value longer than `limit` characters is an error.
    """
    blocks, text, at, line = source.blocks(), "", 0, 1

    def next_mark(start: int) -> str:
        """Skip to the next non-space character and return it, buffering a whole value after it."""
        nonlocal text, at, line
        while True:
            end = next(_NOT_SPACE.finditer(text, start)).start()
            line, at = line + text.count("\n", at, end), end
            if len(text) - at > limit or not (more := _read(blocks, limit)):
                return text[at : at + 1]
            text, at, start = text[at:] + more, 0, 0

    is_array = next_mark(0) == "["
    mark = next_mark(at + is_array)
    while mark != ("]" if is_array else ""):
        try:
            value, end = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            end = len(text) if "Unterminated" in str(error) else getattr(error, "pos", at)
            if end - at <= limit:
                line += text.count("\n", at, getattr(error, "pos", at))
                raise _invalid(source, line, error) from None
        if end - at > limit:
            raise source.error(line, f"this object is over the limit of {limit:,} characters.")
        yield line, value
        if (mark := next_mark(end)) == "," and is_array:
            mark = next_mark(at + 1)
        elif mark != "]" and is_array:
            found = repr(mark) if mark else "the end of the file"
            raise source.error(line, f"invalid JSON: expected ',' or ']', found {found}.")
    if is_array and next_mark(at + 1):
        raise source.error(line, "there is more text after the JSON array.")


def _read(blocks: Iterator[str], size: int) -> str:
    taken = []
    for block in blocks:
        taken.append(block)
        if (size := size - len(block)) < 0:
            break
    return "".join(taken)


def _row(source: InputFile, columns: Columns, number: int, value: Any) -> NamedCells:
    if not isinstance(value, dict):
        example = "{" + ", ".join(f'"{field}": ...' for field in columns.required) + "}"
        raise source.error(number, f"expected a JSON object, such as {example}.")
    return number, flattened(value, columns)


def _invalid(source: InputFile, number: int, error: Exception) -> UserError:
    reason = getattr(error, "msg", "it is nested too deeply, or a number is too long")
    return source.error(number, f"invalid JSON: {re.sub('( starting)? at$', '', reason)}.")
