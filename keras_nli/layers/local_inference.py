"""ESIM's comparison of two sentences, token by token."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.kernels import switch
from keras_nli.layers.masking import Shape, Tensor, map_tokens, sentences_and_masks, with_width
from keras_nli.layers.soft_alignment import SoftAlignment


@serializable
class LocalInference(Layer):
    """Aligns two sentences and compares each token with its counterpart (Chen et al. 2017).

        ã, b̃ = SoftAlignment(a, b)
        m_a  = relu(Dense([a; ã; a − ã; a ⊙ ã]))        and likewise m_b

    Args:
        units: The width of the projection. With `None`, the joined terms are returned as they are.
        enhance: Whether to include the difference and the product.
        kernel_initializer: The initialiser of the projection's kernel.

    Call arguments:
        inputs: `[a, b]`: two sentences, `[batch, a, width]` and `[batch, b, width]`.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies them.

    Returns:
        `[m_a, m_b]`, `[batch, length, units]` each, with their sentences' masks and zeros for
        padding; and the alignment weights, `[batch, a, b]` and `[batch, b, a]`.

    Example:
        >>> a, b = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> (m_a, m_b), (a_to_b, b_to_a) = keras_nli.layers.LocalInference(4)([a, b])
        >>> tuple(m_a.shape), tuple(a_to_b.shape)
        ((2, 7, 4), (2, 7, 5))
    """

    def __init__(
        self,
        units: int | None = None,
        enhance: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.enhance = units, enhance
        self.kernel_initializer = keras.initializers.get(kernel_initializer)

    def build(self, input_shape: Shape) -> None:
        self.alignment = self.child(SoftAlignment, input_shape, name="alignment")
        self.joined_width = input_shape[0][-1] * (4 if self.enhance else 2)
        if self.units:
            self.projection = self.dense(
                "projection",
                self.joined_width,
                self.units,
                kernel_initializer=self.kernel_initializer,
            )

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> tuple[list[Tensor], list[Tensor]]:
        sentences, masks = sentences_and_masks(inputs, mask)
        aligned, weights = self.alignment(sentences, mask=masks)
        return map_tokens(self._compare, sentences, aligned, masks=masks), weights

    def _compare(self, x: Tensor, aligned: Tensor) -> Tensor:
        return ops.relu(self._project(x, aligned)) if self.units else self._join(x, aligned)

    def _join(self, x: Tensor, aligned: Tensor) -> Tensor:
        terms = [x, aligned, x - aligned, x * aligned] if self.enhance else [x, aligned]
        return ops.concatenate(terms, axis=-1)

    def _project(self, x: Tensor, aligned: Tensor) -> Tensor:
        if not (self.enhance and switch.fast()):
            return self.projection(self._join(x, aligned))
        w_x, w_aligned, w_product = switch.from_weights(self._folded_kernel)
        return x @ w_x + aligned @ w_aligned + (x * aligned) @ w_product + self.projection.bias

    def _folded_kernel(self) -> list[Tensor]:
        """The difference is linear, so its weights fold into those of its two terms."""
        kernel, n = ops.convert_to_tensor(self.projection.kernel), self.joined_width // 4
        w_x, w_aligned, w_difference, w_product = ops.unstack(ops.reshape(kernel, (4, n, -1)))
        return [w_x + w_difference, w_aligned - w_difference, w_product]

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return self.alignment.compute_mask(inputs, previous_mask)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        _, weights = self.alignment.compute_output_shape(input_shape)
        return list(with_width(input_shape, self.units or self.joined_width)), weights

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "enhance": self.enhance,
            "kernel_initializer": keras.initializers.serialize(self.kernel_initializer),
        }
