"""Several small networks, and a gate that chooses among them."""

from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class OperatorMixture(Layer):
    """A gated mixture of small networks, applied to each token (Paria et al. 2016).

        Σ_k softmax_k(Dense(x)) · relu(Dense′_k(relu(Dense_k(x))))

    Args:
        operators: The number of networks.
        units: The width of each network's two layers.

    Call arguments:
        inputs: The tokens, `[batch, length, width]`.

    Returns:
        `[batch, length, units]`, with the input's mask.

    Example:
        >>> mixture = keras_nli.layers.OperatorMixture(operators=3, units=4)
        >>> tuple(mixture(np.random.rand(2, 5, 8)).shape)
        (2, 5, 4)
    """

    def __init__(self, operators: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.operators, self.units = operators, units

    def build(self, input_shape: Shape) -> None:
        k, n = self.operators, self.units
        self.gate = self.dense("gate", input_shape[-1], k, "softmax")
        self.first = self.dense("first", input_shape[-1], k * n, "relu")
        he = keras.initializers.RandomNormal(stddev=(2 / n) ** 0.5)
        self.kernel = self.add_weight((k, n, n), he, name="kernel")
        self.bias = self.add_weight((k, n), "zeros", name="bias")

    def call(self, inputs: Tensor) -> Tensor:
        hidden = ops.reshape(
            self.first(inputs), (*ops.shape(inputs)[:2], self.operators, self.units)
        )
        outputs = ops.relu(ops.einsum("blki,kij->blkj", hidden, self.kernel) + self.bias)
        return ops.sum(self.gate(inputs)[..., None] * outputs, axis=2)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:2], self.units)
