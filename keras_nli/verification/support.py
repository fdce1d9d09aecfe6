"""Combines a model's answer and word overlap into one score of how well a sentence is supported."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from keras_nli.verification.findings import Finding

# An NLI model gives a probability near 0 both to a false sentence and to a long one that lacks one
# detail. This temperature keeps the two apart.
_TEMPERATURE = 3


def support_scores(findings: Sequence[Finding]) -> list[float]:
    """The mean of the softened probability of entailment and the overlap, within bounds."""
    log_odds = np.array([finding.log_odds for finding in findings])
    overlap = np.array([finding.wording.overlap for finding in findings])
    probability, mean = expit(log_odds), (expit(log_odds / _TEMPERATURE) + overlap) / 2
    return list(np.clip(mean, 2 * probability / 3, (1 + probability) / 2).tolist())
