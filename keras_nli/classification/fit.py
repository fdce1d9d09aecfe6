"""Estimates, with no training, the chance that a text fits any of its classes.

It is a logistic regression, whose weights come from tools/fit_other.py. Among many classes some
wrong one is nearly always entailed, so the more there are, the more the cosine counts.
"""

import math

import numpy as np
import scipy

# The model counts for this many of the closest classes, so a shortlist as long changes nothing.
_CLOSEST = 5
# Of the soft maximum of the cosines. To be near several classes says more than to be near one.
_SHARPNESS = 20

WEIGHTS = (0.65, 2.67, -1.4, 2.43)
# For a text or a class that the encoder cannot read.
WEIGHTS_WITHOUT_COSINES = (0.31, 0.0, -0.17, 1.78)


def features(log_odds: np.ndarray, cosines: np.ndarray, scored: np.ndarray) -> list[float]:
    """From the `scored` classes' log-odds of entailment, and every class's cosine."""
    classes = len(cosines)
    if np.isnan(cosines).any():
        return [float(log_odds.max()), 0.0, math.log(classes), 1.0]
    entailed = log_odds[np.argsort(-cosines[scored])[:_CLOSEST]].max()
    nearness = scipy.special.logsumexp(_SHARPNESS * cosines) / _SHARPNESS
    return [entailed / classes**0.5, nearness * math.log(classes), math.log(classes), 1.0]


def chance(log_odds: np.ndarray, cosines: np.ndarray, scored: np.ndarray) -> float:
    weights = WEIGHTS_WITHOUT_COSINES if np.isnan(cosines).any() else WEIGHTS
    return float(scipy.special.expit(np.dot(weights, features(log_odds, cosines, scored))))
