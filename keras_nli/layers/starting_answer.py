"""Lets a model start from a dual encoder's own answer, and learn only a correction to it."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor
from keras_nli.text.sentence_vectors import Calibration

# The log-odds of a denial that the photo does not refute, until training says otherwise.
_UNANSWERED = -0.1


@serializable
class SentenceMatch(Layer):
    """The log-odds that a photo supports a sentence, from their unit vectors.

    Its arguments are those of `Calibration`. Its call takes the two `[batch, width]` vectors and
    the sentence's `[batch]` polarity, and returns `[batch]`. That is zero with no photo.
    """

    def __init__(self, slope: float, threshold: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._calibration = Calibration(slope, threshold)

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        photo, sentence, polarity = inputs
        log_odds, answered = self._calibration.judge(ops.sum(photo * sentence, axis=1), polarity)
        log_odds = ops.where(answered, log_odds, _UNANSWERED)
        return ops.where(ops.any(ops.not_equal(photo, 0), axis=1), log_odds, 0.0)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[2]


@serializable
class StartingAnswer(Layer):
    """Each class's logit: slope · log_odds + bias + trust · correction.

    Its call takes `[batch]` log-odds and a `[batch, classes]` correction. No gradient changes its
    weights: `fit` sets the line before training, and afterwards sets `trust` to 0 if the correction
    has not helped. Until then, the first class is the one that the log-odds are for.
    """

    def __init__(self, classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.slope, self.bias, self.trust = (
            self.add_weight((classes,), start, trainable=False, name=name)
            for name, start in {"slope": "zeros", "bias": "zeros", "trust": "ones"}.items()
        )
        self.slope.assign(ops.one_hot(0, classes))
        self.built = True

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        log_odds, correction = inputs
        return self.slope * log_odds[:, None] + self.bias + self.trust * correction

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[1]
