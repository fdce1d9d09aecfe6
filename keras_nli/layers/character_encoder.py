"""Word vectors made from spelling."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.kernels import switch, tokenwise
from keras_nli.layers.masking import Shape, Tensor, masked_max, zero_padding


@serializable
class CharacterEncoder(Layer):
    """Convolves each word's characters and keeps each filter's highest response.

        max over the word's characters of relu(Conv1D(embedding))

    The convolution is zero-padded, so a word may be shorter than a filter.

    Args:
        symbols: The number of character ids, including 0.
        width: The width of a character's vector.
        filters: The number of filters of each size.
        kernel_sizes: The filters' sizes, in characters.

    Call arguments:
        inputs: Character ids, `[batch, length, characters]`, with 0 for padding.

    Returns:
        `[batch, length, filters * len(kernel_sizes)]`. A word with no characters is zero, and is
        masked.

    Example:
        >>> character_ids = np.array([[[3, 1, 20], [1, 0, 0]]])  # Two words.
        >>> encode = keras_nli.layers.CharacterEncoder(symbols=30, filters=4, kernel_sizes=(1, 3))
        >>> tuple(encode(character_ids).shape)
        (1, 2, 8)
    """

    def __init__(
        self,
        symbols: int,
        width: int = 8,
        filters: int = 100,
        kernel_sizes: Sequence[int] = (5,),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.symbols, self.width, self.filters = symbols, width, filters
        self.kernel_sizes = tuple(kernel_sizes)

    def build(self, input_shape: Shape) -> None:
        self.embedding = self.child(
            keras.layers.Embedding, (None, None), self.symbols, self.width, name="embedding"
        )
        self.convolutions = [
            self.child(
                keras.layers.Conv1D,
                (None, None, self.width),
                self.filters,
                size,
                padding="same",
                activation="relu",
                name=f"convolution_{size}",
            )
            for size in self.kernel_sizes
        ]

    def call(self, inputs: Tensor) -> Tensor:
        batch, length, characters = ops.shape(inputs)
        words = ops.reshape(inputs, (-1, characters))
        fast = switch.fast()
        vectors = tokenwise.on_distinct_rows(self._encode, words) if fast else self._encode(words)
        return ops.reshape(vectors, (batch, length, vectors.shape[-1]))

    def _encode(self, words: Tensor) -> Tensor:
        mask = ops.not_equal(words, 0)
        x = zero_padding(self.embedding(words), mask)
        return ops.concatenate([masked_max(conv(x), mask) for conv in self.convolutions], axis=-1)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> Tensor:
        return ops.any(ops.not_equal(inputs, 0), axis=-1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:2], self.filters * len(self.kernel_sizes))
