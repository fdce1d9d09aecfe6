"""The tokens and attention weights of one pair, for plotting."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from keras_nli.data.pair import Pair, Photo

# The level of the outputs that come from a backbone's own text tower, which are for plain words.
BY_WORD = "backbone"


@dataclass(frozen=True)
class Tree:
    """A sentence's binary tree.

    Attributes:
        nodes: `[nodes, 4]`, as `text.trees` describes them.
        spans: The first and the last word under each node.
    """

    nodes: np.ndarray
    spans: list[tuple[int, int]]


@dataclass(frozen=True)
class Inspection:
    """What one model read of one pair, and everything that it output.

    Attributes:
        words: Each sentence's words.
        tokens: For each sentence, the name of each position that the model attends to: a word, a
            special token, a subword or a phrase.
        outputs: The model's outputs by name, without their batch axis.
        photo: The photo that the model saw, if any.
        trees: Each sentence's tree, if the model reads trees.
    """

    words: dict[str, list[str]]
    tokens: dict[str, list[str]]
    outputs: dict[str, np.ndarray]
    photo: Photo | None = None
    trees: dict[str, Tree] = field(default_factory=dict)


@dataclass(frozen=True)
class Sample:
    """A validation pair for TensorBoard, with the run's labels and the model's outputs for it."""

    pair: Pair
    labels: Sequence[str]
    inspection: Inspection

    @property
    def probabilities(self) -> dict[str, float]:
        row = self.inspection.outputs["probabilities"].tolist()
        return dict(zip(self.labels, row, strict=True))
