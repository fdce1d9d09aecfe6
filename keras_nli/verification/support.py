"""Combines a model's answer and word overlap into one score of how well a sentence is supported."""

import numpy as np
from scipy.special import expit, logsumexp

# An NLI model gives a probability near 0 both to a false sentence and to a long one that lacks one
# detail. This temperature keeps the two apart.
_TEMPERATURE = 3


def support_score(logits: np.ndarray, entailment: int, overlap: float) -> float:
    """The mean of the softened probability of entailment and the overlap, from 0 to 1.

    The score is then held between bounds that the probability sets. At the default threshold of
    0.6, wording therefore decides only where that probability is between 0.2 and 0.9.

    Args:
        logits: The model's logits for the evidence and the sentence, `[labels]`.
        entailment: The position of entailment among them.
        overlap: How much of the sentence's wording is in the evidence.
    """
    log_odds = logits[entailment] - logsumexp(np.delete(logits, entailment))
    probability, softened = expit(log_odds), expit(log_odds / _TEMPERATURE)
    return float(np.clip((softened + overlap) / 2, 2 * probability / 3, (1 + probability) / 2))
