"""Writes an Excel workbook in which text is always text, never a formula or an error value."""

import datetime
import json
import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from keras_nli.errors import UserError

# Excel's limits. It rounds a number that has more digits, which would spoil an identifier.
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS, MAX_DIGITS = 1_048_576, 16_384, 32_767, 15

# Characters that XML cannot hold, and an underscore that Excel would read as starting an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def check_fits(rows: Iterable[Sequence[Any]]) -> None:
    """Refuse rows that a sheet cannot hold whole. The first row is the header."""
    for number, row in enumerate(rows):
        where = f"Row {number:,}" if number else "The header"
        if number == MAX_ROWS:
            raise _too_large(f"There are over {MAX_ROWS - 1:,} rows")
        if len(row) > MAX_COLUMNS:
            raise _too_large(f"{where} has over {MAX_COLUMNS:,} columns")
        if any(isinstance(x, str) and len(x) > MAX_CHARACTERS for x in map(_stored_value, row)):
            raise _too_large(f"{where} has a cell of over {MAX_CHARACTERS:,} characters")


def write_xlsx(stream: IO[bytes], rows: Iterable[Sequence[Any]], title: str) -> None:
    """Write rows that `check_fits` accepts as one sheet, in constant memory."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    try:
        for row in rows:
            sheet.append([_cell(sheet, value) for value in row])
    finally:
        sheet.close()  # Otherwise openpyxl prints a traceback of its own after an error.
    book.save(stream)


def _too_large(problem: str) -> UserError:
    return UserError(f"{problem}, which is more than Excel can hold. Write CSV or JSON Lines.")


def _cell(sheet: Any, value: Any) -> Any:
    cell = WriteOnlyCell(sheet, _stored_value(value))
    if isinstance(cell.value, str):
        cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error.
    return cell


def _stored_value(value: Any) -> Any:
    """The value itself if Excel has a type that holds it, or else its escaped text."""
    if _has_excel_type(value):
        return value
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))


def _has_excel_type(value: Any) -> bool:
    if isinstance(value, int):
        return abs(value) < 10**MAX_DIGITS
    if isinstance(value, float | Decimal):
        return math.isfinite(value)
    if isinstance(value, datetime.date | datetime.time):
        return getattr(value, "tzinfo", None) is None
    return value is None
