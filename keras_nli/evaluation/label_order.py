"""Notices when a file's integer labels seem to be in another order than the one assumed."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from keras_nli.console import notice
from keras_nli.data.source import how_to_map
from keras_nli.evaluation import metrics
from keras_nli.evaluation.test_sets import TestSet

# How much more accurate another order must be.
_MIN_GAIN = 0.1


def tell_better_order(test: TestSet, answers: np.ndarray) -> None:
    """Warn if another order of the integer labels would give a much higher accuracy.

    `answers` holds the predicted class of each pair, as an index into `test.labels`.
    """
    if not test.assumed_numbers:
        return
    confusion = metrics.confusion(test.gold, answers, len(test.labels)) / len(answers)
    classes, better = linear_sum_assignment(confusion, maximize=True)
    accuracy, best = confusion.trace(), confusion[classes, better].sum()
    if best - accuracy >= _MIN_GAIN:
        label_map = {
            number: test.labels[better[test.labels.index(name)]]
            for number, name in sorted(test.assumed_numbers.items())
        }
        notice(
            f"Warning: {test.name} may number its labels in another order, under which accuracy "
            f"would be {best:.1%} instead of {accuracy:.1%}. If so, pass {how_to_map(label_map)}"
        )
