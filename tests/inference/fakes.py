"""A scorer whose answers can be worked out on paper."""

import re

import numpy as np
from scipy.special import softmax

from keras_nli.data.labels import meaning
from keras_nli.inference.predictor import Predictor
from keras_nli.inference.scorer import Scorer, Scores

THREE = ["contradiction", "entailment", "neutral"]
TWO = ["entailment", "not_entailment"]
MAX_WORDS = 400


def words(text):
    return set(re.findall(r"\w+", text.lower()))


class WordScorer(Scorer):
    """Entailment's logit is 4, less 8 for each word that the premise lacks, "not" apart.

    The other logits are 0, but "not" raises contradiction's to 12. Since the logits do not sum to
    a constant, a softmax across pairs differs from one over their log-probabilities.

    Attributes:
        pairs: Every pair that was scored.
    """

    def __init__(self, labels=THREE):
        self.labels, self.pairs = labels, []

    def score(self, pairs, batch_size):
        self.pairs += pairs
        logits = np.array([self._logits(pair) for pair in pairs], float)
        cut = (row for row, pair in enumerate(pairs) if len(pair.premise.split()) > MAX_WORDS)
        return Scores(softmax(logits, axis=1), logits, frozenset(cut))

    def _logits(self, pair):
        missing = words(pair.hypothesis) - words(pair.premise)
        opposite = 12 * ("not" in missing)
        named = {"entailment": 4 - 8 * len(missing - {"not"}), "neutral": 0}
        return [named.get(meaning(label), opposite) for label in self.labels]


def fake_model(labels=THREE):
    """A predictor, and the list of the pairs that it scores."""
    scorer = WordScorer(labels)
    return Predictor(scorer), scorer.pairs
