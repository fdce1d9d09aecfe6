"""WordNet's relations between the words of two sentences."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, look_up
from keras_nli.text.wordnet import COLUMNS, wordnet

RELATIONS = ("synonym", "antonym", "hypernym", "hyponym", "shared parent", "sibling")


@serializable
class WordRelations(Layer):
    """Six flags for two words: synonym, antonym, hypernym, hyponym, shared parent and sibling.

    Siblings share a parent in their commonest senses: "violin" and "cello" do, while "race" and
    "people" share one only in rarer senses.

    A word is its own synonym, and synonyms have no other relation. `set_vocabulary` stores each
    word's senses as a fixed weight, so a saved model does not need WordNet.

    Args:
        words: The size of the vocabulary.
        unmatched_only: Whether a word with a synonym in the other sentence loses all its other
            relations. "A man and a woman" then holds no antonyms of "A woman and a man".

    Call arguments:
        inputs: Two sentences' word ids, `[batch, a]` and `[batch, b]`.

    Returns:
        Flags, `[batch, a, b, 6]` and `[batch, b, a, 6]`, with no mask. Each says what the other
        sentence's word is to this sentence's: from "poodle", "animal" is a hypernym.

    Example:
        >>> relate = keras_nli.layers.WordRelations(words=3)
        >>> relate.set_vocabulary(["", "happy", "unhappy"])
        >>> a_to_b, b_to_a = relate([np.array([[1]]), np.array([[2]])])
        >>> np.array(a_to_b)[0, 0, 0].tolist()
        [0.0, 1.0, 0.0, 0.0, 0.0, 0.0]
    """

    def __init__(self, words: int, unmatched_only: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.unmatched_only = unmatched_only
        shape = (words, sum(COLUMNS.values()))
        self.senses = self.add_weight(shape, "zeros", "int32", trainable=False, name="senses")
        self.built = True

    def set_vocabulary(self, words: Sequence[str]) -> None:
        """Look up in WordNet the senses of `words`, the vocabulary in the order of its ids."""
        self.senses.assign(wordnet().relations(words))

    def call(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        a, b = map(self._columns, inputs)

        def share(a_column: str, b_column: str) -> Tensor:
            """`[batch, a, b]`: whether those columns of two words have a sense in common."""
            x, y = a[a_column], ops.where(b[b_column] > 0, b[b_column], -1)
            # Flat, because TensorFlow broadcasts slowly over many short axes.
            batch, rows, columns = ops.shape(x)[0], ops.shape(x)[1], ops.shape(y)[1]
            same = ops.equal(ops.reshape(x, (batch, -1, 1)), ops.reshape(y, (batch, 1, -1)))
            same = ops.any(ops.reshape(same, (batch, rows, COLUMNS[a_column], -1)), axis=2)
            return ops.any(ops.reshape(same, (batch, rows, columns, COLUMNS[b_column])), axis=3)

        synonym = share("senses", "senses")
        hypernym, hyponym = share("ancestors", "senses"), share("senses", "ancestors")
        antonym = share("opposites", "senses") | share("senses", "opposites")
        matched = synonym
        if self.unmatched_only:
            matched = ops.any(synonym, 1, keepdims=True) | ops.any(synonym, 2, keepdims=True)
        shared_parent, sibling = (
            share("parents", "parents"),
            share("first_parents", "first_parents"),
        )
        others = [x & ~matched for x in (antonym, hypernym, hyponym, shared_parent, sibling)]
        flags = [ops.cast(x, self.compute_dtype) for x in (synonym, *others)]
        # In the other direction, hypernyms and hyponyms change places.
        reverse = [flags[i] for i in (0, 1, 3, 2, 4, 5)]
        return [ops.stack(flags, -1), ops.swapaxes(ops.stack(reverse, -1), 1, 2)]

    def _columns(self, ids: Tensor) -> dict[str, Tensor]:
        rows = look_up(self.senses, ids)
        columns, start = {}, 0
        for name, width in COLUMNS.items():
            columns[name], start = rows[..., start : start + width], start + width
        return columns

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        (batch, a), (_, b) = input_shape
        return [(batch, a, b, len(RELATIONS)), (batch, b, a, len(RELATIONS))]
