"""Attention between the tokens of two sentences."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, masked_softmax, sentences_and_masks


@serializable
class SoftAlignment(Layer):
    """Describes each token of one sentence by the tokens of the other (Parikh et al. 2016).

        e_ij = a_i · b_j      ã_i = Σ_j softmax_j(e_ij) b_j      b̃_j = Σ_i softmax_i(e_ij) a_i

    Call arguments:
        inputs: `[a, b]`: two sentences, `[batch, a, width]` and `[batch, b, width]`. With
            `[a, b, a_keys, b_keys]`, the scores e come from the keys instead, which have one width
            of their own.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.

    Returns:
        `[ã, b̃]`, with the lengths and masks of a and b; and the weights, `[batch, a, b]` and
        `[batch, b, a]`. All are zero for padding.

    Example:
        >>> a, b = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> (a_aligned, b_aligned), (a_to_b, b_to_a) = keras_nli.layers.SoftAlignment()([a, b])
        >>> tuple(a_aligned.shape), tuple(a_to_b.shape)
        ((2, 7, 8), (2, 7, 5))
    """

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> tuple[list[Tensor], list[Tensor]]:
        (a, b, *keys), (a_mask, b_mask, *_) = sentences_and_masks(inputs, mask)
        a_keys, b_keys = keys or (a, b)
        return align(a, b, ops.einsum("bid,bjd->bij", a_keys, b_keys), a_mask, b_mask)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return (list(previous_mask[:2]), [None, None]) if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        (batch, a, a_width), (_, b, b_width) = input_shape[:2]
        return [(batch, a, b_width), (batch, b, a_width)], [(batch, a, b), (batch, b, a)]


def align(
    a: Tensor, b: Tensor, scores: Tensor, a_mask: Tensor, b_mask: Tensor
) -> tuple[list[Tensor], list[Tensor]]:
    """`[ã, b̃]` and both directions' weights, from `[batch, a, b]` scores."""
    visible = ops.logical_and(a_mask[:, :, None], b_mask[:, None, :])
    a_weights = masked_softmax(scores, visible)
    b_weights = masked_softmax(ops.swapaxes(scores, 1, 2), ops.swapaxes(visible, 1, 2))
    return [ops.matmul(a_weights, b), ops.matmul(b_weights, a)], [a_weights, b_weights]
