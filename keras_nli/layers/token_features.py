"""The concatenation of a token's features."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class TokenFeatures(Layer):
    """Concatenates features of the same tokens, and keeps the mask of the first.

    Call arguments:
        inputs: A list of features. Each is `[batch, length, width]`, or `[batch, length]` for a
            flag, and may be of any numeric type.

    Returns:
        `[batch, length, total width]`, with the mask of the first feature.

    Example:
        >>> words, exact_match = np.random.rand(1, 3, 8), np.array([[0, 1, 0]])
        >>> tuple(keras_nli.layers.TokenFeatures()([words, exact_match]).shape)
        (1, 3, 9)
    """

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        columns = [x if len(x.shape) == 3 else x[..., None] for x in inputs]
        return ops.concatenate([ops.cast(x, self.compute_dtype) for x in columns], axis=-1)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Tensor:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[0][:2], sum(s[2] if len(s) == 3 else 1 for s in input_shape))
