"""Word vectors, of which only some are trained."""

from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, look_up


@serializable
class WordEmbedding(Layer):
    """Looks up word vectors. Id 0 is padding, and is masked.

    Words that training never sees are kept in a frozen matrix, so that a larger vocabulary neither
    slows a training step nor enlarges the optimizer's state.

    Args:
        words: The size of the vocabulary.
        width: The width of a vector.
        trained_words: How many of the first words are trained. `None` means all.
        initializer: The name of the Keras initializer of the vectors.

    Call arguments:
        inputs: Word ids, `[batch, length]`, with 0 for padding.

    Returns:
        `[batch, length, width]`, masked where the id is 0.

    Example:
        >>> embed = keras_nli.layers.WordEmbedding(words=100, width=8, trained_words=20)
        >>> embed.set_vectors(np.random.rand(100, 8))
        >>> tuple(embed(np.array([[5, 70, 0]])).shape)
        (1, 3, 8)
    """

    def __init__(
        self,
        words: int,
        width: int,
        trained_words: int | None = None,
        initializer: str = "uniform",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.words, self.width = words, width
        self.trained_words = words if trained_words is None else trained_words
        if not 0 <= self.trained_words <= words:
            raise ValueError(
                f"`trained_words` must be from 0 to {words}. Received: {trained_words}"
            )
        sizes = {"trained": self.trained_words, "frozen": words - self.trained_words}
        self.tables = [
            self.add_weight(
                (size, width), initializer, trainable=name == "trained", autocast=False, name=name
            )
            for name, size in sizes.items()
            if size
        ]
        self.built = True

    def set_vectors(self, vectors: Any) -> None:
        """Assign all vectors from one `[words, width]` array."""
        parts = [vectors[: self.trained_words], vectors[self.trained_words :]]
        for table, part in zip(self.tables, (part for part in parts if len(part)), strict=True):
            table.assign(part)

    def get_vectors(self) -> Any:
        """All vectors, as one `[words, width]` array."""
        return ops.convert_to_numpy(ops.concatenate(self.tables))

    def call(self, inputs: Tensor) -> Tensor:
        vectors = look_up(self.tables[0], ops.minimum(inputs, self.tables[0].shape[0] - 1))
        if len(self.tables) == 2:
            frozen = look_up(self.tables[1], ops.maximum(inputs - self.trained_words, 0))
            vectors = ops.where((inputs < self.trained_words)[..., None], vectors, frozen)
        return ops.cast(vectors, self.compute_dtype)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> Tensor:
        return ops.not_equal(inputs, 0)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.width)
