"""m-RNN's recurrent step."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class AdditiveCell(Layer):
    """A cell for `keras.layers.RNN` that adds its input to its state (Mao et al. 2014).

        r_t = relu(U r_{t−1} + w_t)

    Args:
        units: The width of the state, and so of the input.

    Call arguments:
        inputs: One step's input w, `[batch, units]`. `keras.layers.RNN` handles the mask.
        states: A list that holds the previous state, `[batch, units]`.

    Returns:
        The new state r, `[batch, units]`, as the output and again in a list of states.

    Example:
        >>> rnn = keras.layers.RNN(keras_nli.layers.AdditiveCell(8))
        >>> tuple(rnn(np.random.rand(2, 5, 8)).shape)
        (2, 8)
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.state_size = self.output_size = units

    def build(self, input_shape: Shape) -> None:
        shape = (self.state_size, self.state_size)
        self.kernel = self.add_weight(shape, keras.initializers.Identity(0.9), name="kernel")

    def call(self, inputs: Tensor, states: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        state = ops.relu(ops.matmul(states[0], self.kernel) + inputs)
        return state, [state]
