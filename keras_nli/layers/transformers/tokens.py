"""Holds a batch's tokens as the rows of one matrix, and rearranges them for attention.

Everything in a transformer but attention treats each token alone, so the states stay in a
`[rows, width]` matrix from the first block to the last. On a CPU it has no rows for padding.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from keras import ops

from keras_nli.layers.kernels import packing, switch
from keras_nli.layers.masking import Tensor, split_like, zero_padding


def take_rows(matrix: Tensor, indices: Tensor) -> Tensor:
    """`matrix[indices]`. Indices of any shape are allowed."""
    return packing.take(matrix, indices) if switch.fast() else ops.take(matrix, indices, axis=0)


class Queries(ABC):
    """The tokens whose new states a block must compute: all of them, or one in each sequence."""

    @abstractmethod
    def select(self, x: Tensor) -> Tensor:
        """These tokens' rows, from the matrix of all tokens."""

    @abstractmethod
    def to_heads(self, x: Tensor, heads: int) -> Tensor:
        """From `[rows, width]` to `[heads, batch, length, width / heads]`."""

    def from_heads(self, x: Tensor) -> Tensor:
        """The reverse of `to_heads`."""
        return ops.reshape(ops.transpose(x, (1, 2, 0, 3)), (-1, x.shape[0] * x.shape[-1]))


class Tokens(Queries):
    """Every token of a batch. Each sequence is its sentences joined, with no padding between them.

    Args:
        sentences: Subword ids, `[batch, length]` each, with 0 for padding.

    Attributes:
        ids: The subword id of each row.
        segments: The index of each row's sentence.
        positions: Each row's position in its sequence.
        lengths: `[batch]`. An empty sequence is given one padding token, to keep attention defined.
        length: The length to which sequences are padded for attention.
        visible: `[batch, length]`, true at real tokens.
    """

    def __init__(self, sentences: Sequence[Tensor]) -> None:
        self._sentences = [ops.cast(ids, "int32") for ids in sentences]
        ids = ops.concatenate(self._sentences, axis=1)
        segments = [ops.full_like(x, i) for i, x in enumerate(self._sentences)]
        self._real = ids > 0
        self.not_empty = ops.any(self._real, axis=1)
        self._batch, columns = ops.shape(ids)
        is_first = ops.equal(ops.arange(columns), 0)
        kept = self._real | (is_first[None, :] & ~self.not_empty[:, None])
        self.lengths = ops.sum(ops.cast(kept, "int32"), axis=1)

        places = self._arrange(kept)
        self.ids = ops.take(ops.reshape(ids, [-1]), places)
        self.segments = ops.take(ops.reshape(ops.concatenate(segments, axis=1), [-1]), places)
        self._sequences = places // columns
        self.positions = ops.arange(ops.shape(places)[0]) - ops.take(self._starts, self._sequences)
        self.visible = ops.arange(self.length)[None, :] < self.lengths[:, None]

    length: Tensor
    _starts: Tensor  # The row of each sequence's first token.

    @abstractmethod
    def _arrange(self, kept: Tensor) -> Tensor:
        """Set `length` and `_starts`, and return each row's place in the flattened input."""

    @abstractmethod
    def to_padded(self, x: Tensor) -> Tensor:
        """From `[rows, width]` to `[batch, length, width]`, with zeros for padding."""

    @abstractmethod
    def from_padded(self, x: Tensor) -> Tensor:
        """The reverse of `to_padded`."""

    def select(self, x: Tensor) -> Tensor:
        return x

    def first(self) -> Queries:
        return _OnePerSequence(self._starts)

    def last(self) -> Queries:
        return _OnePerSequence(self._starts + self.lengths - 1)

    def to_sentences(self, x: Tensor) -> list[Tensor]:
        """Each sentence's states, in the shape of its ids, with zeros for padding."""
        positions = ops.maximum(ops.cumsum(ops.cast(self._real, "int32"), axis=1) - 1, 0)
        joined = zero_padding(take_rows(x, self._starts[:, None] + positions), self._real)
        return split_like(joined, self._sentences)


