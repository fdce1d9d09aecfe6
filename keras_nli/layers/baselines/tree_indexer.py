"""A tree over the states of an LSTM."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.masking import Shape, Tensor
from keras_nli.layers.recurrent_steps import lstm_step, scan_tokens, zeros_for
from keras_nli.layers.tree_lstm import TreeLSTM


@serializable
class TreeIndexer(TreeLSTM):
    """NTI-SLSTM-LSTM (Munkhdalai and Yu 2016b). The leaves are an LSTM's h and c. Above them:

        [u; i; f; o] = Dense(h) for each child, with weights of its own
        c = Σ_children σ(i) ⊙ tanh(u) + σ(f) ⊙ c_child          h = σ(o_L + o_R) ⊙ tanh(c)

    Args:
        units: The width of a node's state.

    Call arguments:
        inputs: `[sentences, trees]`, two lists with an entry for each sentence. A sentence is its
            word vectors, `[batch, length, width]`. Its tree is `[batch, nodes, 4]`, as `TreeLSTM`
            describes it, and the tree's leaves are the words, in order.

    Returns:
        A list of each sentence's states h, `[batch, nodes, units]`, masked and zero for padding;
        and a list of each root's h, `[batch, units]`.

    Example:
        >>> tree = np.array([[[0, 0, 0, 1], [0, 1, 3, 2], [0, 0, 0, 1]]])  # Two leaves and a root.
        >>> words = np.random.rand(1, 2, 8)
        >>> (states,), (root,) = keras_nli.layers.TreeIndexer(4)([[words], [tree]])
        >>> tuple(states.shape), tuple(root.shape)
        ((1, 3, 4), (1, 4))
    """

    def build(self, input_shape: Shape) -> None:
        n = self.units
        self.word_gates = self.dense("word_gates", input_shape[0][0][-1], 4 * n)
        self.state_gates = self.dense("state_gates", n, 4 * n, use_bias=False)
        self.left, self.right = (self.dense(name, n, 4 * n) for name in ("left", "right"))

    def call(self, inputs: Sequence[Sequence[Tensor]]) -> tuple[list[Tensor], list[Tensor]]:
        sentences, trees = inputs
        return super().call([list(map(self._leaves, sentences, trees)), trees])

    def _leaves(self, words: Tensor, tree: Tensor) -> Tensor:
        """For each node that is a leaf, its word's `[h; c]`."""
        leaves = ops.cumsum(ops.cast(tree[..., 3] == 1, "int32"), axis=1)
        positions = ops.cumsum(ops.ones_like(words[..., 0], "int32"), axis=1)
        states = scan_tokens(
            lambda gates, h, c: lstm_step(gates + self.state_gates(h), c),
            [zeros_for(words, self.units)] * 2,
            [self.word_gates(words)],
            positions <= leaves[:, -1:],
            keep=2,
        )
        word_of_node = ops.cast(leaves[..., None] == positions[:, None], words.dtype)
        return ops.matmul(word_of_node, ops.concatenate(states, -1))

    def _project(self, x: Tensor) -> Tensor:
        return x

    def _cell(self, from_x: Tensor, left: Tensor = None, right: Tensor = None) -> Tensor:
        if left is None:
            return from_x
        c: Any = 0
        out: Any = 0
        for dense, child in ((self.left, left), (self.right, right)):
            h_child, c_child = ops.split(child, 2, -1)
            u, i, f, o = ops.split(dense(h_child), 4, -1)
            c, out = c + ops.sigmoid(i) * ops.tanh(u) + ops.sigmoid(f) * c_child, out + o
        return ops.concatenate([ops.sigmoid(out) * ops.tanh(c), c], -1)
