"""Reads captions of photos."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_nli.console import notice
from keras_nli.data.columns import Columns, fold_name
from keras_nli.data.corpora import resolve
from keras_nli.data.formats.detection import read_rows
from keras_nli.data.formats.source import Row, Source
from keras_nli.data.formats.text import lines, pieces

_IMAGE = "image imagefile imagename imagepath filename photo picture img imageid captionid"
_TEXT = "caption captions comment sentence sentences text raw description"
_TOKEN_LINE = re.compile(r"([^\t]+)#\d+\t(.*)")


@dataclass(frozen=True, slots=True)
class Caption:
    """A sentence about a photo. `image` is the photo's file name, relative to their folder."""

    image: str
    text: str


class _CaptionColumns(Columns):
    def match(self, header: Any) -> dict[str, str]:
        folded = {fold_name(name): name for name in header}
        found = {}
        for field, usual in (("image", _IMAGE), ("hypothesis", _TEXT)):
            if names := [folded[key] for key in usual.split() if key in folded]:
                found[field] = names[0]
        return found


def read_captions(source: str | Path, encoding: str | None = None) -> list[Caption]:
    """Every caption in a table of image and caption, Flickr's token file, or COCO's JSON."""
    file = Source(resolve(source), _CaptionColumns())
    captions, blank = [], 0
    for number, row in _rows(file):
        found = file.columns.match(row)
        if len(found) < 2:
            raise file.error(number, f"expected an image and a caption, but found {list(row)}.")
        image, texts = str(row[found["image"]] or "").strip(), row[found["hypothesis"]]
        for text in texts if isinstance(texts, list) else [texts]:
            text = str((text.get("raw") if isinstance(text, dict) else text) or "").strip()
            if image and text:
                captions.append(Caption(image, text))
            else:
                blank += 1
    if blank:
        notice(f"{file.path}: skipped blank captions ({blank:,}).")
    if not captions:
        raise file.error(None, "the file holds no captions.")
    return captions


def _rows(file: Source) -> Iterator[Row]:
    first = next(pieces(file), "")
    if _TOKEN_LINE.match(first):
        for number, line in enumerate(lines(file), 1):
            if match := _TOKEN_LINE.match(line):
                yield number, {"image": match[1], "caption": match[2]}
        return
    try:
        document = json.loads("".join(pieces(file))) if first.startswith("{") else {}
    except ValueError:
        document = {}
    if "annotations" in document and "images" in document:
        names = {image["id"]: image["file_name"] for image in document["images"]}
        for number, each in enumerate(document["annotations"], 1):
            yield number, {"image": names.get(each["image_id"]), "caption": each["caption"]}
    elif "images" in document:
        yield from enumerate(document["images"], 1)
    else:
        yield from read_rows(file)
