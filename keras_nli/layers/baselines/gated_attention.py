"""Attention weights taken from an LSTM's input gates."""

from typing import Any

from keras import ops, tree

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import (
    Shape,
    Tensor,
    masked_max,
    masked_mean,
    sentences_and_masks,
    weighted_sum,
)
from keras_nli.layers.recurrent_encoder import RecurrentEncoder


@serializable
class GatedAttention(Layer):
    """A BiLSTM, pooled by how far its input gates opened for each token (Chen et al. 2017b).

        g_t = ‖[i_t forward; i_t backward]‖₂        [mean h; max h; Σ g_t h_t / Σ g_t]

    Args:
        units: The state's width, in each direction.

    Call arguments:
        inputs: One sentence, `[batch, length, width]`, or a list of sentences of the same width.
            Padding may be at either end, but not between tokens.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies them.
        training: Whether the call is part of training.

    Returns:
        Each sentence's vector, `[batch, 6 * units]`, and its token weights, `[batch, length]`. Each
        is a list if `inputs` is a list.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> encode = keras_nli.layers.GatedAttention(3)
        >>> (p, h), (p_weights, h_weights) = encode([premise, hypothesis])
        >>> tuple(p.shape), tuple(p_weights.shape)
        ((2, 18), (2, 7))
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape: Shape) -> None:
        self.bilstm = self.child(
            RecurrentEncoder,
            input_shape,
            self.units,
            bidirectional=True,
            orthogonal_gates=True,
            name="bilstm",
        )

    def call(self, inputs: Any, mask: Any = None, training: bool = False) -> tuple[Any, Any]:
        sentences, masks = sentences_and_masks(inputs, mask)
        vectors, weights = [], []
        states = self.bilstm(sentences, mask=masks, training=training)
        for x, h, m in zip(sentences, states, masks, strict=True):
            norms = ops.sqrt(ops.sum(ops.square(self._input_gates(x, h)), -1) + 1e-6)
            g = norms * ops.cast(m, x.dtype)
            weights.append(g / ops.maximum(ops.sum(g, 1, keepdims=True), 1e-4))
            pooled = [masked_mean(h, m), masked_max(h, m), weighted_sum(h, weights[-1])]
            vectors.append(ops.concatenate(pooled, axis=-1))
        return tree.pack_sequence_as(inputs, vectors), tree.pack_sequence_as(inputs, weights)

    def _input_gates(self, x: Tensor, states: Tensor) -> Tensor:
        """Recompute both directions' input gates from the tokens and the previous states."""
        n, padded = self.units, ops.pad(states, [(0, 0), (1, 1), (0, 0)])
        previous_states = [padded[:, :-2, :n], padded[:, 2:, n:]]  # Forward, then backward.
        gates = []
        for rnn, previous in zip(self.bilstm.directions, previous_states, strict=True):
            # The input gate is the first of Keras's four.
            w, u, b = (ops.cast(weight, x.dtype)[..., :n] for weight in rnn.cell.weights)
            gates.append(ops.sigmoid(ops.matmul(x, w) + ops.matmul(previous, u) + b))
        return ops.concatenate(gates, axis=-1)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        vectors = tree.map_shape_structure(lambda shape: (shape[0], 6 * self.units), input_shape)
        return vectors, tree.map_shape_structure(lambda shape: shape[:2], input_shape)
