"""Converts a cell's value to text, whatever type its file format gave it."""

import re
from typing import Any

from keras_nli.data.labels import FORMULA_ERRORS

_SURROGATE = re.compile("[\ud800-\udfff]")


class CellError(ValueError):
    """A cell that cannot be used. The reader adds the file and the line."""


def cell_text(value: Any, column: str) -> str:
    """The text without spaces around it. A missing value or a formula's error is blank."""
    if type(value) is not str:
        if isinstance(value, dict) and "path" in value:  # Hugging Face's Image feature
            value = value["path"]
        if value is None or value != value:
            return ""
        if isinstance(value, list | dict | bytes):
            raise CellError(f"'{column}' must be text, not {str(value)[:60]}.")
        value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = value.strip()
    if not text.isascii() and _SURROGATE.search(text):
        raise CellError(f"'{column}' holds half of a Unicode character.")
    return "" if text[:1] == "#" and text in FORMULA_ERRORS else text
