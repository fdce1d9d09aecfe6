"""Writes CSV that a spreadsheet opens without running anyone's text as a formula."""

import csv
import json
import re
from collections.abc import Iterable
from typing import IO, Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Cells read from a CSV file are all strings, so a negative number may arrive as one.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


class CsvWriter:
    """Like `csv.writer`, but puts an apostrophe before text that starts like a formula."""

    def __init__(self, stream: IO[str]) -> None:
        self._writer = csv.writer(stream)

    def writerow(self, cells: Iterable[Any]) -> None:
        self._writer.writerow(map(_cell, cells))

    def writerows(self, rows: Iterable[Iterable[Any]]) -> None:
        for cells in rows:
            self.writerow(cells)


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return value if _NEGATIVE_NUMBER.fullmatch(value) else f"'{value}"
    return value
