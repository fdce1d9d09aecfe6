"""Self-attention that an outside vector can guide."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import (
    Shape,
    Tensor,
    masked_softmax,
    sentences_and_masks,
    weighted_sum,
)


@serializable
class AttentivePooling(Layer):
    """Sums a sentence's tokens with learned weights (Zhang et al. 2018, Eq. 5).

        β_i = wᵀ activation(W x_i + U guide + b)          Σ_i softmax_i(β_i) x_i

    Args:
        units: The width of the scoring layer.
        activation: The scoring layer's activation, by its Keras name.

    Call arguments:
        inputs: `[tokens, guide]`, or `[tokens]` alone. The tokens are `[batch, length, width]`, and
            the guide is `[batch, any width]`.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.

    Returns:
        The weighted sum, `[batch, width]`, and the weights, `[batch, length]`. Padding has a weight
        of zero.

    Example:
        >>> tokens, guide = np.random.rand(2, 5, 8), np.random.rand(2, 3)
        >>> vector, weights = keras_nli.layers.AttentivePooling(4)([tokens, guide])
        >>> tuple(vector.shape), tuple(weights.shape)
        ((2, 8), (2, 5))
    """

    def __init__(self, units: int, activation: str = "sigmoid", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.activation = units, keras.activations.get(activation)

    def build(self, input_shape: Shape) -> None:
        tokens, *guide = input_shape
        self.from_token = self.dense("from_token", tokens[-1], self.units)
        if guide:
            self.from_guide = self.dense("from_guide", guide[0][-1], self.units, use_bias=False)
        self.score = self.dense("score", self.units, 1, use_bias=False)

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> tuple[Tensor, Tensor]:
        tokens, *guide = inputs
        _, (mask,) = sentences_and_masks(tokens, mask[0] if mask else None)
        hidden = self.from_token(tokens)
        if guide:
            hidden += self.from_guide(guide[0])[:, None]
        weights = masked_softmax(ops.squeeze(self.score(self.activation(hidden)), -1), mask)
        return weighted_sum(tokens, weights), weights

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, length, width = input_shape[0]
        return (batch, width), (batch, length)
