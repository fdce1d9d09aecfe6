"""Puts a tree's nodes in the order in which an LSTM should read them."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class BottomUp(Layer):
    """Reorders nodes level by level from the leaves, and from left to right within a level.

    Args:
        root: Whether to keep the root, which comes last. If not, it is masked.

    Call arguments:
        inputs: `[nodes, tree]`: the nodes' vectors, `[batch, nodes, width]`, and the tree,
            `[batch, nodes, 4]`, as `TreeLSTM` describes it.

    Returns:
        The reordered nodes, `[batch, nodes, width]`, with the padding last and masked.

    Example:
        >>> tree = np.array([[[0, 0, 0, 1], [0, 1, 3, 2], [0, 0, 0, 1]]])  # Two leaves and a root.
        >>> nodes = np.array([[[10.0], [20.0], [30.0]]])
        >>> np.array(keras_nli.layers.BottomUp()([nodes, tree])).tolist()
        [[[10.0], [30.0], [20.0]]]
    """

    def __init__(self, root: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.root = root

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        nodes, tree = inputs
        heights = ops.cast(tree[..., 3], "int32")
        positions = ops.cumsum(ops.ones_like(heights), axis=1)
        # Sort by height and then by position. A node's rank counts the nodes up to itself.
        keys = heights * ops.max(positions) + positions
        not_after = (keys[:, None, :] <= keys[:, :, None]) & (heights > 0)[:, None, :]
        ranks = ops.sum(ops.cast(not_after, "int32"), axis=2)  # From 1; 0 for padding.
        return ops.matmul(ops.cast(positions[:, :, None] == ranks[:, None, :], nodes.dtype), nodes)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Tensor:
        real = ops.cast(inputs[1][..., 3] > 0, "int32")
        count = ops.sum(real, axis=1, keepdims=True)
        if not self.root:
            count -= 1
        return ops.cumsum(ops.ones_like(real), axis=1) <= count

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0]
