"""Notices when a file's integer labels seem to be in another order than the one assumed."""

import shlex

import numpy as np
from scipy.optimize import linear_sum_assignment

from keras_nli.console import notice
from keras_nli.evaluation.test_sets import TestSet

# How much more accurate another order must be.
_MIN_GAIN = 0.1


def tell_better_order(test: TestSet, answers: np.ndarray) -> None:
    """Warn if another order of the integer labels would give a much higher accuracy.

    `answers` holds the predicted class of each pair, as an index into `test.labels`.
    """
    if not test.assumed_numbers:
        return
    confusion = np.zeros((len(test.labels), len(test.labels)))
    np.add.at(confusion, (test.gold, answers), 1 / len(answers))
    classes, better = linear_sum_assignment(confusion, maximize=True)
    accuracy, best = confusion.trace(), confusion[classes, better].sum()
    if best - accuracy >= _MIN_GAIN:
        options = " ".join(
            "--label-map " + shlex.quote(f"{number}={test.labels[better[test.labels.index(name)]]}")
            for number, name in sorted(test.assumed_numbers.items())
        )
        notice(
            f"Warning: {test.name} may number its labels in another order, under which accuracy "
            f"would be {best:.1%} instead of {accuracy:.1%}. If so, pass {options}"
        )
