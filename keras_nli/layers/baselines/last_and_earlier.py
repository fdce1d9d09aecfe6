"""Separates a sequence's last state from the rest."""

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, masked_last, sentences_and_masks


@serializable
class LastAndEarlier(Layer):
    """Splits a sequence into its earlier states and its last one.

    The result is what `NodeAttention` takes, to let the last state attend to the others.

    Call arguments:
        inputs: The states, `[batch, length, width]`.
        mask: The sentence's mask, `[batch, length]`. Keras supplies it.

    Returns:
        A list of two: the same states with the last real one masked too, and that state alone,
        `[batch, 1, width]`.

    Example:
        >>> states, mask = np.array([[[1.0], [3.0], [9.0]]]), np.array([[True, True, False]])
        >>> earlier, last = keras_nli.layers.LastAndEarlier()(states, mask=mask)
        >>> np.array(last).tolist()
        [[[3.0]]]
    """

    def call(self, inputs: Tensor, mask: Tensor = None) -> list[Tensor]:
        _, (mask,) = sentences_and_masks(inputs, mask)
        # Keras attaches a mask to its tensor, so a different mask needs a copy of the input.
        return [inputs + 0, masked_last(inputs, mask)[:, None]]

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> list[Tensor]:
        _, (mask,) = sentences_and_masks(inputs, previous_mask)
        position = ops.cumsum(ops.cast(mask, "int32"), axis=1)
        return [mask & (position < position[:, -1:]), None]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return [input_shape, (input_shape[0], 1, input_shape[2])]
