"""Turns the model's answers and the wording into the probability that a sentence is supported.

A logistic regression gives each sentence its log-odds, and a soft minimum pools them over the
answer. tools/fit_verify.py fits the weights, with supported and unsupported claims equally likely.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from keras_nli.verification.findings import Finding
from keras_nli.verification.weights import WEIGHTS

# The temperature of the soft minimum. At 1, a few true sentences could outweigh a false one.
SOFTNESS = 0.5
# Beyond these, the weights would be applied where they were not fitted.
_MAX_LOG_ODDS, _MAX_SENTENCES = 8, 10
_SHORT_ANSWER_SENTENCES = 3
_MANY_NEW_WORDS = 3
# Log-odds, for probabilities of about 0.88 and 0.98.
_CONFIDENT, _VERY_CONFIDENT = 2, 4
_SURE_CONTRADICTION = 0.9


def features(finding: Finding) -> dict[str, float]:
    """What the regression knows of one sentence."""
    log_odds = np.clip([look.log_odds for look in finding.looks], -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    return {
        "intercept": 1,
        "log_odds": float(log_odds.mean()),
        "new_words": math.log1p(finding.wording.new_words),
        "closest_overlap": finding.wording.closest_overlap,
        # A model often rejects a long sentence that is true, since it joins several passages.
        "words": math.log(max(finding.wording.words, 1)),
    }


def length_feature(sentences: int) -> float:
    """What offsets the minimum, which falls by chance as an answer grows."""
    return math.log(min(sentences, _MAX_SENTENCES))


def support_scores(
    findings: Sequence[Finding], weights: Mapping[str, float] = WEIGHTS
) -> list[float]:
    """The score of each sentence of one claim. The lowest is the claim's own.

    A sentence gets the score that the claim would have without its weaker sentences, so a true
    sentence does not suffer from a false one beside it.
    """
    alone = [
        sum(weights[name] * value for name, value in features(finding).items())
        if finding.looks
        else -math.inf
        for finding in findings
    ]
    scores, pooled = [0.0] * len(findings), -math.inf
    strongest_first = sorted(range(len(findings)), key=lambda place: -alone[place])
    for place in strongest_first:
        if not (finding := findings[place]).looks:
            break
        pooled = float(np.logaddexp(pooled, -alone[place] / SOFTNESS))
        log_odds = -SOFTNESS * pooled + weights["sentences"] * length_feature(len(findings))
        # Where the model can be relied on, nothing else may carry the score across 0.5.
        if _is_plainly_unsupported(finding, len(findings)):
            log_odds = min(log_odds, weights["log_odds"] * finding.log_odds)
        elif _is_plainly_supported(finding):
            log_odds = max(log_odds, weights["log_odds"] * finding.log_odds)
        scores[place] = float(expit(log_odds))
    return scores


def _is_plainly_unsupported(finding: Finding, sentences: int) -> bool:
    wording, best = finding.wording, max(look.log_odds for look in finding.looks)
    if finding.evidence.is_whole and sentences == 1:
        return finding.log_odds < 0
    if finding.contradiction >= _SURE_CONTRADICTION or (best < 0 and wording.has_new_number):
        return True
    is_simple = finding.is_short or sentences <= _SHORT_ANSWER_SENTENCES
    if best < -_CONFIDENT and (is_simple or wording.new_share >= 0.5):
        return True
    return best < -_VERY_CONFIDENT and wording.new_words >= _MANY_NEW_WORDS


def _is_plainly_supported(finding: Finding) -> bool:
    return finding.log_odds > _CONFIDENT and (finding.is_short or finding.evidence.is_whole)
