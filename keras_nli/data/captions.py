"""Reads captions of photos."""

import ast
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_nli.data.cells import CellError, cell_text
from keras_nli.data.columns import Columns, fold_name
from keras_nli.data.conventions import PHOTO_NAME, photo_name
from keras_nli.data.formats.detection import open_table
from keras_nli.data.formats.source import Source

_NUMBERED = re.compile(r"(caption|sentence)\d+")
_WRITTEN_LIST = re.compile(r"""\[\s*["'].*["']\s*\]""", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Caption:
    """A sentence about a photo. `image` is the photo's file name, relative to their folder."""

    image: str
    text: str


class _CaptionColumns(Columns):
    texts = ("caption",)
    usual_names = {
        "image": "filename image imagefile imagename imagepath photo picture img frame file "
        "filepath path imageid captionid",
        "caption": "caption captions comment raw sentence sentences text description "
        "caption0 caption1",
    }

    def __init__(self) -> None:
        super().__init__()
        self.required = ("image", "caption")

    def is_header(self, cells: Iterable[str]) -> bool:
        return self.match(cells).keys() >= set(self.required)

    def without_header(self, rows: Sequence[Sequence[str]]) -> list[str] | None:
        """Recognise rows of a photo's name and then a caption, as in Flickr's token file."""
        is_plain = len(rows[0]) > 1 and PHOTO_NAME.fullmatch(rows[0][0]) and not any(rows[0][2:])
        return list(self.required) if is_plain else None

    def no_header_message(self, cells: Sequence[str]) -> str:
        names = ", ".join(repr(name[:40]) for name in cells[:30])
        return f"expected the columns 'image' and 'caption', but found {names}."


def read_captions(
    source: str | Path, encoding: str | None = None, legacy_encoding: str | None = None
) -> list[Caption]:
    """Every caption in a table of image and caption, Flickr's token file, or COCO's JSON.

    A row may hold a list of captions. Blank ones are skipped, with a notice.
    `legacy_encoding`, unlike `encoding`, is used only if the file is not in Unicode.
    """
    file, columns = Source(source, encoding, legacy_encoding), _CaptionColumns()
    table = open_table(file, columns)
    captions: list[Caption] = []
    blank = 0
    for number, row in table.rows():
        found = columns.match(row)
        # A JSON row may omit a blank cell, but the first row must have both columns.
        if not columns.is_header(row) and not (captions or blank):
            raise file.error(number, columns.no_header_message(list(row)), table.unit)
        try:
            name = cell_text(row.get(found.get("image", "")), "image")
            texts = [cell_text(text, "caption") for text in _cells(row, found.get("caption", ""))]
        except CellError as error:
            raise file.error(number, str(error), table.unit) from None
        photo = name and photo_name(name, found["image"])
        usable = [Caption(photo, text) for text in texts if photo and text]
        captions += usable
        blank += len(texts) - len(usable)
    if blank:
        file.tell(f"skipped captions that are blank or name no photo: {blank:,}.")
    if not captions:
        raise file.error(None, "the file holds no captions.")
    return captions


def _cells(row: dict[str, Any], column: str) -> list[Any]:
    """A row's captions: one, a list of them, or one in each of several numbered columns."""
    if _NUMBERED.fullmatch(fold_name(column)):
        return [cell for name, cell in row.items() if _NUMBERED.fullmatch(fold_name(name))]
    cell = row.get(column)
    if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell.strip()):
        with suppress(SyntaxError, ValueError, MemoryError, RecursionError, TypeError):
            cell = ast.literal_eval(cell.strip())  # A list that pandas wrote into a CSV cell.
    cells = cell if isinstance(cell, list) else [cell]
    # Karpathy's splits keep each caption's text under "raw".
    return [each.get("raw", each) if isinstance(each, dict) else each for each in cells]
