"""Defines `Pair`, the record that every reader yields and every command consumes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

# A photo as a model takes it: a file, or the bytes of one.
Photo = Path | bytes
# A photo as a user may give it.
PhotoInput = str | Path | bytes | Image.Image


@dataclass(frozen=True, slots=True)
class Pair:
    """A premise and a hypothesis, with whatever else their file said about them.

    Attributes:
        premise: The text that is taken as true. It is empty where a photo is the premise.
        hypothesis: The statement to judge against the premise.
        label: The name of the gold class, or None.
        id: The file's own identifier, or else the pair's position in it.
        image: The photo. A string is a file's name within the folder of photos, and a `Path` is
            the file itself, wherever it is. It may also be a file's bytes, or a Pillow image.
        premise_parse: The premise's Penn Treebank parse, with part-of-speech tags.
        hypothesis_parse: The same for the hypothesis.
        premise_binary_parse: The premise's unlabelled binary parse, such as `( ( A dog ) runs )`.
        hypothesis_binary_parse: The same for the hypothesis.
        extra: The file's other columns, by name.
    """

    premise: str
    hypothesis: str
    label: str | None = None
    id: str = ""
    image: PhotoInput | None = field(default=None, hash=False)
    premise_parse: str | None = None
    hypothesis_parse: str | None = None
    premise_binary_parse: str | None = None
    hypothesis_binary_parse: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)
