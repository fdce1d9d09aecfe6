"""CENN's combination of several views of a pair."""

from collections.abc import Sequence

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class ContextGate(Layer):
    """Compares a pair in each of several contexts, and sums the comparisons (Zhang et al. 2017).

        x′_k = [α_k [x_k; y_k]; (1 − α_k)(x_k − y_k)]        Σ_k σ(w_kᵀ x′_k + b_k) x′_k

    Each α is the sigmoid of a learned number.

    Call arguments:
        inputs: A list with `[x_k, y_k]` for each context: the premise's vector and the
            hypothesis's. All are `[batch, width]`.

    Returns:
        `[batch, 3 * width]`.

    Example:
        >>> bags = [np.random.rand(2, 8), np.random.rand(2, 8)]
        >>> states = [np.random.rand(2, 8), np.random.rand(2, 8)]
        >>> tuple(keras_nli.layers.ContextGate()([bags, states]).shape)
        (2, 24)
    """

    def build(self, input_shape: Shape) -> None:
        width = 3 * input_shape[0][0][-1]
        self.balance = self.add_weight((len(input_shape),), "zeros", name="balance")
        self.gates = [self.dense(f"gate_{k}", width, 1, "sigmoid") for k in range(len(input_shape))]

    def call(self, inputs: Sequence[Sequence[Tensor]]) -> Tensor:
        total = 0
        alphas = ops.unstack(ops.sigmoid(self.balance))
        for (x, y), gate, alpha in zip(inputs, self.gates, alphas, strict=True):
            compared = ops.concatenate([alpha * x, alpha * y, (1 - alpha) * (x - y)], axis=-1)
            total += gate(compared) * compared
        return total

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, width = input_shape[0][0]
        return (batch, 3 * width)
