"""Defines `TextTower`, the part of a pretrained checkpoint that turns subwords into states."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import keras
import numpy as np

from keras_nli.encoders.config import Config
from keras_nli.encoders.weights import Collector, Weights
from keras_nli.errors import UserError


class TextTower(ABC):
    """Makes a Keras network that starts from a checkpoint's weights. It knows nothing of a head.

    A family's subclass says which layer it needs, and what its config and its tensors are called.

    Args:
        config: The checkpoint's config, which is checked at once.
        weights: Its tensors. Without them, the network is left unfilled.

    Attributes:
        arguments: The arguments of the family's layer, among them `width` and `blocks`.
        width: The width of the hidden states.
        max_length: The most subwords that the network can read, with the special tokens.
    """

    network: ClassVar[type[keras.Layer]]

    def __init__(self, config: Config, weights: Weights | None) -> None:
        self.config, self._weights = config, weights
        self.arguments = self._read_config()
        self.width: int = self.arguments["width"]

    @property
    def max_length(self) -> int:
        return self.config.size("max_position_embeddings")

    def build(
        self, dropout: float, return_states: bool, blocks: int | None = None, **options: Any
    ) -> Any:
        """The network, or just its first `blocks`, as a `SubwordNetwork` layer."""
        most = self.arguments["blocks"]
        if blocks and blocks > most:
            raise UserError(f"model.blocks is {blocks}, but {self.config.source} has only {most}.")
        layer = self.network(
            **self._cut_to(blocks) if blocks else self.arguments,
            dropout=dropout,
            return_states=return_states,
            initializer="zeros",
            name="transformer",
            **options,
        )
        if self._weights:
            self._fill(layer, self._weights)
        return layer

    def tensors_of(self, layer: Any) -> dict[str, np.ndarray]:
        """The weights of a network that `build` made, under Transformers' names."""
        self._fill(layer, collector := Collector())
        return collector.tensors

    def settings_of(self, layer: Any) -> dict[str, Any]:
        """The keys of the config that differ if that network has fewer blocks."""
        return {"num_hidden_layers": len(layer.blocks)}

    def _cut_to(self, blocks: int) -> dict[str, Any]:
        """The arguments of a network with only that many blocks."""
        return {**self.arguments, "blocks": blocks}

    @abstractmethod
    def _read_config(self) -> dict[str, Any]:
        """Check the config, and return the arguments of the family's layer."""

    @abstractmethod
    def _fill(self, layer: Any, weights: Weights) -> None:
        """Copy the pretrained weights into the family's layer."""
