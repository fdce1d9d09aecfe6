"""An LSTM over a binary tree, from the leaves to the root."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.block_orthogonal import BlockOrthogonal
from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels import tree as kernel
from keras_nli.layers.masking import Shape, Tensor, with_width, zero_padding


@serializable
class TreeLSTM(Layer):
    """The binary tree-LSTM of Chen et al. 2017, in which every node also reads an input.

        i   = σ(W_i x + U_i [h_L; h_R] + b_i)          o likewise; u likewise, with tanh
        f_L = σ(W_f x + U_L [h_L; h_R] + b_f)          f_R likewise, with U_R
        c   = f_L ⊙ c_L + f_R ⊙ c_R + i ⊙ u            h = o ⊙ tanh(c)

    A tree is `[batch, nodes, 4]` integers. A node's columns are its word id, which this layer
    ignores; the positions of its left and right children, counted from 1; and its height. A leaf
    has children 0 and height 1. Padding is rows of zeros, at the end.

    Args:
        units: The width of a node's state.

    Call arguments:
        inputs: `[sentences, trees]`, two lists with an entry for each sentence. A sentence is its
            nodes' inputs x, `[batch, nodes, width]`.

    Returns:
        A list of each sentence's states h, `[batch, nodes, units]`, masked and zero for padding;
        and a list of each root's h, `[batch, units]`.

    Example:
        >>> tree = np.array([[[0, 0, 0, 1], [0, 1, 3, 2], [0, 0, 0, 1]]])  # Two leaves and a root.
        >>> (states,), (root,) = keras_nli.layers.TreeLSTM(4)([[np.random.rand(1, 3, 8)], [tree]])
        >>> tuple(states.shape), tuple(root.shape)
        ((1, 3, 4), (1, 4))
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape: Shape) -> None:
        width, units = input_shape[0][0][-1], self.units
        self.from_input = self.dense(
            "from_input", width, 4 * units, kernel_initializer=BlockOrthogonal(4)
        )
        self.from_children = self.dense(
            "from_children",
            2 * units,
            5 * units,
            use_bias=False,
            kernel_initializer=BlockOrthogonal(5),
        )

    def call(self, inputs: Sequence[Sequence[Tensor]]) -> tuple[list[Tensor], list[Tensor]]:
        sentences, trees = inputs
        trees = [ops.cast(tree, "int32") for tree in trees]
        if switch.fast():
            states = kernel.recurse(self._project, self._cell, sentences, trees)
        else:
            states = list(map(self._level_by_level, sentences, trees))
        hidden = [state[..., : self.units] for state in states]
        roots = [ops.argmax(tree[..., 3], axis=1)[:, None, None] for tree in trees]
        return hidden, [
            ops.take_along_axis(h, root, 1)[:, 0] for h, root in zip(hidden, roots, strict=True)
        ]

    def _project(self, x: Tensor) -> Tensor:
        """The input's share of the gates, W x + b, for all nodes at once."""
        return self.from_input(x)

    def _cell(self, from_x: Tensor, left: Tensor = None, right: Tensor = None) -> Tensor:
        """A node's `[h; c]` from its children's."""
        i, o, u, f = ops.split(from_x, 4, axis=-1)
        kept = 0
        if left is not None:
            (h_left, c_left), (h_right, c_right) = ops.split(left, 2, -1), ops.split(right, 2, -1)
            from_h = self.from_children(ops.concatenate([h_left, h_right], axis=-1))
            h_i, h_o, h_u, f_left, f_right = ops.split(from_h, 5, axis=-1)
            i, o, u = i + h_i, o + h_o, u + h_u
            kept = ops.sigmoid(f + f_left) * c_left + ops.sigmoid(f + f_right) * c_right
        c = ops.sigmoid(i) * ops.tanh(u) + kept
        return ops.concatenate([ops.sigmoid(o) * ops.tanh(c), c], axis=-1)

    def _level_by_level(self, sentence: Tensor, tree: Tensor) -> Tensor:
        """Each node's `[h; c]`, with stock operations.

        Every step computes all nodes, and keeps those of the current height. That wastes
        arithmetic, but it is fast on a GPU.
        """
        from_x, heights = self._project(sentence), tree[..., 3]
        positions = ops.cumsum(ops.ones_like(heights), axis=1)[:, None, :]
        children = [
            ops.cast(ops.equal(tree[..., side, None], positions), from_x.dtype) for side in (1, 2)
        ]

        def step(height: Tensor, states: Tensor) -> Tensor:
            new = self._cell(from_x, *(ops.matmul(child, states) for child in children))
            return ops.where(ops.equal(heights, height)[..., None], new, states)

        leaves = zero_padding(self._cell(from_x), ops.equal(heights, 1))
        return ops.fori_loop(2, ops.max(heights) + 1, step, leaves)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return [tree[..., 3] > 0 for tree in inputs[1]], [None] * len(inputs[1])

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        shapes = input_shape[0]
        return list(with_width(shapes, self.units)), [(shape[0], self.units) for shape in shapes]
