"""The tokens and attention weights of one pair, for plotting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.text.trees import brackets
from keras_nli.text.vocabulary import END, RESERVED, START


@dataclass(frozen=True)
class Reading:
    """Each sentence's words, and the model's inputs and outputs without their batch axis."""

    words: dict[str, list[str]]
    inputs: dict[str, np.ndarray]
    outputs: dict[str, np.ndarray]
    photo: Path | None
    pieces: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def trees(self) -> dict[str, np.ndarray]:
        return {name.split("_")[0]: x for name, x in self.inputs.items() if name.endswith("_tree")}

    @cached_property
    def tokens(self) -> dict[str, list[str]]:
        """The name of each attended position: a word, special token, subword or phrase."""
        names = self.words | self.pieces
        for side, words in self.words.items():
            if f"{side}_marked_words" in self.inputs:
                names[side] = [RESERVED[START], *words, RESERVED[END]]
            elif side in self.trees:
                names[side] = [_phrase(words[a : b + 1]) for a, b in brackets(self.trees[side])]
        return names


@dataclass(frozen=True)
class Sample:
    """A validation pair for TensorBoard, with the run's labels and the model's outputs for it."""

    pair: Pair
    labels: Sequence[str]
    reading: Reading

    @property
    def probabilities(self) -> dict[str, float]:
        return dict(zip(self.labels, self.reading.outputs["probabilities"].tolist(), strict=True))


def _phrase(words: list[str]) -> str:
    if len(words) == 1:
        return words[0]
    return f"({' '.join(words if len(words) <= 3 else [words[0], '…', words[-1]])})"
