import pytest

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.data.photos import PhotoFolder
from keras_nli.inference.loading import engine_of
from tests import toy


def test_the_photo_matters(photo_predictor, corpus):
    def accuracy(photos):
        return keras_nli.evaluate(photo_predictor, {"x": corpus / "train.jsonl"}, photos=photos)[
            "x"
        ]["accuracy"]

    assert accuracy("true") > 0.95
    assert max(accuracy("shuffled"), accuracy("blank")) < 0.88


def test_a_two_class_set_merges_the_other_classes(photo_predictor, tmp_path):
    rows = [
        {**r, "label": r["label"] if r["label"] == "entailment" else "non-entailment"}
        for r in toy.rows()
    ]
    (scores,) = keras_nli.evaluate(
        photo_predictor, toy.write_jsonl(tmp_path / "hans.jsonl", rows)
    ).values()
    assert list(scores["recall"]) == ["entailment", "not_entailment"]
    assert scores["majority"] == 0.6
    assert scores["accuracy"] > 0.9


def test_an_unknown_label_is_named_with_its_line(photo_predictor, tmp_path):
    rows = [{"premise": "a", "hypothesis": "b", "label": label} for label in ("neutral", "maybe")]
    with pytest.raises(UserError, match=r"x\.jsonl, line 2: the label 'maybe' is not one of"):
        keras_nli.evaluate(photo_predictor, toy.write_jsonl(tmp_path / "x.jsonl", rows))


def test_a_pair_without_a_photo_takes_its_premises(photo_predictor, monkeypatch):
    known = PhotoFolder(".")
    known.learn(Pair("The dog runs.", "It is red.", image="red.png"))
    provenance = engine_of(photo_predictor).provenance
    monkeypatch.setattr(provenance, "photo_links", lambda: known.links)
    bare = [(premise, "x", "neutral") for premise in ("The dog runs.", "New.")]
    assert keras_nli.evaluate(photo_predictor, bare)["pairs"]["photo_coverage"] == 0.5


@pytest.mark.slow
def test_a_run_remembers_each_premises_photo(corpus, tmp_path):
    rows = [row for row in toy.rows() if ("dog" in row["premise"]) == (row["image"] == "red.png")]
    overrides = {
        "data.train": toy.write_jsonl(tmp_path / "a.jsonl", rows),
        "model.levels": ["lexical"],
        "train.max_steps": 1,
    }
    run = keras_nli.fit(corpus / "photo.yaml", overrides, out=tmp_path / "run")
    bare = [(premise, "x", "neutral") for premise in ("The dog runs.", "New.")]
    assert keras_nli.evaluate(run, bare)["pairs"]["photo_coverage"] == 0.5