def arrange_tokens(sentences: Sequence[Tensor]) -> Tokens:
    """The tokens of those sentences, in the layout that is fastest where the graph will run."""
    return _Packed(sentences) if switch.fast() else _Padded(sentences)


class _Padded(Tokens):
    """Keeps rows for padding, so that no shape depends on the data. GPUs and XLA want that."""

    def _arrange(self, kept: Tensor) -> Tensor:
        self.length = ops.shape(kept)[1]
        self._starts = ops.arange(self._batch) * self.length
        padding_last = ops.arange(self.length) + ops.cast(~kept, "int32") * self.length
        return ops.reshape(self._starts[:, None] + ops.argsort(padding_last, axis=1), [-1])

    def to_heads(self, x: Tensor, heads: int) -> Tensor:
        x = ops.reshape(x, (self._batch, self.length, heads, x.shape[-1] // heads))
        return ops.transpose(x, (2, 0, 1, 3))

    def to_padded(self, x: Tensor) -> Tensor:
        return zero_padding(ops.reshape(x, (self._batch, self.length, x.shape[-1])), self.visible)

    def from_padded(self, x: Tensor) -> Tensor:
        return ops.reshape(x, (-1, x.shape[-1]))


class _Packed(Tokens):
    """Keeps only real tokens. One gather both pads them and splits their heads.

    For attention, a sequence is padded with copies of its last token, which `visible` hides.
    """

    def __init__(self, sentences: Sequence[Tensor]) -> None:
        super().__init__(sentences)
        within = ops.minimum(ops.arange(self.length)[None, :], self.lengths[:, None] - 1)
        self._row_of_slot = self._starts[:, None] + within
        self._slot_of_row = self._sequences * self.length + self.positions
        self._by_heads: dict[int, tuple[Tensor, Tensor]] = {}

    def _arrange(self, kept: Tensor) -> Tensor:
        self.length = ops.max(ops.pad(self.lengths, [(0, 1)], constant_values=1))
        self._starts = ops.cumsum(self.lengths, axis=0) - self.lengths
        return packing.true_places(kept)

    def to_heads(self, x: Tensor, heads: int) -> Tensor:
        there, _ = self._head_indices(heads)
        return take_rows(ops.reshape(x, (-1, x.shape[-1] // heads)), there)

    def from_heads(self, x: Tensor) -> Tensor:
        heads, head_width = x.shape[0], x.shape[-1]
        _, back = self._head_indices(heads)
        rows = take_rows(ops.reshape(x, (-1, head_width)), back)
        return ops.reshape(rows, (-1, heads * head_width))

    def to_padded(self, x: Tensor) -> Tensor:
        return zero_padding(take_rows(x, self._row_of_slot), self.visible)

    def from_padded(self, x: Tensor) -> Tensor:
        return take_rows(ops.reshape(x, (-1, x.shape[-1])), self._slot_of_row)

    def _head_indices(self, heads: int) -> tuple[Tensor, Tensor]:
        """The indices that `to_heads` and `from_heads` gather, which every block shares."""
        if heads not in self._by_heads:
            head = ops.arange(heads)
            there = self._row_of_slot[None] * heads + head[:, None, None]
            back = self._slot_of_row[:, None] + head[None, :] * (self._batch * self.length)
            self._by_heads[heads] = there, back
        return self._by_heads[heads]


class _OnePerSequence(Queries):
    def __init__(self, rows: Tensor) -> None:
        self._rows = rows

    def select(self, x: Tensor) -> Tensor:
        return take_rows(x, self._rows)

    def to_heads(self, x: Tensor, heads: int) -> Tensor:
        return ops.transpose(ops.reshape(x, (-1, 1, heads, x.shape[-1] // heads)), (2, 0, 1, 3))
