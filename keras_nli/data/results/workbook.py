"""Writes an Excel workbook in which text is always text, never a formula or a link."""

import datetime
import itertools
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import IO, Any

from keras_nli import storage
from keras_nli.errors import UserError

# Excel's limits. It rounds a number that has more digits, which would spoil an identifier.
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS, MAX_DIGITS = 1_048_576, 16_384, 32_767, 15
_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
}


def check_fits(number: int, cells: Sequence[Any]) -> None:
    """Refuse a row that a sheet cannot hold whole. Row 0 is the header."""
    where = f"Row {number:,}" if number else "The header"
    texts = (value for value in map(_stored_value, cells) if isinstance(value, str))
    if number >= MAX_ROWS:
        problem = f"There are over {MAX_ROWS - 1:,} rows"
    elif len(cells) > MAX_COLUMNS:
        problem = f"{where} has over {MAX_COLUMNS:,} columns"
    elif any(len(text.encode("utf-16-le")) > 2 * MAX_CHARACTERS for text in texts):
        problem = f"{where} has a cell of over {MAX_CHARACTERS:,} characters"
    else:
        return
    raise UserError(f"{problem}, which is more than Excel can hold. Write CSV or JSON Lines.")


@contextmanager
def open_workbook(stream: IO[bytes]) -> Iterator[Callable[[Sequence[Any]], None]]:
    """Yield a function that adds a row to the only sheet. The same rows give the same bytes."""
    import xlsxwriter  # It would slow every command's start.

    with storage.scratch_folder() as scratch:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(stream, options)
        book.set_properties({"created": datetime.datetime(1980, 1, 1)})
        styles = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        sheet, numbers = book.add_worksheet("predictions"), itertools.count()
        sheet.freeze_panes(1, 0)

        def write_row(cells: Sequence[Any]) -> None:
            check_fits(number := next(numbers), cells)
            for column, value in enumerate(map(_stored_value, cells)):
                write = sheet.write_string if value and isinstance(value, str) else sheet.write
                style = next((styles[kind] for kind in styles if isinstance(value, kind)), None)
                write(number, column, value, style)

        try:
            yield write_row
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None  # The OSError, such as a full disk.


def _stored_value(value: Any) -> Any:
    """The value itself if Excel has a type that holds it, or else its text."""
    if _has_excel_type(value):
        return value
    if isinstance(value, list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return str(value).encode(errors="backslashreplace").decode()


def _has_excel_type(value: Any) -> bool:
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= MAX_DIGITS and math.isfinite(value)
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, datetime.date | datetime.time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return value is None
