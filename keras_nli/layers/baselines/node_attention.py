"""NTI's attention."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, masked_softmax, sentences_and_masks


@serializable
class NodeAttention(Layer):
    """Attends from each query q to a set of nodes s (Munkhdalai and Yu 2016b).

        relu(W_c Σ_j softmax_j(s_j · W_a q) s_j + W_q q)

    Call arguments:
        inputs: `[nodes, queries]`, of one width: `[batch, nodes, width]` and
            `[batch, queries, width]`.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.

    Returns:
        A vector for each query, `[batch, queries, width]`, with the queries' mask; and the weights,
        `[batch, queries, nodes]`.

    Example:
        >>> nodes, queries = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> vectors, weights = keras_nli.layers.NodeAttention()([nodes, queries])
        >>> tuple(vectors.shape), tuple(weights.shape)
        ((2, 5, 8), (2, 5, 7))
    """

    def build(self, input_shape: Shape) -> None:
        n = input_shape[0][-1]
        self.ask = self.dense("ask", n, n, use_bias=False)
        self.merge = self.dense("merge", 2 * n, n, "relu")

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> tuple[Tensor, Tensor]:
        (nodes, queries), (visible, _) = sentences_and_masks(inputs, mask)
        scores = ops.einsum("bid,bjd->bij", self.ask(queries), nodes)
        weights = masked_softmax(scores, visible[:, None])
        return self.merge(ops.concatenate([ops.matmul(weights, nodes), queries], -1)), weights

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return (previous_mask[1] if previous_mask else None), None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        nodes, queries = input_shape
        return queries, (*queries[:2], nodes[1])
