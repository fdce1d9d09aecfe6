"""A convolution over a dependency tree."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.kernels import switch, tokenwise
from keras_nli.layers.masking import Shape, Tensor


@serializable
class TreeConvolution(Layer):
    """Convolves each word with the words that depend on it (Mou et al. 2016).

        y_i = relu(W x_i + Σ_{c depends on i} W_relation(c) x_c + b)

    Args:
        units: The width of y.
        relations: The number of relation matrices. Higher ids share the last.

    Call arguments:
        inputs: `[words, governors, relations]`. The words are `[batch, length, width]`. The other
            two are `[batch, length]` integers: the position, from 1, of the word that each word
            depends on (0 for the root and for padding), and the id of that relation.

    Returns:
        y, `[batch, length, units]`, with the words' mask.

    Example:
        >>> words = np.random.rand(1, 3, 8)  # A dog runs
        >>> governors, relations = np.array([[2, 3, 0]]), np.array([[1, 2, 0]])
        >>> convolve = keras_nli.layers.TreeConvolution(units=4, relations=3)
        >>> tuple(convolve([words, governors, relations]).shape)
        (1, 3, 4)
    """

    def __init__(self, units: int, relations: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.relations = units, relations

    def build(self, input_shape: Shape) -> None:
        width = input_shape[0][-1]
        self.from_word = self.dense("from_word", width, self.units)
        # Small, so that a word starts with the same features whatever depends on it.
        initializer = keras.initializers.RandomNormal(stddev=0.025 * width**-0.5)
        self.kernel = self.add_weight(
            (self.relations, width, self.units), initializer, name="kernel"
        )

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        x, governors, relations = inputs
        relations = ops.minimum(ops.cast(relations, "int32"), self.relations - 1)
        if switch.fast():
            from_dependent = tokenwise.by_kind(x, relations, ops.convert_to_tensor(self.kernel))
        else:
            kinds = ops.one_hot(relations, self.relations, dtype=x.dtype)
            from_dependent = ops.sum(
                ops.einsum("bld,rdu->blru", x, self.kernel) * kinds[..., None], axis=2
            )
        positions = ops.cumsum(ops.ones_like(governors), axis=1)
        depends = ops.cast(positions[:, :, None] == governors[:, None, :], x.dtype)
        return ops.relu(self.from_word(x) + ops.matmul(depends, from_dependent))

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[0][:2], self.units)
