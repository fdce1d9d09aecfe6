"""A gated mixture of each token and its context."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class FuseGate(Layer):
    """Mixes each token with its context through two gates (Zhang et al. 2018, Eq. 4).

        u = [x; context]      z = tanh(W_z u + b_z)      r = σ(W_r u + b_r)      f = σ(W_f u + b_f)
        r ⊙ x + f ⊙ z

    Call arguments:
        inputs: `[x, context]`, or `[x]` alone. x is `[batch, length, width]`, and the context is
            `[batch, length, any width]`.

    Returns:
        A tensor with the shape and the mask of x.

    Example:
        >>> tokens, context = np.random.rand(2, 5, 8), np.random.rand(2, 5, 16)
        >>> tuple(keras_nli.layers.FuseGate()([tokens, context]).shape)
        (2, 5, 8)
    """

    def build(self, input_shape: Shape) -> None:
        joined, width = sum(shape[-1] for shape in input_shape), input_shape[0][-1]
        self.candidate = self.dense("candidate", joined, width, "tanh")
        self.keep = self.dense("keep", joined, width, "sigmoid")
        self.take = self.dense("take", joined, width, "sigmoid")

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        u = ops.concatenate(inputs, axis=-1)
        return self.keep(u) * inputs[0] + self.take(u) * self.candidate(u)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Tensor:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0]
