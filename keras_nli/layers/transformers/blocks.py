"""The transformer block that BERT, DeBERTa and BART share, and the parts of any block.

Shapes: b is the batch, h the heads, l the padded length, and d the width of a head.
"""

import math
from dataclasses import dataclass
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Tensor
from keras_nli.layers.transformers.row_layers import RowDense, RowNormalization
from keras_nli.layers.transformers.tokens import Queries, Tokens


@dataclass(frozen=True)
class Sizes:
    """What every block of a network is built with. A null `initializer` means Keras's usual."""

    heads: int
    width: int
    inner_width: int
    epsilon: float
    dropout: float
    initializer: str | None
    use_bias: bool = True

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"`heads` must divide `width`, {self.width}. Received: {self.heads}")


@serializable
def exact_gelu(x: Tensor) -> Tensor:
    """GELU through `erf`. Keras's own uses `erfc`, which ONNX lacks."""
    return x * 0.5 * (ops.erf(x * (1 / math.sqrt(2))) + 1.0)


def tanh_gelu(x: Tensor) -> Tensor:
    return ops.gelu(x, approximate=True)


def layer_norm(parent: Layer, sizes: Sizes) -> keras.Layer:
    options = {"epsilon": sizes.epsilon, "center": sizes.use_bias}
    return parent.child(RowNormalization, (None, sizes.width), **options)


def dot_products(queries: Tensor, keys: Tensor) -> Tensor:
    """From `[h, b, i, d]` and `[h, b, j, d]` to `[h, b, i, j]`."""
    return ops.matmul(queries, ops.transpose(keys, (0, 1, 3, 2)))


def score_penalty(visible: Tensor, dtype: str) -> Tensor:
    """What to add to attention's scores to hide some. It is finite even in float16."""
    return (1 - ops.cast(visible, dtype)) * -3e4


def key_penalty(tokens: Tokens, dtype: str) -> Tensor:
    """`[b, 1, l]`: what to add to attention's scores so that padding gets no weight."""
    return score_penalty(tokens.visible[:, None, :], dtype)


class Block(Layer):
    """Multi-head attention's layers. `mix` is the projection of its output.

    Saved models hold a block's weights under the names of its attributes and of its class, and
    training checkpoints hold them in the order in which its layers are created.
    """

    drop: keras.layers.Dropout

    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._sizes, self.heads = sizes, sizes.heads
        self.query, self.key, self.value, self.mix = (
            self._dense(name, sizes.width, sizes.width) for name in ("query", "key", "value", "mix")
        )
        self._scale = 1 / math.sqrt(sizes.width // sizes.heads)

    def _dense(self, name: str, width: int, units: int, activation: Any = None) -> keras.Layer:
        initializer = self._sizes.initializer or "glorot_uniform"
        options = {"kernel_initializer": initializer, "use_bias": self._sizes.use_bias}
        return self.child(RowDense, (None, width), units, activation, name=name, **options)

    def _project(self, x: Tensor, tokens: Tokens, queries: Queries) -> tuple[Tensor, ...]:
        """The scaled queries, the keys and the values, each `[h, b, length, d]`."""
        return (
            queries.to_heads(self.query(queries.select(x)) * self._scale, self.heads),
            tokens.to_heads(self.key(x), self.heads),
            tokens.to_heads(self.value(x), self.heads),
        )

    def _attend(self, scores: Tensor, values: Tensor, queries: Queries, training: bool) -> Tensor:
        """The queries' weighted sums of the values, as `[rows, width]`."""
        weights = self.drop(ops.softmax(scores), training=training)
        return queries.from_heads(ops.matmul(weights, values))


class PostNormBlock(Block):
    """x = LayerNorm(x + Attention(x)), and then x = LayerNorm(x + narrow(gelu(widen(x))))."""

    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(sizes, **kwargs)
        self.widen = self._dense("widen", sizes.width, sizes.inner_width, exact_gelu)
        self.narrow = self._dense("narrow", sizes.inner_width, sizes.width)
        self.first_norm, self.second_norm = layer_norm(self, sizes), layer_norm(self, sizes)
        self.drop = keras.layers.Dropout(sizes.dropout, dtype=self.dtype_policy)
        self.built = True

    def call(
        self, x: Tensor, *, tokens: Tokens, queries: Queries, training: bool = False
    ) -> Tensor:
        q, k, v = self._project(x, tokens, queries)
        scores = dot_products(q, k) + key_penalty(tokens, self.compute_dtype)
        x = self._add_attention(x, scores, v, queries, training)
        return self._add_feed_forward(x, training)

    def _add_attention(
        self, x: Tensor, scores: Tensor, values: Tensor, queries: Queries, training: bool
    ) -> Tensor:
        attended = self.mix(self._attend(scores, values, queries, training))
        return self.first_norm(queries.select(x) + self.drop(attended, training=training))

    def _add_feed_forward(self, x: Tensor, training: bool) -> Tensor:
        return self.second_norm(x + self.drop(self.narrow(self.widen(x)), training=training))
