"""`evaluate` on pairs in memory, with a model that follows rules."""

import math

import numpy as np
import pytest

import keras_nli
from keras_nli import Predictor, UserError
from tests import toy
from tests.inference.rules import FORMS, TRIPLES, RuleScorer, rule_predictor


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_figures_of_the_same_file(form, tmp_path):
    file = toy.write_jsonl(tmp_path / "pairs.jsonl", FORMS["mappings"]())
    (expected,) = keras_nli.evaluate(rule_predictor(), file).values()
    assert (expected["count"], expected["accuracy"]) == (3, 1)
    assert keras_nli.evaluate(rule_predictor(), FORMS[form]()) == {"pairs": expected}


def test_sets_can_be_named():
    long_and_wrong = [("word " * 9, "word", "neutral")]
    results = keras_nli.evaluate(rule_predictor(), {"easy": TRIPLES, "long": long_and_wrong})
    found = {name: (figures["accuracy"], figures["truncated"]) for name, figures in results.items()}
    assert found == {"easy": (1, 0), "long": (0, 1)}


def test_labels_give_the_order_of_integers():
    numbered = [(premise, hypothesis, 2 - i) for i, (premise, hypothesis, _) in enumerate(TRIPLES)]
    results = keras_nli.evaluate(rule_predictor(), numbered, labels=toy.LABELS[::-1])
    assert results["pairs"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((None, "b", "neutral"), "the premise must be text, not None"),
        (("a", math.nan, "neutral"), "the hypothesis must be text, not nan"),
        (("a", 7, "neutral"), "the hypothesis must be text, not 7"),
        (("a", "b", "maybe"), "the label 'maybe' is not one of"),
        (7, "each row must be a mapping"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(UserError, match=f"mine, row 4: {message}"):
        keras_nli.evaluate(rule_predictor(), {"mine": [*TRIPLES, row]})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"files": 7}, "must be a list, a DataFrame"),
        ({"files": [("a", "b")]}, "no label column"),
        ({"files": {"mine": []}}, "mine"),
        ({"files": TRIPLES, "labels": "no,yes"}, r"such as \['no', 'yes'\], not a string"),
        ({"files": TRIPLES, "labels": 3}, "labels must be a list"),
        ({"files": TRIPLES, "columns": "premise=text"}, "columns must be a mapping"),
        ({"files": TRIPLES, "label_map": ["yes"]}, "label_map must be a mapping"),
        ({"files": TRIPLES, "images": 5}, "images must be a folder"),
        ({"files": TRIPLES, "photos": "none"}, "photos must be true, shuffled or blank"),
    ],
)
def test_a_bad_argument_is_a_user_error(arguments, message):
    with pytest.raises(UserError, match=message):
        keras_nli.evaluate(rule_predictor(), **arguments)


def test_labels_may_be_an_array():
    results = keras_nli.evaluate(rule_predictor(), TRIPLES, labels=np.array(toy.LABELS))
    assert results["pairs"]["accuracy"] == 1


def test_calibration_error_is_given_before_and_after_the_temperature():
    results = keras_nli.evaluate(Predictor(RuleScorer(temperature=3)), TRIPLES)
    # Every answer is right, with a confidence of 0.8 before and 0.5 after.
    errors = [results["pairs"]["calibration"][when]["error"] for when in ("before", "after")]
    assert errors == pytest.approx([0.2, 0.5])
