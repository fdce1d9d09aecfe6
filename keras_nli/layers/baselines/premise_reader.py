"""The base of the layers that read a hypothesis while they attend to its premise."""

from collections.abc import Sequence
from typing import Any

from keras_nli.layers.base import Layer
from keras_nli.layers.masking import Shape, Tensor, sentences_and_masks


class PremiseReader(Layer):
    """A recurrent layer over the hypothesis, with additive attention to the premise at each word.

    It handles the masks and the shapes, and holds the attention's keys and scoring layer.
    Subclasses implement `read`.
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape: Shape) -> None:
        self.keys = self.dense("keys", input_shape[0][-1], self.units, use_bias=False)
        self.score = self.dense("score", self.units, 1, use_bias=False)

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> tuple[Tensor, Tensor]:
        sentences, masks = sentences_and_masks(inputs, mask)
        states, weights = self.read(*sentences, *masks)
        return states, weights

    def read(
        self, premise: Tensor, hypothesis: Tensor, premise_mask: Tensor, hypothesis_mask: Tensor
    ) -> Sequence[Tensor]:
        """The states, `[batch, hypothesis, units]`, and weights, `[batch, hypothesis, premise]`."""
        raise NotImplementedError

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return (previous_mask[1] if previous_mask else None), None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        (batch, premise, _), (_, hypothesis, _) = input_shape
        return (batch, hypothesis, self.units), (batch, hypothesis, premise)
