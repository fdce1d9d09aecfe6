"""Defines `Pair`, the record that every reader yields and every command consumes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Pair:
    """A premise and a hypothesis, with whatever else their file said about them.

    Attributes:
        premise: The text that is taken as true. It is empty where a photo is the premise.
        hypothesis: The statement to judge against the premise.
        label: The name of the gold class, or None.
        id: The file's own identifier, or else the pair's position in it.
        image: The photo's file name, relative to the folder of photos.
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
    image: str | None = None
    premise_parse: str | None = None
    hypothesis_parse: str | None = None
    premise_binary_parse: str | None = None
    hypothesis_binary_parse: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)
