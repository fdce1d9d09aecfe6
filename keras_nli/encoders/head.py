"""Defines `Head`, the layers of a checkpoint that classify its tower's summary of a pair."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import keras
import numpy as np

from keras_nli.console import notice
from keras_nli.data.labels import fold_label, meaning
from keras_nli.encoders.config import Config
from keras_nli.encoders.weights import Weights
from keras_nli.errors import UserError
from keras_nli.storage import hub

# The finer classes that `not_entailment` stands for.
_NOT_ENTAILMENT = ("neutral", "contradiction")


class Head:
    """A hidden layer and a classifier, either of which a checkpoint may lack.

    The class attributes are BERT's. Another family overrides those that differ.

    Args:
        config: The checkpoint's config.
        weights: Its tensors. Without them, the layers are left unfilled and there are no labels.
        width: The width of the tower's states.
    """

    # Transformers' names for the two dense layers, and the activation of the first.
    pooler: ClassVar[str] = "pooler.dense"
    classifier: ClassVar[str] = "classifier"
    activation: ClassVar[Any] = "tanh"

    def __init__(self, config: Config, weights: Weights | None, width: int) -> None:
        self._config, self._weights, self._width = config, weights, width
        self._source = hub.without_labels(config.source)
        self._given = hub.given_labels(config.source)
        self._told = False
        if self._given is not None:
            names = set(map(meaning, self._given))
            if "" in names or len(names) < len(self._given):
                raise UserError(f"{config.source} must give each class a name of its own.")

    @cached_property
    def labels(self) -> list[str]:
        """The classes, in the head's order. The weights are fetched only if they must settle it."""
        if not self._weights:
            return []
        names = self._config.get("id2label", dict, {})
        count = self._count(len(names), self._weights)
        if self._given is None:
            labels = [fold_label(names.get(str(i), f"label_{i}")) for i in range(count)]
            if len(set(labels)) < count:
                raise self._config.damaged("id2label", "which gives two classes one name")
            return labels
        if len(self._given) != count:
            raise UserError(
                f"{self._config.source} names {len(self._given)} classes, but "
                + (f"its head has {count}." if count else "it has no classification head.")
            )
        return list(map(fold_label, self._given))

    @property
    def is_unnamed(self) -> bool:
        """Whether the classes have only Transformers' placeholder names."""
        return all(re.fullmatch(r"label_\d+", label) for label in self.labels)

    @property
    def how_to_name(self) -> str:
        example = "A,B" if len(self.labels) == 2 else "A,B,C"
        return f"To name the head's classes, in its order: {self._source}{hub.LABELS}{example}"

    def hidden_layer(self) -> keras.Layer:
        """The layer between the tower and the classifier. It is random if the file has none."""
        layer = keras.layers.Dense(self._width, self.activation, name="hidden")
        layer.build((None, self._width))
        if self._weights and f"{self.pooler}.weight" in self._weights:
            self._weights.fill(self.modules_of(layer))
        return layer

    def modules_of(self, hidden: keras.Layer) -> dict[str, keras.Layer]:
        """The parts of a `hidden_layer`, under Transformers' names."""
        return {self.pooler: hidden}

    def start(self, layer: keras.layers.Dense, labels: Sequence[str]) -> None:
        """Start a classifier for those labels from this one, or else say why not.

        The first inputs of `layer` must be the outputs of `hidden_layer`.
        """
        if not self._weights or not self.labels:
            return
        shares = _shares(self.labels, labels)
        if shares is None:
            self._tell(self._why_dropped(labels))
            return
        head = keras.layers.Dense(len(self.labels), kernel_initializer="zeros", dtype="float32")
        head.build((None, self._width))
        self._weights.fill({self.classifier: head})
        their_kernel, their_bias = head.get_weights()

        # The mean of a merged class's logits, plus the logarithm of their number, is the linear
        # function nearest to their log-sum-exp. For a class that is split, the result is exact.
        mixture = shares / shares.sum(0)
        kernel = layer.get_weights()[0]
        kernel[: self._width] = their_kernel @ mixture
        layer.set_weights([kernel, their_bias @ mixture + np.log(shares.sum(0))])
        if len(labels) != len(self.labels):
            self._tell(
                f"The classes {', '.join(labels)} start from the head of {self._source}, "
                f"which has {', '.join(self.labels)}."
            )

    def _count(self, named: int, weights: Weights) -> int:
        architectures = self._config.get("architectures", list, [])
        if architectures and not any("SequenceClassification" in str(x) for x in architectures):
            return 0
        if named == 1:
            return 1
        bias = f"{self.classifier}.bias"
        return math.prod(weights[bias].shape) if bias in weights else 0

    def _why_dropped(self, labels: Sequence[str]) -> str:
        if len(self.labels) == 1:
            return f"The head of {self._source} gives one score, so a new head is trained instead."
        return (
            f"The head of {self._source} has the classes {', '.join(self.labels)}, and the data "
            f"has {', '.join(labels)}, so a new head is trained instead. {self.how_to_name}"
        )

    def _tell(self, message: str) -> None:
        """Give a notice once, though the model may be built several times."""
        if not self._told:
            notice(message)
        self._told = True


def _shares(theirs: Sequence[str], ours: Sequence[str]) -> np.ndarray | None:
    """`[theirs, ours]`: how much of each of the head's classes goes to each of ours.

    It is `None` if one of our classes matches none of the head's.
    """
    theirs, ours = list(map(meaning, theirs)), list(map(meaning, ours))

    def matches(their: str, our: str) -> bool:
        if our in theirs:
            return their == our
        merged = our == "not_entailment" and their in _NOT_ENTAILMENT
        split = their == "not_entailment" and our in _NOT_ENTAILMENT
        return (merged or split) and their not in ours

    links = np.array([[matches(their, our) for our in ours] for their in theirs], np.float32)
    if not ours or not links.any(0).all():
        return None
    return links / np.maximum(links.sum(1, keepdims=True), 1)
