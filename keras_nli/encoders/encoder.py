"""Defines `Encoder`, an opened checkpoint, and `Family`, which supplies its parts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from keras_nli.encoders.config import Config
from keras_nli.encoders.head import Head
from keras_nli.encoders.sentence_files import SentenceFiles
from keras_nli.encoders.text_tower import TextTower
from keras_nli.encoders.weights import Weights


@dataclass(frozen=True)
class Family:
    """The parts of one `model_type`.

    Attributes:
        prefix: What precedes the names of the tower's tensors, in a checkpoint that has a head.
        text: The class of its text tower.
        head: The class of its head.
    """

    prefix: str
    text: type[TextTower]
    head: type[Head]


class Encoder:
    """A pretrained checkpoint, as a tower and a head that can be built apart.

    Creating one reads and checks only the config, so a refusal comes before any large download.

    Attributes:
        source: The checkpoint as the user named it.
        family, config: What it was opened with.
        text: Its text tower.
        head: Its classification head, which has no `labels` if the checkpoint lacks one.
        max_length: The tower's.
    """

    def __init__(self, family: Family, config: Config, weights: Weights | None) -> None:
        self.family, self.config, self.source = family, config, config.source
        self.text = family.text(config, weights)
        self.head = family.head(config, weights, self.text.width)
        self.max_length = self.text.max_length

    def transformer(self, dropout: float, return_states: bool, blocks: int | None = None) -> Any:
        """The text tower, or just its first `blocks`, as a `SubwordNetwork` layer."""
        return self.text.build(dropout, return_states, blocks)

    @cached_property
    def sentence_files(self) -> SentenceFiles:
        """Its settings as an encoder of single texts."""
        return SentenceFiles.read(self.source)

    def without_weights(self) -> "Encoder":
        """A twin that leaves its layers unfilled, and never downloads the weights."""
        return Encoder(self.family, self.config, None)
