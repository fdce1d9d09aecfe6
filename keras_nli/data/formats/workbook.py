"""Reads Excel workbooks (.xlsx)."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from keras_nli.data.columns import Columns
from keras_nli.data.formats import header
from keras_nli.data.formats.header import Cells, Layout, is_blank
from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.formats.origin import NamedCells, head_of
from keras_nli.errors import UserError
from keras_nli.limits import MAX_WORKBOOK_BYTES


def workbook_rows(source: InputFile, columns: Columns) -> Iterator[NamedCells]:
    source.unit = "row"
    with source.open() as file:
        try:
            with closing(_load(source, file)) as book:
                sheet, layout = _sheet_to_read(source, columns, book.worksheets)
                width = len(layout.names)
                # Unlike a CSV's cells, a sheet's cannot shift, so any beside the table are ignored.
                grid = ((at, [*cells, *[None] * width][:width]) for at, cells in _cells(sheet))
                yield from layout.named_rows(source, columns, layout.body(source, grid))
        except UserError:
            raise
        except Exception as error:  # openpyxl lets through whatever its parsers raise.
            raise source.error(None, f"the workbook is truncated or damaged ({error}).") from None


def _load(source: InputFile, file: IO[bytes]) -> Any:
    with zipfile.ZipFile(file) as archive:
        if "[Content_Types].xml" not in archive.namelist():
            raise source.error(None, "this is a zip archive, not an .xlsx file. Unpack it first.")
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            problem = f"the workbook unpacks to over the limit of {MAX_WORKBOOK_BYTES:,} bytes."
            raise source.error(None, problem)
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(file, read_only=True, data_only=True)


def _sheet_to_read(source: InputFile, columns: Columns, sheets: list[Any]) -> tuple[Any, Layout]:
    heads = [head_of(row for row in _cells(sheet) if not is_blank(row[1])) for sheet in sheets]
    for find in (header.find_header, header.find_shape):
        found = [
            (sheet, layout)
            for sheet, head in zip(sheets, heads, strict=True)
            if (layout := find(columns, head))
        ]
        shown = [each for each in found if each[0].sheet_state == "visible"] or found
        if len(shown) > 1:
            titles = ", ".join(f"'{sheet.title}'" for sheet, _ in shown)
            raise source.error(
                None, f"the sheets {titles} could all be meant. Save each as a file."
            )
        if shown:
            if sum(map(bool, heads)) > 1:
                source.tell(f"reading only the sheet '{shown[0][0].title}'.")
            return shown[0]
    raise header.no_layout(source, columns, max(heads, key=len))


def _cells(sheet: Any) -> Iterator[Cells]:
    # Some programs record a wrong size, at which openpyxl would stop.
    sheet.reset_dimensions()
    return enumerate((list(map(_value, row)) for row in sheet.iter_rows(values_only=True)), 1)


def _value(cell: Any) -> Any:
    """Excel writes a control character as an escape, such as `_x000D_` for a carriage return."""
    return re.sub("\r\n?", "\n", unescape(cell)) if isinstance(cell, str) else cell
