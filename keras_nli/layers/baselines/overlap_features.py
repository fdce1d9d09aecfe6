"""How much of a hypothesis its premise repeats."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor

_WORD_CLASSES = (1, 2, 3, 4)  # Noun, verb, adjective and adverb.


@serializable
class OverlapFeatures(Layer):
    """The unlexicalised features of Bowman et al. 2015, 15 numbers for each pair.

    In order, they are the difference in length; the hypothesis's BLEU against the premise, for
    n-grams up to each length from 1 to 4; and the count and the share of the hypothesis's words
    that the premise has, overall and then for nouns, verbs, adjectives and adverbs. Lengths and
    counts are divided by 10, to be on the scale of the rest.

    Call arguments:
        inputs: `[premise, hypothesis, word_classes]`, `[batch, length]` each. The sentences have a
            positive integer for each word, and 0 for padding. The classes are the hypothesis's: 1
            to 4 for noun, verb, adjective and adverb, and otherwise 0.

    Returns:
        `[batch, 15]`.

    Example:
        >>> premise, hypothesis = np.array([[11, 12, 13]]), np.array([[11, 14]])
        >>> word_classes = np.array([[1, 2]])
        >>> tuple(keras_nli.layers.OverlapFeatures()([premise, hypothesis, word_classes]).shape)
        (1, 15)
    """

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        premise, hypothesis, classes = inputs
        p_length, h_length = (self._count(x > 0) for x in (premise, hypothesis))
        shared, repeated = _same(hypothesis, premise), _same(hypothesis, hypothesis)

        features, product = [(p_length - h_length) / 10], 1.0
        brevity = ops.exp(ops.minimum(1 - p_length / ops.maximum(h_length, 1), 0))
        matches, repeats = shared, repeated
        for n in range(1, 5):
            # An n-gram counts no more often than the premise has it.
            times = ops.maximum(self._count(repeats), 1)
            hits = ops.sum(ops.minimum(self._count(matches), times) / times, axis=1)
            product *= hits / ops.maximum(h_length - n + 1, 1)
            features.append(brevity * product ** (1 / n))
            matches, repeats = shared & _next(matches), repeated & _next(repeats)

        found = ops.any(shared, axis=2)
        for chosen in [hypothesis > 0, *(classes == c for c in _WORD_CLASSES)]:
            count = self._count(found & chosen)
            features += [count / 10, count / ops.maximum(self._count(chosen), 1)]
        return ops.stack(features, axis=1)

    def _count(self, flags: Tensor) -> Tensor:
        return ops.sum(ops.cast(flags, self.compute_dtype), axis=-1)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0][0], 15)


def _same(a: Tensor, b: Tensor) -> Tensor:
    """`[batch, i, j]`: whether word i of `a` is real and equals word j of `b`."""
    return (a[:, :, None] == b[:, None, :]) & (a > 0)[:, :, None]


def _next(same: Tensor) -> Tensor:
    """Move each `[i + 1, j + 1]` to `[i, j]`, to extend matching n-grams by one word."""
    return ops.pad(same[:, 1:, 1:], [(0, 0), (0, 1), (0, 1)], constant_values=False)
