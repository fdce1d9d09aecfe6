import itertools
import math

import numpy as np
import pytest

import keras_nli
from keras_nli import Pair, Prediction, Predictor, UserError
from keras_nli.errors import DamagedModel
from keras_nli.inference.loading import engine_of
from keras_nli.inference.scorer import Scores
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
    with pytest.raises(UserError, match="row 2: each row must be a mapping"):
        list(rule_predictor().predict_pairs([("a", "b"), row]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pairs": None}, "must be a list"),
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


def test_a_scorers_warning_is_printed_once(capsys):
    scorer = RuleScorer()
    scorer.warning = lambda pairs: "Unsuited."
    predictor = Predictor(scorer)
    predictor.predict("a", "b")
    list(predictor.predict_pairs([("a", "b")]))
    assert capsys.readouterr().err == "Unsuited.\n"


def test_each_answer_carries_the_warning_about_its_own_pair():
    scorer = RuleScorer()
    scorer.warning = lambda pairs: "Unsuited." if pairs[0].premise == "ы" else None
    predictor = Predictor(scorer)
    for _ in range(2):
        answers = predictor.predict_pairs([("a", "b"), ("ы", "b")])
        assert [answer.warning for answer in answers] == [None, "Unsuited."]


def test_a_predictor_shows_only_what_is_documented():
    shown = {name for name in dir(rule_predictor()) if not name.startswith("_")}
    assert shown == {"labels", "uses_photos", "uses_premise", "predict", "predict_pairs"}


@pytest.mark.parametrize(
    "scores",
    [Scores(np.full((1, 3), np.nan)), Scores(np.eye(3)[:1], np.array([[np.inf, 0, 0]]))],
)
def test_what_is_not_a_number_is_never_an_answer(scores):
    scorer = RuleScorer()
    scorer.score = lambda pairs, batch_size: scores
    predictor, pairs = Predictor(scorer), [Pair("a", "b")]
    for call in (predictor.predict_pairs, engine_of(predictor).score):
        with pytest.raises(DamagedModel, match="its weights are damaged"):
            list(call(pairs))


@pytest.mark.parametrize(
    "pair",
    [
        Pair("a" * 400_000, "b"),
        Pair("a", "b", extra={"page": "a" * 400_000}),
        Pair("a", "b", image=bytes(1_600_000)),
    ],
    ids=["sentence", "other column", "photo"],
)
def test_large_rows_are_answered_before_many_are_read(pair):
    rows = iter([pair] * 4000)
    next(rule_predictor().predict_pairs(rows))
    assert len(list(rows)) > 3950


def photo_answers(folder, inputs):
    """The answers to a photo that is there, to one that is not, and to a pair that names none."""
    scorer = RuleScorer()
    scorer.inputs = inputs
    (folder / "here.png").touch()
    pairs = [Pair("a dog", "not", image=name) for name in ("here.png", "gone.png", None)]
    return list(Predictor(scorer).predict_pairs(pairs, images=folder))


def test_each_answer_says_whether_it_used_its_photo(tmp_path):
    answers = photo_answers(tmp_path, ("premise", "hypothesis", "image"))
    assert [answer.photo for answer in answers] == ["used", "missing", None]
    assert {(answer.label, answer.blank) for answer in answers} == {("contradiction", False)}
    assert {answer.photo for answer in photo_answers(tmp_path, ("premise", "hypothesis"))} == {None}


def test_a_missing_photo_that_is_the_premise_gives_an_error_and_no_label(tmp_path):
    here, gone, unnamed = photo_answers(tmp_path, ("hypothesis", "image"))
    assert (here.label, here.blank, unnamed.blank) == ("contradiction", False, True)
    assert (gone.label, gone.probabilities, gone.photo) == (None, None, "missing")
    assert gone.error.startswith("gone.png: there is no such photo")


def test_a_photo_that_was_never_found_is_not_scored_in_silence():
    scorer = RuleScorer()
    scorer.inputs = ("premise", "hypothesis", "image")
    with pytest.raises(UserError, match="there is no such photo"):
        engine_of(Predictor(scorer)).probabilities([Pair("a", "b", image="gone.png")])
