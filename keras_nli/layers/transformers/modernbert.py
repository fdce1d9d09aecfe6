"""The network of ModernBERT.

Shapes: b is the batch, h the heads, l the padded length, and d the width of a head.
"""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_nli.layers.base import check_choice, serializable
from keras_nli.layers.masking import Tensor, masked_mean
from keras_nli.layers.transformers.blocks import (
    Block,
    Sizes,
    dot_products,
    exact_gelu,
    layer_norm,
    score_penalty,
)
from keras_nli.layers.transformers.network import SubwordNetwork
from keras_nli.layers.transformers.tokens import Queries, Tokens


@serializable
class ModernBertNetwork(SubwordNetwork):
    """A transformer with rotary positions, local attention and no biases (Warner et al. 2024).

        x = x + Attention(LayerNorm(x))
        x = x + narrow(gelu(gate(y)) * widen(y)), where y = LayerNorm(x)

    Args:
        global_every: Every so many blocks, from the first on, attend to all tokens.
        reach: In the other blocks, the farthest that a token attends to either side.
        global_base: The base of the rotary frequencies in the global blocks.
        local_base: The same in the other blocks.
        pooling: The summary: the "first" token's state, or the "mean" of all.

    The other arguments are those of `Transformer`.
    """

    def __init__(
        self,
        pieces: int,
        blocks: int,
        heads: int,
        width: int,
        inner_width: int,
        global_every: int = 3,
        reach: int = 64,
        global_base: float = 160_000.0,
        local_base: float = 10_000.0,
        pooling: str = "first",
        epsilon: float = 1e-5,
        dropout: float = 0.1,
        return_states: bool = True,
        initializer: str | None = None,
        **kwargs: Any,
    ) -> None:
        check_choice("pooling", pooling, ["first", "mean"])
        sizes = Sizes(heads, width, inner_width, epsilon, dropout, initializer, use_bias=False)
        super().__init__(pieces, sizes, return_states, **kwargs)
        self._global_every, self._reach, self._pooling = global_every, reach, pooling
        self._global_base, self._local_base = global_base, local_base
        self.norm, self.drop = self._norm(), self._dropout()
        self.blocks = [
            ModernBertBlock(sizes, is_first=i == 0, name=f"block_{i}", dtype=self.dtype_policy)
            for i in range(blocks)
        ]
        self.final_norm = self._norm()
        self.built = True

    def _layers_above(self, share: float) -> list[Any]:
        return [*super()._layers_above(share), self.final_norm]

    def _read(self, tokens: Tokens, training: bool) -> tuple[Tensor, list[Tensor]]:
        position = ops.arange(tokens.length)
        visible = tokens.visible[:, None, :]
        near = ops.abs(position[:, None] - position[None, :]) <= self._reach
        everywhere = self._view(position, self._global_base, visible)
        nearby = self._view(position, self._local_base, visible & near)

        x = self.drop(self.norm(self.pieces(tokens.ids)), training=training)
        # No block normalises this running sum, which grows too large for half precision.
        x, states = ops.cast(x, self.variable_dtype), []
        for i, block in enumerate(self.blocks):
            queries = self._queries(tokens, block) if self._pooling == "first" else tokens
            view = nearby if i % self._global_every else everywhere
            x = block(x, tokens=tokens, queries=queries, view=view, training=training)
            states.append(x)
        x = states[-1] = self.final_norm(x)

        if self._pooling == "first":
            return self._first_state(tokens, x), states
        return masked_mean(tokens.to_padded(x), tokens.visible), states

    def _view(self, position: Tensor, base: float, visible: Tensor) -> "View":
        head_width = self.width // self._sizes.heads
        # NumPy's powers in float32 can be off in the last bit, which a far position multiplies.
        wavelengths = (base ** (np.arange(0, head_width, 2) / head_width)).astype(np.float32)
        angles = ops.cast(position, "float32")[:, None] * (1 / wavelengths)
        cos, sin = ops.cos(angles), ops.sin(angles)
        return View(
            ops.cast(ops.concatenate([cos, cos], axis=1), self.compute_dtype),
            ops.cast(ops.concatenate([-sin, sin], axis=1), self.compute_dtype),
            score_penalty(visible, self.compute_dtype),
        )


@dataclass(frozen=True)
class View:
    """How the tokens see each other in one kind of block.

    Attributes:
        cos, sin: `[l, d]`, for the angles of each position. The first half of `sin` is negated.
        penalty: What to add to the scores, `[b, l, l]` or `[b, 1, l]`.
    """

    cos: Tensor
    sin: Tensor
    penalty: Tensor

    def rotate(self, x: Tensor) -> Tensor:
        """Turn each pair of features that are d / 2 apart by its angle (Su et al. 2021)."""
        first, second = ops.split(x, 2, axis=-1)
        return x * self.cos + ops.concatenate([second, first], axis=-1) * self.sin


class ModernBertBlock(Block):
    def __init__(self, sizes: Sizes, is_first: bool, **kwargs: Any) -> None:
        super().__init__(sizes, autocast=False, **kwargs)
        # The first block's input has just been normalised.
        self.first_norm = None if is_first else layer_norm(self, sizes)
        self.second_norm = layer_norm(self, sizes)
        self.gate = self._dense("gate", sizes.width, sizes.inner_width, exact_gelu)
        self.widen = self._dense("widen", sizes.width, sizes.inner_width)
        self.narrow = self._dense("narrow", sizes.inner_width, sizes.width)
        self.drop = keras.layers.Dropout(sizes.dropout, dtype=self.dtype_policy)
        self.built = True

    def call(
        self, x: Tensor, *, tokens: Tokens, queries: Queries, view: View, training: bool = False
    ) -> Tensor:
        y = x if self.first_norm is None else self.first_norm(x)
        q, k, v = self._project(y, tokens, queries)
        if queries is tokens:
            scores = dot_products(view.rotate(q), view.rotate(k)) + view.penalty
        else:
            # The first token's angles are all zero.
            scores = dot_products(q, view.rotate(k)) + view.penalty[:, :1]
        attended = self.mix(self._attend(scores, v, queries, training))
        x = queries.select(x) + ops.cast(self.drop(attended, training=training), x.dtype)

        y = self.second_norm(x)
        fed = self.narrow(self.drop(self.gate(y) * self.widen(y), training=training))
        return x + ops.cast(fed, x.dtype)
