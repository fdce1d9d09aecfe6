"""A linear model over words and pairs of words."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, look_up, zero_padding

_PRIME, _MULTIPLIER = 2**31 - 1, 1_000_003


@serializable
class HashedFeatures(Layer):
    """The lexicalised features of Bowman et al. 2015, hashed, weighted and summed.

    The features are the hypothesis's unigrams and bigrams; each pair of a premise word and a
    hypothesis word with the same part of speech; and each pair of bigrams whose second words have
    the same part of speech.

    Args:
        units: The number of classes.
        buckets: The number of weights for each class. Features with the same hash share one.
        l2: The factor on the squares of the weights that a pair uses, which are added to the loss.

    Call arguments:
        inputs: `[premise, hypothesis, premise_tags, hypothesis_tags]`: a positive integer for each
            word and for its part of speech, `[batch, length]`, with 0 for padding.

    Returns:
        Logits, `[batch, units]`.

    Example:
        >>> premise, hypothesis = np.array([[11, 12, 13]]), np.array([[11, 14]])
        >>> premise_tags, hypothesis_tags = np.array([[1, 2, 3]]), np.array([[1, 2]])
        >>> score = keras_nli.layers.HashedFeatures(units=3, buckets=1024)
        >>> tuple(score([premise, hypothesis, premise_tags, hypothesis_tags]).shape)
        (1, 3)
    """

    def __init__(self, units: int, buckets: int, l2: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.buckets, self.l2 = units, buckets, l2
        self.table = self.add_weight((buckets, units), "zeros", autocast=False, name="table")
        self.built = True

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        p, h, p_tags, h_tags = (ops.cast(x, "int64") for x in inputs)
        p_bigrams, h_bigrams = (_hash(ops.pad(x[:, :-1], [(0, 0), (1, 0)]) + 1, x) for x in (p, h))
        both_are_words = (p > 0)[:, :, None] & (h > 0)[:, None]
        same_tag = (p_tags[:, :, None] == h_tags[:, None]) & both_are_words
        groups = [
            (h, h > 0),
            (h_bigrams, h > 0),
            (_hash(p[:, :, None], h[:, None]), same_tag),
            (_hash(p_bigrams[:, :, None], h_bigrams[:, None]), same_tag),
        ]
        flat = (ops.shape(p)[0], -1)
        rows = [
            ops.reshape(_hash(keys, i) % self.buckets, flat) for i, (keys, _) in enumerate(groups)
        ]
        present = ops.concatenate([ops.reshape(flags, flat) for _, flags in groups], axis=1)
        rows = ops.where(present, ops.concatenate(rows, axis=1), 0)
        weights = zero_padding(look_up(self.table, rows), present)
        if self.l2:
            self.add_loss(self.l2 * ops.mean(ops.sum(ops.square(weights), axis=(1, 2))))
        return ops.cast(ops.sum(weights, axis=1), self.compute_dtype)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0][0], self.units)


def _hash(a: Tensor, b: Tensor) -> Tensor:
    return (a * _MULTIPLIER + b) % _PRIME
