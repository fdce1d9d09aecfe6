"""A scorer whose answers follow from simple rules, for tests that need no trained model."""

import numpy as np

from keras_nli import Predictor
from keras_nli.inference.scorer import Scorer, Scores
from tests import toy

MAX_WORDS = 8


class RuleScorer(Scorer):
    """Gives one class 0.8, and the others 0.1 each.

    The class is contradiction if the hypothesis has "not", entailment if the premise has all of its
    words, and otherwise neutral. `calls` holds the pairs and batch_size of each call.
    """

    def __init__(self, temperature=1.0):
        self.labels, self.temperature, self.calls = toy.LABELS, temperature, []
        self.limit = f"{MAX_WORDS} words"

    def score(self, pairs, batch_size):
        self.calls.append((pairs, batch_size))
        classes = [self.labels.index(_label(pair)) for pair in pairs]
        too_long = (row for row, pair in enumerate(pairs) if len(pair.premise.split()) > MAX_WORDS)
        return Scores(0.1 + 0.7 * np.eye(3)[classes], truncated=frozenset(too_long))


def _label(pair):
    premise, hypothesis = set(pair.premise.split()[:MAX_WORDS]), set(pair.hypothesis.split())
    if "not" in hypothesis:
        return "contradiction"
    return "entailment" if hypothesis <= premise else "neutral"


def rule_predictor():
    return Predictor(RuleScorer())


# One pair of each class, in the order of `toy.LABELS`.
TRIPLES = [
    ("a dog runs", "a dog", "entailment"),
    ("a dog runs", "a cat", "neutral"),
    ("a dog runs", "not a dog", "contradiction"),
]


def _forms():
    """`TRIPLES` in each form that the API takes, by name. Each value makes a fresh copy."""
    rows = [dict(zip(["premise", "hypothesis", "label"], row, strict=True)) for row in TRIPLES]

    def frame():
        import pandas

        return pandas.DataFrame(rows)

    def dataset():
        import datasets

        return datasets.Dataset.from_list(rows).class_encode_column("label")

    return {
        "tuples": lambda: TRIPLES,
        "generator": lambda: iter(TRIPLES),
        "mappings": lambda: rows,
        "columns": lambda: {key: [row[key] for row in rows] for key in rows[0]},
        "DataFrame": frame,
        "dataset": dataset,
    }


FORMS = _forms()
