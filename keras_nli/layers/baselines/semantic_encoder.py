"""An LSTM that reads and rewrites a memory of its sentence."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import (
    Shape,
    Tensor,
    masked_last,
    masked_softmax,
    sentences_and_masks,
    weighted_sum,
)
from keras_nli.layers.recurrent_steps import lstm_step, scan_tokens, zeros_for


@serializable
class SemanticEncoder(Layer):
    """The composing and writing half of the Neural Semantic Encoder (Munkhdalai and Yu 2016a).

        z = softmax(M o_t)        h_t = LSTM(Dense([o_t; zᵀM]))        M_j ← (1 − z_j) M_j + z_j h_t

    Args:
        dropout: The dropout rate before the writing LSTM. A sentence keeps one dropout mask for all
            its words.

    Call arguments:
        inputs: `[memory, keys]`, both `[batch, length, width]`: the word vectors, which are the
            initial M, and the reading LSTM's states o.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.
        training: Whether to apply dropout.

    Returns:
        The last h, `[batch, width]`.

    Example:
        >>> words = np.random.rand(2, 5, 8)
        >>> keys = keras_nli.layers.RecurrentEncoder(8)(words)
        >>> tuple(keras_nli.layers.SemanticEncoder()([words, keys]).shape)
        (2, 8)
    """

    def __init__(self, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.drop = keras.layers.Dropout(dropout, dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        self.units = n = input_shape[0][-1]
        self.from_key = self.dense("from_key", n, 2 * n)
        self.from_memory = self.dense("from_memory", n, 2 * n, use_bias=False)
        self.write = self.dense("write", 3 * n, 4 * n)

    def call(self, inputs: Sequence[Tensor], mask: Any = None, training: bool = False) -> Tensor:
        (words, keys), (mask, _) = sentences_and_masks(inputs, mask)
        dropout_mask = self.drop(zeros_for(words, 2 * self.units) + 1, training=training)

        def step(o: Tensor, from_key: Tensor, h: Tensor, c: Tensor, memory: Tensor) -> list[Tensor]:
            z = masked_softmax(ops.squeeze(ops.matmul(memory, o[..., None]), -1), mask)
            composed = (from_key + self.from_memory(weighted_sum(memory, z))) * dropout_mask
            h, c = lstm_step(self.write(ops.concatenate([composed, h], -1)), c)
            return [h, c, memory + z[..., None] * (h[:, None] - memory)]

        zeros = zeros_for(words, self.units)
        (states,) = scan_tokens(step, [zeros, zeros, words], [keys, self.from_key(keys)], mask)
        return masked_last(states, mask)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0][0], input_shape[0][-1])
