"""ESIM's initialiser for recurrent layers."""

from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class BlockOrthogonal(keras.initializers.Initializer):
    """Makes each gate's block of a kernel orthogonal on its own.

    Every call draws new blocks; `keras.utils.set_random_seed` fixes the sequence.

    Args:
        blocks: How many gates lie side by side in the kernel: 4 for an LSTM, and 3 for a GRU.

    Call arguments:
        shape: The kernel's `(rows, columns)`. `blocks` must divide the columns.
        dtype: The kernel's type.

    Returns:
        A tensor of that shape.

    Example:
        >>> kernel = keras_nli.layers.BlockOrthogonal(4)((3, 12))
        >>> first_gate = np.array(kernel)[:, :3]
        >>> np.allclose(first_gate.T @ first_gate, np.eye(3), atol=1e-5)
        True
    """

    def __init__(self, blocks: int = 4) -> None:
        self.blocks = blocks

    def __call__(self, shape: Shape, dtype: Any = None) -> Tensor:
        rows, columns = shape
        if columns % self.blocks:
            raise ValueError(f"`blocks` must divide the {columns} columns. Received: {self.blocks}")
        block = (rows, columns // self.blocks)
        gates = [keras.initializers.Orthogonal()(block, dtype) for _ in range(self.blocks)]
        return ops.concatenate(gates, axis=1)

    def get_config(self) -> dict[str, Any]:
        return {"blocks": self.blocks}
