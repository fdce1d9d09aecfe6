"""Pooling in which every feature has its own attention."""

from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, masked_softmax, sentences_and_masks


@serializable
class FeatureAttention(Layer):
    """Pools a sentence with separate attention weights for each feature (Shen et al. 2018).

        Σ_i softmax_i(Dense(elu(Dense(x_i)))) ⊙ x_i

    Call arguments:
        inputs: The tokens, `[batch, length, width]`.
        mask: The sentence's mask, `[batch, length]`. Keras supplies it.

    Returns:
        `[batch, width]`. An empty sentence gives zeros.

    Example:
        >>> tuple(keras_nli.layers.FeatureAttention()(np.random.rand(2, 5, 8)).shape)
        (2, 8)
    """

    def build(self, input_shape: Shape) -> None:
        width = input_shape[-1]
        self.hidden = self.dense("hidden", width, width, "elu")
        # A bias would cancel in the softmax.
        self.score = self.dense("score", width, width, use_bias=False)

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        _, (mask,) = sentences_and_masks(inputs, mask)
        weights = masked_softmax(self.score(self.hidden(inputs)), mask[..., None], axis=1)
        return ops.sum(weights * inputs, axis=1)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], input_shape[-1])
