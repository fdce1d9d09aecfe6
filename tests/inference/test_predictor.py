import itertools
import math

import pytest

import keras_nli
from keras_nli import Pair, Prediction, Predictor, UserError
from keras_nli.inference.loading import engine_of
from tests import toy
from tests.inference.rules import FORMS, RuleScorer, rule_predictor


def test_a_prediction_is_the_scorers_answer_after_calibration():
    answer = Predictor(RuleScorer(temperature=3)).predict("a dog runs", "a dog")
    # The cube roots of 0.8, 0.1 and 0.1 are as 2 to 1 to 1.
    expected = pytest.approx({"entailment": 0.5, "neutral": 0.25, "contradiction": 0.25})
    assert answer == Prediction("1", "entailment", expected)


@pytest.mark.parametrize("form", FORMS)
def test_pairs_in_memory_are_answered_in_order(form):
    answers = list(rule_predictor().predict_pairs(FORMS[form]()))
    assert [(a.id, a.label) for a in answers] == list(zip("123", toy.LABELS, strict=True))


@pytest.mark.parametrize("sentence", [None, math.nan, 7, b"bytes"], ids=repr)
def test_a_sentence_that_is_not_text_is_refused_with_its_row(sentence):
    for bad in [("a", sentence), {"premise": "a", "hypothesis": sentence}, Pair("a", sentence)]:
        with pytest.raises(UserError, match="row 2: the hypothesis must be text"):
            list(rule_predictor().predict_pairs([("a", "b"), bad]))
    for arguments in [("a", sentence), (sentence, "b")]:
        with pytest.raises(UserError, match=r"must be text|needs a premise and a hypothesis"):
            rule_predictor().predict(*arguments)


@pytest.mark.parametrize("row", ["ab", 5, ("alone",), None], ids=repr)
def test_a_row_of_another_kind_is_refused_with_its_number(row):
    with pytest.raises(UserError, match="row 2: each row must be a Pair"):
        list(rule_predictor().predict_pairs([("a", "b"), row]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pairs": None}, "must be a list of pairs"),
        ({"pairs": "pairs.csv"}, "read_pairs reads a file"),
        ({"pairs": [], "batch_size": 0}, "batch_size must be"),
        ({"pairs": [], "images": 5}, "images must be a folder"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_is_read(arguments, message):
    with pytest.raises(UserError, match=message):
        rule_predictor().predict_pairs(**arguments)


def test_a_run_is_a_path():
    with pytest.raises(UserError, match="A run is a folder or an hf:// name, not None"):
        keras_nli.load(None)


def test_long_and_blank_pairs_are_marked_and_counted(capsys):
    pairs = [("a dog", "a dog"), ("word " * 9, "word"), (" ", "a dog"), ("a dog", "")]
    answers = list(rule_predictor().predict_pairs(pairs))
    assert [a.truncated for a in answers] == [False, True, False, False]
    assert [a.blank for a in answers] == [False, False, True, True]
    told = capsys.readouterr().err
    assert "Pairs cut to 8 words: 1." in told
    assert "blank sentence, whose answers mean little: 2." in told


def test_a_missing_premise_is_not_blank_to_a_model_that_reads_none():
    scorer = RuleScorer()
    scorer.inputs = ("hypothesis",)
    assert not Predictor(scorer).predict(hypothesis="a dog").blank


def test_an_endless_stream_is_scored_a_chunk_at_a_time():
    scorer = RuleScorer()
    endless = (Pair("word " * (9 if i == 4100 else 1), "a", id=str(i)) for i in itertools.count())
    answers = list(itertools.islice(Predictor(scorer).predict_pairs(endless, batch_size=7), 5000))
    assert [answer.id for answer in answers] == list(map(str, range(5000)))
    assert [answer.id for answer in answers if answer.truncated] == ["4100"]
    assert [(len(pairs), used) for pairs, used in scorer.calls] == [(4096, 7)] * 2


def test_rows_keep_their_numbers_across_chunks():
    pairs = [Pair("a", "a")] * 4100 + [Pair("word " * 9, "not")]
    scores = engine_of(rule_predictor()).score(pairs)
    assert (scores.truncated, scores.probabilities[-1].argmax()) == ({4100}, 2)


def test_a_scorers_warning_is_given_once(capsys):
    scorer = RuleScorer()
    scorer.warning = lambda pairs: "Unsuited."
    predictor = Predictor(scorer)
    predictor.predict("a", "b")
    list(predictor.predict_pairs([("a", "b")]))
    assert capsys.readouterr().err == "Unsuited.\n"
