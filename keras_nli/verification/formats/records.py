"""Reads JSON and CSV into blocks: each record is a row, and what it holds is listed under it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

from keras_nli.errors import UserError
from keras_nli.inference.pausing import pausing
from keras_nli.verification.formats.blocks import Block, row_blocks

_WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_MAX_VALUE_CHARACTERS, _MAX_KEY_CHARACTERS = 120, 80


def table_blocks(text: str) -> Iterator[Block]:
    """The rows of CSV or TSV, whose first line is its header."""
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        header, *rows = filter(None, csv.reader(io.StringIO(text), delimiter=delimiter))
    except csv.Error as error:
        raise UserError(f"this table cannot be read ({error}).") from None
    for row in rows:
        yield from row_blocks(zip(chain(header, repeat("")), row, strict=False))


def json_text_blocks(text: str) -> list[Block] | None:
    """The blocks of JSON or JSON Lines, or None if the text is neither."""
    text = text.strip()
    if text[:1] + text[-1:] in ("{}", "[]"):
        for parts in ([text], filter(str.strip, text.split("\n"))):
            with suppress(ValueError, RecursionError):
                # Numbers stay as they are written, as in a price of 9.90.
                values = [json.loads(part, parse_float=str, parse_int=str) for part in parts]
                return list(_json_blocks(values))
    return None


def _json_blocks(value: Any, name: str = "", depth: int = 0) -> Iterator[Block]:
    if isinstance(value, list) and _in_a_cell(value) is None:
        for item in pausing(value):
            yield from _json_blocks(item, name, depth)
    elif isinstance(value, dict):
        members = [(_WORD_BREAK.sub(" ", key[:_MAX_KEY_CHARACTERS]), v) for key, v in value.items()]
        cells = [(key, _in_a_cell(member)) for key, member in members]
        row = [(key, text) for key, text in cells if text is not None]
        yield from row_blocks([("", name), *row], depth)
        for (key, member), (_, text) in zip(members, cells, strict=True):
            if text is None:
                yield from _json_blocks(member, key, depth + 1)
    else:
        text = value if isinstance(value, str) else _in_a_cell(value)
        yield Block("item", f"{name}: {text}" if name else f"{text}", depth + 1)


def _in_a_cell(value: Any) -> str | None:
    """The value in words, or None if it needs blocks of its own."""
    if isinstance(value, dict):
        return None
    if isinstance(value, list):
        if any(isinstance(item, dict | list) for item in value):
            return None
        text = ", ".join(map(_in_words, value)) or "none"
    else:
        text = _in_words(value)
    return text if len(text) <= _MAX_VALUE_CHARACTERS else None


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else str(value)
