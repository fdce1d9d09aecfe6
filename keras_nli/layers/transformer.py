"""The network of BERT, RoBERTa, XLM-R and DistilBERT."""

from typing import Any

from keras_nli.layers.base import serializable
from keras_nli.layers.masking import Tensor
from keras_nli.layers.transformers.blocks import PostNormBlock, Sizes
from keras_nli.layers.transformers.network import SubwordNetwork
from keras_nli.layers.transformers.tokens import Tokens


@serializable
class Transformer(SubwordNetwork):
    """A BERT encoder, which reads a list of sentences as one sequence (Devlin et al. 2019).

        x = LayerNorm(subword + position + segment)      then, in each block:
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
        initializer: The name of the Keras initializer of the embeddings and kernels, or `None` for
            the usual ones. "zeros" saves time when the weights are about to be loaded.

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
        initializer: str | None = None,
        **kwargs: Any,
    ) -> None:
        sizes = Sizes(heads, width, inner_width, epsilon, dropout, initializer)
        super().__init__(pieces, sizes, return_states, **kwargs)
        self.positions = self._embedding("positions", positions)
        self.segments = self._embedding("segments", segments)
        self.norm, self.drop = self._norm(), self._dropout()
        self.blocks = self._stack(_Block, blocks)
        self.built = True

    def _read(self, tokens: Tokens, training: bool) -> tuple[Tensor, list[Tensor]]:
        x = self.pieces(tokens.ids) + self.positions(tokens.positions)
        x = self.drop(self.norm(x + self.segments(tokens.segments)), training=training)
        states = []
        for block in self.blocks:
            queries = self._queries(tokens, block)
            x = block(x, tokens=tokens, queries=queries, training=training)
            states.append(x)
        return self._first_state(tokens, x), states or [x]


class _Block(PostNormBlock):
    """Saved models hold the weights of a `Transformer`'s blocks under this class's name."""
