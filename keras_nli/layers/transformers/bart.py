"""The network of BART, as a sequence classifier."""

from typing import Any

from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.masking import Tensor
from keras_nli.layers.transformers.blocks import (
    PostNormBlock,
    Sizes,
    dot_products,
    key_penalty,
    layer_norm,
    score_penalty,
)
from keras_nli.layers.transformers.network import SubwordNetwork
from keras_nli.layers.transformers.tokens import Queries, Tokens


@serializable
class BartNetwork(SubwordNetwork):
    """An encoder and a decoder that both read the whole sequence (Lewis et al. 2020).

    The decoder reads it one token late, and its last state is the summary. The states that are
    returned are the encoder's, since only those have seen the tokens on both sides.

    Args:
        blocks: The number of the encoder's blocks.
        decoder_blocks: The number of the decoder's blocks.
        start_id: The subword id that the decoder reads first.
        embedding_scale: What the subwords' vectors are multiplied by.

    The other arguments are those of `Transformer`.
    """

    def __init__(
        self,
        pieces: int,
        positions: int,
        blocks: int,
        decoder_blocks: int,
        heads: int,
        width: int,
        inner_width: int,
        start_id: int,
        embedding_scale: float = 1.0,
        epsilon: float = 1e-5,
        dropout: float = 0.1,
        return_states: bool = True,
        initializer: str | None = None,
        **kwargs: Any,
    ) -> None:
        sizes = Sizes(heads, width, inner_width, epsilon, dropout, initializer)
        super().__init__(pieces, sizes, return_states, **kwargs)
        self._start_id, self._embedding_scale = start_id, embedding_scale
        self.drop = self._dropout()
        self.positions, self.norm = self._embedding("positions", positions), self._norm()
        self.blocks = self._stack(BartEncoderBlock, blocks)
        self.decoder_positions = self._embedding("decoder_positions", positions)
        self.decoder_norm = self._norm()
        self.decoder_blocks = self._stack(BartDecoderBlock, decoder_blocks, "decoder_block")
        self.built = True

    def _layers_above(self, share: float) -> list[Any]:
        decoder = self.decoder_blocks[int(share * len(self.decoder_blocks)) :]
        return [*super()._layers_above(share), *decoder]

    def _read(self, tokens: Tokens, training: bool) -> tuple[Tensor, list[Tensor]]:
        x = self.pieces(tokens.ids) * self._embedding_scale + self.positions(tokens.positions)
        x = self.drop(self.norm(x), training=training)
        states = []
        for block in self.blocks:
            x = block(x, tokens=tokens, queries=tokens, training=training)
            states.append(x)

        previous_ids = ops.pad(tokens.ids, [(1, 0)])[:-1]
        ids = ops.where(tokens.positions > 0, previous_ids, self._start_id)
        y = self.pieces(ids) * self._embedding_scale + self.decoder_positions(tokens.positions)
        y = self.drop(self.decoder_norm(y), training=training)
        for block in self.decoder_blocks:
            queries = tokens.last() if block is self.decoder_blocks[-1] else tokens
            y = block(y, x, tokens=tokens, queries=queries, training=training)
        return y, states


class BartEncoderBlock(PostNormBlock):
    pass


class BartDecoderBlock(PostNormBlock):
    """Attends to the tokens so far, then to the encoder's states, and then feeds forward."""

    def __init__(self, sizes: Sizes, **kwargs: Any) -> None:
        super().__init__(sizes, **kwargs)
        self.cross_query, self.cross_key, self.cross_value, self.cross_mix = (
            self._dense(f"cross_{name}", sizes.width, sizes.width)
            for name in ("query", "key", "value", "mix")
        )
        self.cross_norm = layer_norm(self, sizes)

    def call(  # type: ignore[override]
        self,
        x: Tensor,
        encoded: Tensor,
        *,
        tokens: Tokens,
        queries: Queries,
        training: bool = False,
    ) -> Tensor:
        padding = key_penalty(tokens, self.compute_dtype)
        # Padding follows a sequence's last token, so it is the same as that token's future.
        future = padding
        if queries is tokens:
            position = ops.arange(tokens.length)
            future = score_penalty(position[None, :] <= position[:, None], self.compute_dtype)
        q, k, v = self._project(x, tokens, queries)
        x = self._add_attention(x, dot_products(q, k) + future, v, queries, training)

        q = queries.to_heads(self.cross_query(x) * self._scale, self.heads)
        k = tokens.to_heads(self.cross_key(encoded), self.heads)
        v = tokens.to_heads(self.cross_value(encoded), self.heads)
        attended = self.cross_mix(self._attend(dot_products(q, k) + padding, v, queries, training))
        x = self.cross_norm(x + self.drop(attended, training=training))
        return self._add_feed_forward(x, training)
