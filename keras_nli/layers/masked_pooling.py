"""From a sentence's tokens to one vector."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers import masking
from keras_nli.layers.base import Layer, check_choice, serializable
from keras_nli.layers.masking import Shape, Tensor

_POOLS = {
    "max": masking.masked_max,
    "mean": masking.masked_mean,
    "sum": masking.weighted_sum,
    "last": masking.masked_last,
}


@serializable
class MaskedPooling(Layer):
    """Pools a sentence's real tokens in one or more ways, and joins the results.

    Args:
        modes: Any of `"max"`, `"mean"`, `"sum"` and `"last"`, in the order in which to join them.

    Call arguments:
        inputs: The tokens, `[batch, length, width]`.
        mask: The sentence's mask, `[batch, length]`. Keras supplies it.

    Returns:
        `[batch, len(modes) * width]`. An empty sentence gives zeros.

    Example:
        >>> tokens, mask = np.array([[[1.0], [3.0], [9.0]]]), np.array([[True, True, False]])
        >>> np.array(keras_nli.layers.MaskedPooling(["max", "mean"])(tokens, mask=mask)).tolist()
        [[3.0, 2.0]]
    """

    def __init__(self, modes: Sequence[str] = ("max", "mean"), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for mode in modes:
            check_choice("modes", mode, _POOLS)
        self.modes = tuple(modes)

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        _, (mask,) = masking.sentences_and_masks(inputs, mask)
        return ops.concatenate([_POOLS[mode](inputs, mask) for mode in self.modes], axis=-1)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], len(self.modes) * input_shape[-1])
