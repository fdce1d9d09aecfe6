"""Handles the quirks of particular corpora and tools, so that the general reader need not."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from keras_nli.data.labels import fold_name, is_class_word, looks_like_label

PHOTO_NAME = re.compile(r"(.+\.(?:jpe?g|png|webp|gif|bmp)(?:\.\d)?)(?:#\w+)?", re.IGNORECASE)

_CAPTION_ID = re.compile(r"(.+\.\w{3,4}(?:\.\d)?)#\w+")
_FLICKR30K_HEADER = ["image_name", "comment_number", "comment"]
_SCITAIL_FOLDERS = {"snli_format", "tsv_format", "dgem_format", "predictor_format"}


def photo_name(value: str, column: str) -> str | None:
    """The file that a cell names. SNLI and Flickr number their captions, as in `123.jpg#2`."""
    if fold_name(column) == "captionid":
        # SNLI's vg ids are Visual Genome captions, which have no Flickr30k photo.
        return None if value.startswith("vg") else value.partition("#")[0] or None
    if value.isdecimal() and fold_name(column) == "flickr30kid":
        return f"{value}.jpg"
    caption = _CAPTION_ID.fullmatch(value) if "#" in value[-12:] else None
    return caption[1] if caption else value


def is_scitail(path: Path, labels: Collection[str]) -> bool:
    """Whether a file is SciTail's, in which `neutral` stands for `not_entailment`."""
    in_its_folder = path.parent.name in _SCITAIL_FOLDERS and "scitail" in str(path).lower()
    return "entails" in labels or "scitail" in path.name.lower() or in_its_folder


def quotes_are_text(header: list[str]) -> bool:
    """Flickr30k's results.csv never quotes a cell, and some captions start with a quote."""
    return header == _FLICKR30K_HEADER


def mended(header: list[str], cells: Sequence[str]) -> Sequence[str]:
    """Repair a row whose width differs from the header's, if it is a known GLUE or Flickr quirk."""
    if "label1" in header and header[-1] == "gold_label":
        # GLUE gives each row as many votes as it has, and ends it with the gold label.
        start = header.index("label1")
        votes = list(cells[start:])
        while len(votes) > len(header) - start and not votes[-1].strip():
            votes.pop()
        if votes and (len(cells) < len(header) or all(map(looks_like_label, votes))):
            padded = [*cells[:start], *votes[:-1], *[""] * len(header)]
            return [*padded[: len(header) - 1], votes[-1]]
    if header == _FLICKR30K_HEADER and len(cells) == 2:
        # One row of results.csv lacks the bar after the caption's number.
        return [cells[0], *cells[1].split(maxsplit=1)]
    return cells


def label_studio_label(task: dict[str, Any]) -> dict[str, Any]:
    """A `gold_label` column with a Label Studio task's most chosen label, or None for a tie."""
    if not isinstance(task.get("annotations"), list):
        return {}
    votes: Counter[tuple[str, ...]] = Counter()
    for annotation in _objects(task["annotations"]):
        answers = _objects([result.get("value") for result in _objects(annotation.get("result"))])
        choices = [
            str(choice)
            for answer in answers
            if isinstance(answer.get("choices"), list)
            for choice in answer["choices"]
        ]
        if choices and not annotation.get("was_cancelled"):
            # The form may ask other questions too.
            votes[tuple(filter(is_class_word, choices)) or tuple(choices)] += 1
    winners = [choice for choice, count in votes.items() if count == max(votes.values())]
    return {"gold_label": list(winners[0]) if len(winners) == 1 else None}


def caption_rows(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of COCO's captions, or of an object from each photo's name to its captions."""
    if all(map(PHOTO_NAME.fullmatch, document)):
        return [{"image": photo, "caption": captions} for photo, captions in document.items()]
    photos = {
        str(each.get("id")): each.get("file_name") for each in _objects(document.get("images"))
    }
    return [
        {"image": photos.get(str(annotation.get("image_id"))), "caption": annotation["caption"]}
        for annotation in _objects(document.get("annotations"))
        if photos and "caption" in annotation
    ]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
