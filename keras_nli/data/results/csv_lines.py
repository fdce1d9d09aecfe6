"""Writes CSV that a spreadsheet opens without running anyone's text as a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", *"＝＋－＠")
# Cells read from a CSV file are all strings, so a negative number may arrive as one.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def csv_line(cells: Iterable[Any]) -> str:
    """One row, with an apostrophe before any text that starts like a formula."""
    csv.writer(line := io.StringIO()).writerow(map(_cell, cells))
    return line.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return value if _NEGATIVE_NUMBER.fullmatch(value) else f"'{value}"
    return value
