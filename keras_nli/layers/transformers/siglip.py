"""The two towers of SigLIP (Zhai et al. 2023), which put sentences and photos in one space.

Both read sequences of a fixed length, with no mask, and hold them as a `[rows, width]` matrix.
"""

import math
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor
from keras_nli.layers.transformers.blocks import Block, Sizes, dot_products, layer_norm, tanh_gelu
from keras_nli.layers.transformers.row_layers import RowDense
from keras_nli.layers.transformers.tokens import Queries


def _unit(x: Tensor) -> Tensor:
    return x * ops.rsqrt(ops.sum(ops.square(x), axis=-1, keepdims=True) + 1e-12)


class _Positions(Queries):
    """The last `count` positions of each sequence of that `length`."""

    def __init__(self, length: int, count: int) -> None:
        self._length, self._count = length, count

    def select(self, x: Tensor) -> Tensor:
        if self._count == self._length:
            return x
        sequences = ops.reshape(x, (-1, self._length, x.shape[-1]))
        return ops.reshape(sequences[:, -self._count :], (-1, x.shape[-1]))

    def to_heads(self, x: Tensor, heads: int) -> Tensor:
        x = ops.reshape(x, (-1, self._count, heads, x.shape[-1] // heads))
        return ops.transpose(x, (2, 0, 1, 3))


class _FeedForwardBlock(Block):
    """Attention's layers, and the x + narrow(gelu(widen(LayerNorm(x)))) that follows them."""

    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(sizes, **kwargs)
        self.widen = self._dense("widen", sizes.width, sizes.inner_width, tanh_gelu)
        self.narrow = self._dense("narrow", sizes.inner_width, sizes.width)
        self.second_norm = layer_norm(self, sizes)
        self.drop = keras.layers.Dropout(0.0, dtype=self.dtype_policy)

    def _add_feed_forward(self, x: Tensor) -> Tensor:
        return x + self.narrow(self.widen(self.second_norm(x)))


class PreNormBlock(_FeedForwardBlock):
    """x = x + Attention(LayerNorm(x)), and then the feed-forward step."""

    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(sizes, **kwargs)
        self.first_norm = layer_norm(self, sizes)
        self.built = True

    def call(self, x: Tensor, *, tokens: Any, queries: Queries) -> Tensor:
        q, k, v = self._project(self.first_norm(x), tokens, queries)
        attended = self.mix(self._attend(dot_products(q, k), v, queries, training=False))
        return self._add_feed_forward(queries.select(x) + attended)


class PoolingBlock(_FeedForwardBlock):
    """One learned query, the probe, attends to a photo's patches, and gives the photo's vector."""

    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(sizes, **kwargs)
        self.probe = self.add_weight((1, sizes.width), "zeros", name="probe")
        self.built = True

    def call(self, x: Tensor, *, tokens: Queries) -> Tensor:
        one = _Positions(1, 1)
        q = one.to_heads(self.query(ops.convert_to_tensor(self.probe)) * self._scale, self.heads)
        k, v = (tokens.to_heads(project(x), self.heads) for project in (self.key, self.value))
        attended = self._attend(dot_products(q, k), v, one, training=False)
        return self._add_feed_forward(self.mix(attended))

    def each_alone(self, x: Tensor) -> Tensor:
        """For each patch, the photo's vector if the probe attended to that patch alone."""
        return self._add_feed_forward(self.mix(self.value(x)))


class _Tower(Layer):
    """Position embeddings, a stack of blocks and a final normalisation."""

    def __init__(
        self,
        length: int,
        blocks: int,
        width: int,
        heads: int,
        inner_width: int,
        epsilon: float,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.length, self.width = length, width
        self._sizes = Sizes(heads, width, inner_width, epsilon, dropout=0.0, initializer="zeros")
        self._all = _Positions(length, length)
        self.positions = self.add_weight((length, width), "zeros", name="positions")
        self.blocks = [
            PreNormBlock(self._sizes, name=f"block_{i}", dtype=self.dtype_policy)
            for i in range(blocks)
        ]
        self.norm = layer_norm(self, self._sizes)

    def _read(self, embedded: Tensor, wanted: Queries) -> Tensor:
        """The final states of the wanted positions. The last block computes no others."""
        x = ops.reshape(embedded + self.positions, (-1, self.width))
        for block in self.blocks:
            queries = wanted if block is self.blocks[-1] else self._all
            x = block(x, tokens=self._all, queries=queries)
        return self.norm(x)

    def _projection(self, name: str, width: int, units: int) -> keras.Layer:
        return self.child(RowDense, (None, width), units, kernel_initializer="zeros", name=name)


@serializable
class SiglipText(_Tower):
    """From `[batch, length]` subword ids to `[batch, units]` unit vectors.

    It reads the last position, and masks nothing, so a sentence must always be padded to `length`.
    The ids are the tokenizer's own, counted from 0.
    """

    def __init__(self, pieces: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.pieces = self.add_weight((pieces, self.width), "zeros", autocast=False, name="pieces")
        self.head = self._projection("head", self.width, units)
        self.built = True

    def call(self, ids: Tensor) -> Tensor:
        embedded = ops.cast(ops.take(self.pieces, ids, axis=0), self.compute_dtype)
        return _unit(self.head(self._read(embedded, _Positions(self.length, 1))))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.units)


@serializable
class SiglipVision(_Tower):
    """From `[batch, size, size, 3]` scaled pixels to the photos' and their patches' unit vectors.

    They are `[batch, width]` and `[batch, length, width]`, row by row. A patch's vector is what the
    photo's would be if only that patch were pooled, so it too can be compared with a sentence's.
    """

    def __init__(self, patch: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.patch = patch
        self.patches = self._projection("patches", patch * patch * 3, self.width)
        self.head = PoolingBlock(self._sizes, name="head", dtype=self.dtype_policy)
        self.built = True

    def call(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        photos, states = self.read_photos(pixels)
        return photos, self.read_patches(states)

    def read_photos(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The photos' vectors, and their patches' `[batch, length, width]` states."""
        side, patch, shape = math.isqrt(self.length), self.patch, (-1, self.length, self.width)
        # A convolution whose stride is its size is a dense layer over each square.
        strips = ops.reshape(
            pixels[:, : side * patch, : side * patch], (-1, patch, side, patch * 3)
        )
        squares = ops.reshape(ops.transpose(strips, (0, 2, 1, 3)), (-1, patch * patch * 3))
        states = self._read(ops.reshape(self.patches(squares), shape), self._all)
        return _unit(self.head(states, tokens=self._all)), ops.reshape(states, shape)

    def read_patches(self, states: Tensor) -> Tensor:
        """The patches' vectors, from their states."""
        patches = self.head.each_alone(ops.reshape(states, (-1, self.width)))
        return ops.reshape(_unit(patches), (-1, self.length, self.width))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.width), (input_shape[0], self.length, self.width)
