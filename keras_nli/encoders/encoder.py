"""What every family of pretrained encoders offers to the rest of the package."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import keras

from keras_nli.encoders.config import Config
from keras_nli.encoders.head import Head
from keras_nli.encoders.weights import Weights
from keras_nli.errors import UserError
from keras_nli.storage import hub


class Encoder(ABC):
    """Makes Keras layers that start from a pretrained encoder's weights.

    Creating one reads and checks only the config, so a refusal comes before any large download.
    A family's subclass says which layer it needs, and what its config and its tensors are called.

    Args:
        config: The encoder's config.
        shape_only: Leave the layers unfilled, to inspect a model's inputs and outputs without
            downloading the weights.

    Attributes:
        source: The encoder as the user named it.
        arguments: The arguments of the family's layer, among them `width` and `blocks`.
        width: The width of the hidden states.
        max_length: The most subwords that a pair may have, with its special tokens.
    """

    network: ClassVar[type[keras.Layer]]
    # Transformers' names: what precedes the encoder's tensors, and the head's two dense layers.
    prefix: ClassVar[str]
    pooler: ClassVar[str]
    classifier: ClassVar[str] = "classifier"

    def __init__(self, config: Config, shape_only: bool = False) -> None:
        self.source, self.config, self.shape_only = config.source, config, shape_only
        self.arguments = self._read_config()
        self.width: int = self.arguments["width"]
        self.weights = Weights(self.source, self.prefix)
        self.head = Head(config, self.weights, self.classifier)

    @property
    def max_length(self) -> int:
        return self.config.size("max_position_embeddings")

    @property
    def labels(self) -> list[str]:
        """The classes of the head, in its own order. There are none if it has no head."""
        return [] if self.shape_only else self.head.labels

    @cached_property
    def commit(self) -> str | None:
        """The Hub commit that the files come from. A folder has none."""
        return hub.commit(self.source)

    def transformer(self, dropout: float, return_states: bool, blocks: int | None = None) -> Any:
        """The encoder's network, or just its first `blocks`, as a `SubwordNetwork` layer."""
        most = self.arguments["blocks"]
        if blocks and blocks > most:
            raise UserError(f"model.blocks is {blocks}, but {self.source} has only {most}.")
        layer = self.network(
            **self._cut_to(blocks) if blocks else self.arguments,
            dropout=dropout,
            return_states=return_states,
            initializer="zeros",
            name="transformer",
        )
        if not self.shape_only:
            self._fill(layer)
        return layer

    def hidden_layer(self) -> keras.Layer:
        """The layer between the network and the classifier. It is random if the file has none."""
        layer = keras.layers.Dense(self.width, self._pooler_activation(), name="hidden")
        layer.build((None, self.width))
        if self._has(self.pooler):
            self.weights.fill({self.pooler: layer})
        return layer

    def start_classes(self, layer: keras.layers.Dense, labels: Sequence[str]) -> None:
        """Start a classifier for those labels from the head, or else say why not.

        The classifier's first inputs must be the outputs of `hidden_layer`.
        """
        if not self.shape_only:
            self.head.start(layer, labels, self.width)

    def _has(self, module: str) -> bool:
        return not self.shape_only and f"{module}.weight" in self.weights

    def _cut_to(self, blocks: int) -> dict[str, Any]:
        """The arguments of a network with only that many blocks."""
        return {**self.arguments, "blocks": blocks}

    def _pooler_activation(self) -> Any:
        return "tanh"

    @abstractmethod
    def _read_config(self) -> dict[str, Any]:
        """Check the config, and return the arguments of the family's layer."""

    @abstractmethod
    def _fill(self, layer: Any) -> None:
        """Copy the pretrained weights into the family's layer."""
