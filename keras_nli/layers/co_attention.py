"""Attention from words to the regions of a photo."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class CoAttention(Layer):
    """Gives each token a summary of the regions that suit it (Zhang et al. 2018, Eq. 3).

        α_ij = tanh(x_iᵀ W c_j)          co_i = Σ_j softmax_j(α_ij) c_j

    Call arguments:
        inputs: `[tokens, regions]`: x, `[batch, length, width]`, and c,
            `[batch, regions, channels]`. Every region is read.

    Returns:
        co, `[batch, length, channels]`, which keeps the tokens' mask, and the weights,
        `[batch, length, regions]`.

    Example:
        >>> tokens, regions = np.random.rand(2, 5, 8), np.random.rand(2, 49, 16)
        >>> context, weights = keras_nli.layers.CoAttention()([tokens, regions])
        >>> tuple(context.shape), tuple(weights.shape)
        ((2, 5, 16), (2, 5, 49))
    """

    def build(self, input_shape: Shape) -> None:
        tokens, regions = input_shape
        self.bilinear = self.dense("bilinear", tokens[-1], regions[-1], use_bias=False)

    def call(self, inputs: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        tokens, regions = inputs
        # A sentence has far fewer tokens than a photo has regions, so W is applied to the tokens.
        scores = ops.einsum("bic,bjc->bij", self.bilinear(tokens), regions)
        weights = ops.softmax(ops.tanh(scores))
        return ops.matmul(weights, regions), weights

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return (previous_mask[0], None) if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        (batch, length, _), (_, regions, channels) = input_shape
        return (batch, length, channels), (batch, length, regions)
