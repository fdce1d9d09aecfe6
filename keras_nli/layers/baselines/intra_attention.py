"""A sentence's attention to itself."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, masked_softmax, offsets, sentences_and_masks


@serializable
class IntraAttention(Layer):
    """Joins each token with a summary of its own sentence (Parikh et al. 2016).

        [x_i; Σ_j softmax_j(k_i · k_j + bias(|i − j|)) x_j]

    Args:
        max_distance: The greatest distance with a bias of its own. All greater ones share one.

    Call arguments:
        inputs: `[tokens, keys]`: x, `[batch, length, width]`, and k, `[batch, length, any width]`.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.

    Returns:
        `[batch, length, 2 * width]`, with the tokens' mask.

    Example:
        >>> tokens, keys = np.random.rand(2, 5, 8), np.random.rand(2, 5, 4)
        >>> tuple(keras_nli.layers.IntraAttention()([tokens, keys]).shape)
        (2, 5, 16)
    """

    def __init__(self, max_distance: int = 10, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_distance = max_distance

    def build(self, input_shape: Shape) -> None:
        self.bias = self.add_weight((self.max_distance + 2,), "zeros", name="bias")

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> Tensor:
        (x, keys), (mask, _) = sentences_and_masks(inputs, mask)
        distance = ops.minimum(ops.abs(offsets(mask)), self.max_distance + 1)
        bias = ops.sum(ops.one_hot(distance, self.max_distance + 2, dtype=x.dtype) * self.bias, -1)
        weights = masked_softmax(ops.einsum("bid,bjd->bij", keys, keys) + bias, mask[:, None, :])
        return ops.concatenate([x, ops.matmul(weights, x)], axis=-1)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Tensor:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[0][:2], 2 * input_shape[0][2])
