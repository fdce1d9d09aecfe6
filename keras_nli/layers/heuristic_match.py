"""The usual comparison of two vectors."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, check_choice, serializable
from keras_nli.layers.masking import Shape, Tensor

_TERMS = {
    "p": lambda p, h: p,
    "h": lambda p, h: h,
    "p-h": lambda p, h: p - h,
    "h-p": lambda p, h: h - p,
    "|p-h|": lambda p, h: ops.abs(p - h),
    "p*h": lambda p, h: p * h,
}


@serializable
class HeuristicMatch(Layer):
    """Joins two vectors with their difference and product (Mou et al. 2016).

        activation([p; h; p − h; p ⊙ h])

    Args:
        terms: What to join, from `"p"`, `"h"`, `"p-h"`, `"h-p"`, `"|p-h|"` and `"p*h"`. Under a
            ReLU the direction of the difference matters: IEMLRN's is `"h-p"`.
        activation: The activation of the joined terms, by its Keras name. `None` applies none.

    Call arguments:
        inputs: `[p, h]`, of one shape: `[batch, width]` or `[batch, length, width]`.

    Returns:
        `[batch, len(terms) * width]` or `[batch, length, len(terms) * width]`, with the mask of p.

    Example:
        >>> p, h = np.array([[1.0, 2.0]]), np.array([[3.0, 1.0]])
        >>> np.array(keras_nli.layers.HeuristicMatch(["h-p", "p*h"], "relu")([p, h])).tolist()
        [[2.0, 0.0, 3.0, 2.0]]
    """

    def __init__(
        self,
        terms: Sequence[str] = ("p", "h", "p-h", "p*h"),
        activation: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        for term in terms:
            check_choice("terms", term, _TERMS)
        self.terms = tuple(terms)
        self.activation = keras.activations.get(activation)

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        p, h = inputs
        return self.activation(ops.concatenate([_TERMS[term](p, h) for term in self.terms], -1))

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Tensor:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[0][:-1], len(self.terms) * input_shape[0][-1])
