"""The encoder of BERT and its relatives."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, map_tokens, masked_softmax, split_like
from keras_nli.layers.transformers.network import SubwordNetwork
from keras_nli.layers.word_embedding import WordEmbedding


@serializable
class Transformer(SubwordNetwork):
    """A BERT encoder, which reads a list of sentences as one sequence (Devlin et al. 2019).

        x = LayerNorm(piece + position + segment)        then, in each block:
        x = LayerNorm(x + Attention(x))                  x = LayerNorm(x + Dense(gelu(Dense(x))))

    Padding takes no position and, on a CPU, almost no time.

    Args:
        pieces: The size of the subword vocabulary, including the padding id 0.
        positions: The number of position embeddings. Tokens past it share the last one.
        segments: The number of segment embeddings. The n-th sentence gets the n-th, or the last if
            there are fewer.
        blocks: The number of transformer blocks.
        heads: The number of attention heads, which must divide `width`.
        width: The width of the hidden states.
        inner_width: The width of each block's feed-forward layer.
        epsilon: The epsilon of the layer normalisations.
        dropout: The dropout rate on the embeddings, on the attention weights and before each
            residual sum.
        return_states: Whether to return every token's state. Without them, the last block computes
            only the first token's, which is faster.

    Call arguments:
        inputs: A list of sentences. Each is `[batch, length]` subword ids, with its special tokens,
            and with 0 for padding.
        training: Whether to apply dropout.

    Returns:
        The first token's state, `[batch, width]`. With `return_states`, also a list of each
        sentence's states, `[batch, length, width]`, in which padding is masked.

    Example:
        >>> premise, hypothesis = np.array([[1, 7, 8, 2, 0]]), np.array([[9, 2]])
        >>> transformer = keras_nli.layers.Transformer(
        ...     pieces=10, positions=16, segments=2, blocks=1, heads=2, width=8, inner_width=32
        ... )
        >>> first, (p, h) = transformer([premise, hypothesis])
        >>> tuple(first.shape), tuple(p.shape), tuple(h.shape)
        ((1, 8), (1, 5, 8), (1, 2, 8))
    """

    def __init__(
        self,
        pieces: int,
        positions: int,
        segments: int,
        blocks: int,
        heads: int,
        width: int,
        inner_width: int,
        epsilon: float = 1e-12,
        dropout: float = 0.1,
        return_states: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.width, self.return_states = width, return_states
        policy = {"dtype": self.dtype_policy}
        self.pieces = WordEmbedding(pieces, width, name="pieces", **policy)
        self.positions = WordEmbedding(positions, width, name="positions", **policy)
        self.segments = WordEmbedding(segments, width, name="segments", **policy)
        self.norm = self.child(keras.layers.LayerNormalization, (None, width), epsilon=epsilon)
        self.drop = keras.layers.Dropout(dropout, **policy)
        self.blocks = [
            _Block(heads, width, inner_width, epsilon, dropout, name=f"block_{i}", **policy)
            for i in range(blocks)
        ]
        self.built = True

    def call(self, inputs: Sequence[Tensor], training: bool = False) -> Any:
        ids = ops.concatenate(inputs, axis=1)
        real = ids > 0
        positions = ops.maximum(ops.cumsum(ops.cast(real, "int32"), axis=1) - 1, 0)
        segments = ops.concatenate([ops.full_like(x, i) for i, x in enumerate(inputs)], axis=1)
        x = self.pieces(ids) + self.positions(positions) + self.segments(segments)
        x = self.drop(self.norm(x), training=training)
        for block in self.blocks:
            first_only = block is self.blocks[-1] and not self.return_states
            x = block([x, real], first_only=first_only, training=training)
        return (x[:, 0], split_like(x, inputs)) if self.return_states else x[:, 0]

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return (None, [ids > 0 for ids in inputs]) if self.return_states else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        first = (input_shape[0][0], self.width)
        return (first, [(*s, self.width) for s in input_shape]) if self.return_states else first


class _Block(Layer):
    """One transformer block.

    `mix` is the attention's output projection, and `widen` and `narrow` are the feed-forward
    layers. Saved models hold their weights under these names.
    """

    def __init__(
        self, heads: int, width: int, inner: int, epsilon: float, dropout: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.heads, self.width = heads, width
        self.query, self.key, self.value, self.mix = (
            self.dense(name, width, width) for name in ("query", "key", "value", "mix")
        )
        self.widen = self.dense("widen", width, inner, "gelu")
        self.narrow = self.dense("narrow", inner, width)
        self.first_norm, self.second_norm = (
            self.child(keras.layers.LayerNormalization, (None, width), epsilon=epsilon)
            for _ in range(2)
        )
        self.drop = keras.layers.Dropout(dropout, dtype=self.dtype_policy)
        self.built = True

    def call(self, inputs: Sequence[Tensor], first_only: bool, training: bool = False) -> Tensor:
        x, real = inputs
        k, v = (self._split_heads(dense, x, real) for dense in (self.key, self.value))
        visible = real[:, None, None, :]
        if first_only:
            x, real = x[:, :1], real[:, :1]
        q = self._split_heads(self.query, x, real) / math.sqrt(self.width // self.heads)
        weights = masked_softmax(ops.einsum("bhid,bhjd->bhij", q, k), visible)
        attended = ops.swapaxes(ops.matmul(self.drop(weights, training=training), v), 1, 2)

        def add_and_feed_forward(x: Tensor, attended: Tensor) -> Tensor:
            x = self.first_norm(x + self.drop(self.mix(attended), training=training))
            return self.second_norm(x + self.drop(self.narrow(self.widen(x)), training=training))

        joined_heads = ops.reshape(attended, ops.shape(x))
        return map_tokens(add_and_feed_forward, [x], [joined_heads], masks=[real])[0]

    def _split_heads(self, dense: Any, x: Tensor, real: Tensor) -> Tensor:
        """Project the tokens, and reshape them to `[batch, heads, length, width / heads]`."""
        (y,) = map_tokens(dense, [x], masks=[real])
        shape = (*ops.shape(real), self.heads, self.width // self.heads)
        return ops.swapaxes(ops.reshape(y, shape), 1, 2)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None
