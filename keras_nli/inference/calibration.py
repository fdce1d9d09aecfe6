"""Temperature scaling (Guo et al. 2017), which makes a model's confidence match its accuracy."""

from types import ModuleType
from typing import Any

import numpy as np
import scipy  # It loads each submodule on first use, which lets training start seconds sooner.


def log_probabilities(probabilities: Any, ops: ModuleType = np) -> Any:
    """Logarithms that stay finite where a probability is 0."""
    return ops.log(ops.maximum(probabilities, 1e-30))


def scale(probabilities: Any, temperature: float, ops: ModuleType = np) -> Any:
    """Divide the logits of `[pairs, classes]` probabilities by a temperature.

    `ops` is NumPy for arrays, or `keras.ops` for the tensors of an export.
    """
    logits = log_probabilities(probabilities, ops) / temperature
    weights = ops.exp(logits - ops.max(logits, axis=1, keepdims=True))
    return weights / ops.sum(weights, axis=1, keepdims=True)


def fit_temperature(gold: np.ndarray, probabilities: np.ndarray) -> float:
    """The temperature that makes the gold labels likeliest, from 1/4 to 10.

    As in Platt scaling, a gold label counts as slightly less than certain. Otherwise a validation
    set with no mistakes would drive every probability to 0 or 1.
    """
    doubt, classes = 1 / (len(gold) + 2), probabilities.shape[1]
    targets = (1 - doubt) * np.eye(classes)[gold] + doubt / classes

    def loss(log_temperature: float) -> float:
        scaled = scale(probabilities.astype(float), np.exp(log_temperature))
        return -(targets * np.log(scaled + 1e-300)).sum(1).mean()

    return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=np.log([0.25, 10])).x))
