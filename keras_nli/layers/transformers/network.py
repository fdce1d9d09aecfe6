"""What the networks of all pretrained encoders share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer
from keras_nli.layers.masking import Shape, Tensor, zero_padding
from keras_nli.layers.transformers.blocks import Sizes, layer_norm
from keras_nli.layers.transformers.tokens import Queries, Tokens, arrange_tokens
from keras_nli.layers.word_embedding import WordEmbedding


class SubwordNetwork(Layer):
    """A transformer that reads a list of sentences as one sequence of subwords.

    Its call takes each sentence's `[batch, length]` ids, with 0 for padding. It returns the
    `[batch, width]` summary that the family's head reads, which is zero for an empty sequence. With
    `return_states`, it also returns a list of each sentence's `[batch, length, width]` states.

    Args:
        pieces: The size of the subword vocabulary, including the padding id 0.
        sizes: What the blocks are built with.
        return_states: Whether to return the states. If not, what the summary does not depend on is
            not computed.
        middle_states: Put each token's state after half of the blocks before its last one, so
            that the states are twice as wide.
    """

    blocks: list[Any]

    def __init__(
        self,
        pieces: int,
        sizes: Sizes,
        return_states: bool,
        middle_states: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.middle_states = middle_states
        self.width, self.return_states, self._sizes = sizes.width, return_states, sizes
        self.pieces = self._embedding("pieces", pieces)

    def call(self, inputs: Sequence[Tensor], training: bool = False) -> Any:
        tokens = arrange_tokens(inputs)
        summary, by_block = self._read(tokens, training)
        states = by_block[-1]
        if self.middle_states:
            states = ops.concatenate([by_block[len(by_block) // 2 - 1], states], axis=1)
        summary = zero_padding(summary, tokens.not_empty)
        return (summary, tokens.to_sentences(states)) if self.return_states else summary

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return (None, [ids > 0 for ids in inputs]) if self.return_states else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        summary = (input_shape[0][0], self.width)
        states = [(*shape, self.width * (2 if self.middle_states else 1)) for shape in input_shape]
        return (summary, states) if self.return_states else summary

    def freeze(self, share: float) -> None:
        """Stop training the embeddings and that share of the blocks, counting from the first."""
        trained = self._layers_above(share)
        for layer in self._flatten_layers(include_self=False, recursive=False):
            layer.trainable = layer in trained

    def _layers_above(self, share: float) -> list[keras.Layer]:
        return self.blocks[int(share * len(self.blocks)) :]

    @abstractmethod
    def _read(self, tokens: Tokens, training: bool) -> tuple[Tensor, list[Tensor]]:
        """The summaries, and each block's matrix of states, which is only for `return_states`."""

    def _queries(self, tokens: Tokens, block: keras.Layer) -> Queries:
        """The tokens that a block must compute, if the summary is the first token's state."""
        return tokens.first() if block is self.blocks[-1] and not self.return_states else tokens

    def _first_state(self, tokens: Tokens, x: Tensor) -> Tensor:
        """The first token's state, from the output of blocks that were given `_queries`."""
        return x if self.blocks and not self.return_states else tokens.first().select(x)

    def _embedding(self, name: str, count: int) -> WordEmbedding:
        initializer = self._sizes.initializer or "uniform"
        return WordEmbedding(
            count, self.width, initializer=initializer, name=name, dtype=self.dtype_policy
        )

    def _norm(self) -> keras.Layer:
        return layer_norm(self, self._sizes)

    def _dropout(self) -> keras.Layer:
        return keras.layers.Dropout(self._sizes.dropout, dtype=self.dtype_policy)

    def _stack(self, kind: type, count: int, name: str = "block") -> list[Any]:
        policy = self.dtype_policy
        return [kind(self._sizes, name=f"{name}_{i}", dtype=policy) for i in range(count)]
