"""Reads captions of photos."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_nli.data.cells import CellError, cell_photo_name, cell_structure, cell_text
from keras_nli.data.columns import Columns, Field
from keras_nli.data.conventions import PHOTO_NAME
from keras_nli.data.labels import fold_name
from keras_nli.data.rows import Row, RowReader
from keras_nli.data.source import Source

_NUMBERED = re.compile(r"(caption|sentence)\d+")


@dataclass(frozen=True, slots=True)
class Caption:
    """A sentence about a photo. `image` is the photo's file name, relative to their folder."""

    image: str
    text: str


_FIELDS = [
    Field(
        "image",
        "filename image image_file image_name image_path photo picture img frame file file_path "
        "path image_id caption_id",
        required=True,
        read=cell_photo_name,
    ),
    Field(
        "caption",
        "caption captions comment raw sentence sentences text description caption0 caption1",
        required=True,
        read=cell_structure,
    ),
]


class _CaptionColumns(Columns):
    def candidates(self, field: str, header: Iterable[str]) -> list[str]:
        """Further columns hold further captions, or the same ones in another form."""
        return super().candidates(field, header)[:1]

    def without_header(self, rows: Sequence[Sequence[str]]) -> list[str] | None:
        """Recognise rows of a photo's name and then a caption, as in Flickr's token file."""
        is_plain = len(rows[0]) > 1 and PHOTO_NAME.fullmatch(rows[0][0]) and not any(rows[0][2:])
        return list(self.required) if is_plain else None

    def no_header_message(self, cells: Sequence[str]) -> str:
        names = ", ".join(repr(name[:40]) for name in cells[:30])
        return f"expected the columns 'image' and 'caption', but found {names}."

    def no_column_message(self, field: str, header: Iterable[str]) -> str:
        return self.no_header_message(list(header))


def read_captions(
    source: str | Path,
    encoding: str | None = None,
    legacy_encoding: str | None = None,
    key: str = "",
) -> list[Caption]:
    """Every caption in a table of image and caption, Flickr's token file, or COCO's JSON.

    A row may hold a list of captions. Blank ones are skipped, with a notice.
    `legacy_encoding`, unlike `encoding`, is used only if the file is not in Unicode. `key` is
    as for a `Source`.
    """
    given = Source(
        source, encoding=encoding, key=key, defaults=Source(None, encoding=legacy_encoding)
    )
    rows = RowReader(given, _FIELDS, _CaptionColumns)
    captions: list[Caption] = []
    blank = 0
    for row in rows:
        try:
            texts = [cell_text(text, "caption") for text in _cells(row)]
        except CellError as error:
            raise rows.error(row, str(error)) from None
        usable = [Caption(row["image"], text) for text in texts if row["image"] and text]
        captions += usable
        blank += len(texts) - len(usable)
    if blank:
        rows.tell(f"skipped captions that are blank or name no photo: {blank:,}.")
    if not captions:
        raise rows.error(None, "the file holds no captions.")
    return captions


def _cells(row: Row) -> list[Any]:
    """A row's captions: one, a list of them, or one in each of several numbered columns."""
    if _NUMBERED.fullmatch(fold_name(row.found.get("caption", ""))):
        return [cell for name, cell in row.cells.items() if _NUMBERED.fullmatch(fold_name(name))]
    cells = row["caption"] if isinstance(row["caption"], list) else [row["caption"]]
    # Karpathy's splits keep each caption's text under "raw".
    return [each.get("raw", each) if isinstance(each, dict) else each for each in cells]
