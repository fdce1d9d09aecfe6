"""Draws the samples of the sets of texts. A set is a JSON Lines file of `text` and `label`."""

import gzip
import json
import random
from pathlib import Path
from typing import NamedTuple

OUT_OF_SCOPE = "out of scope"
# The hypothesis for each set, which was written before any was scored.
TEMPLATES = {
    "ag_news": "This article is about {}.",
    "banking77": "This customer asks about {}.",
    "bbc_news": "This article is about {}.",
    "clinc150": "This request is about {}.",
    "emotion": "This text expresses {}.",
    "goemotions": "This text expresses {}.",
    "snips": "The user wants to {}.",
}


class Labelled(NamedTuple):
    text: str
    label: str


def read(folder: Path, name: str) -> list[Labelled]:
    """The set's rows that have one class."""
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    listed = (
        (x["text"], x["label"] if isinstance(x["label"], list) else [x["label"]]) for x in rows
    )
    return [Labelled(text, own[0].replace("_", " ")) for text, own in listed if len(own) == 1]


def classes_of(rows: list[Labelled]) -> list[str]:
    return sorted({row.label for row in rows} - {OUT_OF_SCOPE})


def in_scope(rows: list[Labelled]) -> list[Labelled]:
    return [row for row in rows if row.label != OUT_OF_SCOPE]


def sample(rows: list[Labelled], count: int, seed: int = 0) -> list[Labelled]:
    return random.Random(seed).sample(rows, min(count, len(rows)))


def few_of_each(rows: list[Labelled], count: int, seed: int) -> list[Labelled]:
    by_class = ([row for row in rows if row.label == name] for name in classes_of(rows))
    return [row for own in by_class for row in sample(own, count, seed)]
