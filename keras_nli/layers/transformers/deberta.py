"""The network of DeBERTa-v2 and DeBERTa-v3.

Shapes: b is the batch, h the heads, l the padded length, and d the width of a head.
"""

import math
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.masking import Tensor
from keras_nli.layers.transformers.blocks import (
    PostNormBlock,
    Sizes,
    dot_products,
    exact_gelu,
    key_penalty,
)
from keras_nli.layers.transformers.network import SubwordNetwork
from keras_nli.layers.transformers.tokens import Queries, Tokens, take_rows


@serializable
class DebertaNetwork(SubwordNetwork):
    """A transformer with disentangled attention (He et al. 2021), summarised by its first token.

    Tokens have no absolute positions. With r the vector of the distance i - j, and Q and K a
    block's query and key projections, token i's score for token j is

        (Q(x_i)·K(x_j) + Q(x_i)·K(r) + Q(r)·K(x_j)) / sqrt(3d)

    Args:
        buckets: The number of distance vectors in each direction. Distances up to half of this have
            one each, and longer ones share them on a logarithmic scale.
        max_distance: The distance from which on all share the last vector.
        convolution: The odd kernel size of a convolution of the embeddings, which DeBERTa-v2 adds
            to the first block's output, or 0 for none.
        convolution_activation: Its activation: "gelu" or "tanh".

    The other arguments are those of `Transformer`.
    """

    def __init__(
        self,
        pieces: int,
        blocks: int,
        heads: int,
        width: int,
        inner_width: int,
        buckets: int,
        max_distance: int,
        convolution: int = 0,
        convolution_activation: str = "gelu",
        epsilon: float = 1e-7,
        dropout: float = 0.1,
        return_states: bool = True,
        initializer: str | None = None,
        **kwargs: Any,
    ) -> None:
        sizes = Sizes(heads, width, inner_width, epsilon, dropout, initializer)
        super().__init__(pieces, sizes, return_states, **kwargs)
        self.norm, self.drop = self._norm(), self._dropout()
        self.distances = self._embedding("distances", 2 * buckets)
        self.distance_norm = self._norm()
        self.blocks = self._stack(DebertaBlock, blocks)
        self.convolution = None
        if convolution:
            activation = exact_gelu if convolution_activation == "gelu" else convolution_activation
            self.convolution = self.child(
                keras.layers.Conv1D, (None, None, width), width, convolution, padding="same"
            )
            self.convolution_norm = self._norm()
            self._convolution_activation = keras.activations.get(activation)
        self._max_distance = max_distance
        self._row_of_distance = distance_rows(buckets, max_distance)
        self.built = True

    def _read(self, tokens: Tokens, training: bool) -> tuple[Tensor, list[Tensor]]:
        x = embedded = self.drop(self.norm(self.pieces(tokens.ids)), training=training)
        distances, states = self._distances_within(tokens.length), []
        for block in self.blocks:
            queries = self._queries(tokens, block)
            x = block(x, tokens=tokens, queries=queries, distances=distances, training=training)
            if self.convolution is not None and block is self.blocks[0]:
                convolved = self.convolution(tokens.to_padded(embedded))
                local = queries.select(tokens.from_padded(convolved))
                local = self._convolution_activation(self.drop(local, training=training))
                x = self.convolution_norm(x + local)
            states.append(x)
        return self._first_state(tokens, x), states

    def _distances_within(self, length: Tensor) -> "Distances":
        """Only the vectors that a batch of this length can use, since every block projects them."""

        def row(distance: Tensor) -> Tensor:
            place = ops.clip(distance, -self._max_distance, self._max_distance) + self._max_distance
            return ops.take(self._row_of_distance, place)

        offsets = ops.arange(1 - length, length + 1, dtype="int32")
        rising, falling = row(offsets), row(-offsets)
        lowest, highest = falling[-1], rising[-1]
        vectors = self.distance_norm(self.distances(ops.arange(lowest, highest + 1, dtype="int32")))
        return Distances(vectors, rising - lowest, falling - lowest)


def distance_rows(buckets: int, max_distance: int) -> np.ndarray:
    """The row of the table of distance vectors, for each distance from -max to +max."""
    distance = np.arange(-max_distance, max_distance + 1)
    exact = buckets // 2
    # In float32, as the models were trained: rounding decides where some buckets end.
    ratio = np.maximum(abs(distance), exact).astype(np.float32) / np.float32(exact)
    share = np.log(ratio) / np.log(np.float32((max_distance - 1) / exact))
    far = np.sign(distance) * (exact + np.ceil(share * np.float32(exact - 1)))
    bucket = np.where(abs(distance) <= exact, distance, far)
    return np.clip(bucket + buckets, 0, 2 * buckets - 1).astype(np.int32)


@dataclass(frozen=True)
class Distances:
    """The distance vectors of a batch.

    Attributes:
        vectors: `[count, width]`.
        rising: `[2l]`, the index of the vector of each distance from 1 - l up to l.
        falling: The same for each distance from l - 1 down to -l.
    """

    vectors: Tensor
    rising: Tensor
    falling: Tensor


class DebertaBlock(PostNormBlock):
    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(sizes, **kwargs)
        self._scale /= math.sqrt(3)  # A score is the sum of three products.

    def call(  # type: ignore[override]
        self,
        x: Tensor,
        *,
        tokens: Tokens,
        queries: Queries,
        distances: Distances,
        training: bool = False,
    ) -> Tensor:
        q, k, v = self._project(x, tokens, queries)
        vectors = self.drop(distances.vectors, training=training)
        distance_keys, distance_queries = self.key(vectors), self.query(vectors) * self._scale

        if queries is tokens:
            to_distance = _by_offset(q, self._heads_of(distance_keys, distances.falling))
            from_distance = _by_offset(k, self._heads_of(distance_queries, distances.rising))
            relative = to_distance + ops.transpose(from_distance, (0, 1, 3, 2))
        else:
            # The first token is at the distance -j from token j.
            rows = distances.falling[tokens.length - 1 : -1]
            to_distance = ops.einsum("hbid,hjd->hbij", q, self._heads_of(distance_keys, rows))
            from_distance = ops.sum(k * self._heads_of(distance_queries, rows)[:, None], axis=-1)
            relative = to_distance + from_distance[:, :, None, :]

        scores = dot_products(q, k) + key_penalty(tokens, self.compute_dtype) + relative
        x = self._add_attention(x, scores, v, queries, training)
        return self._add_feed_forward(x, training)

    def _heads_of(self, vectors: Tensor, rows: Tensor) -> Tensor:
        """Those rows of `[count, width]`, as `[h, rows, d]`."""
        by_head = ops.reshape(vectors, (-1, vectors.shape[-1] // self.heads))
        return take_rows(by_head, rows[None, :] * self.heads + ops.arange(self.heads)[:, None])


def _by_offset(x: Tensor, vectors: Tensor) -> Tensor:
    """`[h, b, i, j]`: the product of `x[:, :, i]` and `vectors[:, j - i + l - 1]`.

    Every token is multiplied with all 2l vectors. Reading the result as rows of 2l - 1 then shifts
    each row one place further than the last, which is much cheaper than gathering each score.
    """
    heads, batch, length, width = ops.shape(x)
    tokens = ops.reshape(x, (heads, batch * length, width))
    products = ops.matmul(tokens, ops.transpose(vectors, (0, 2, 1)))
    flat = ops.reshape(products, (heads, batch, 2 * length * length))[:, :, length - 1 : -1]
    return ops.reshape(flat, (heads, batch, length, 2 * length - 1))[:, :, :, :length]
