"""`fit classifier_custom` makes a run that every command takes."""

import csv
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.classification.zero_shot import ZeroShot
from keras_nli.exporting.saved_model.checking import run_in_session
from keras_nli.inference.loading import engine_of
from keras_nli.training.classifier import examples
from tests import toy
from tests.server.fakes import process_and_client

CLASSES = ["Cat", "Dog", "Man"]
ROWS = [
    {"text": f"{name} {name} {name} {verb}.", "label": name}
    for name in CLASSES
    for verb in ["runs", "sleeps", "eats", "lives"]
]
TEXTS = [row["text"] for row in ROWS]


def fit(encoder, out, train, **settings):
    overrides = {"data.train": train, "text.encoder": str(encoder), **settings}
    return keras_nli.fit("classifier_custom", overrides, out=out)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("texts") / "tickets.csv"
    pd.DataFrame(ROWS).rename(columns={"text": "what"}).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(encoder, file):
    return fit(encoder, file.parent / "run", str(file), **{"data.columns.text": "what"})


@pytest.fixture(scope="module")
def several(encoder, tmp_path_factory):
    both = [(f"Cat Dog Cat Dog {verb}.", ["Cat", "Dog"]) for verb in ["runs", "eats", "lives"]]
    rows = [*((row["text"], [row["label"]]) for row in ROWS), *both]
    return fit(encoder, tmp_path_factory.mktemp("several") / "run", rows)


def test_every_text_is_learned_from_and_classify_needs_no_classes(run, file, tmp_path):
    assert keras_nli.read_metrics(run)["best"]["val_count"] == len(ROWS)
    result = toy.invoke("classify", run, file, "--out", tmp_path / "sorted.csv")
    assert "accuracy 100.0% on 12 labelled texts" in result.stderr
    with (tmp_path / "sorted.csv").open() as written:
        assert [row["predicted_label"] for row in csv.DictReader(written)] == [
            row["label"] for row in ROWS
        ]
    blank = keras_nli.classify(run, " ", other="other")
    assert blank.label is None and blank.scores == dict.fromkeys(CLASSES)


def test_both_runtimes_give_the_same_scores_and_fit(run):
    first, second = (
        list(keras_nli.classify(keras_nli.load(run, runtime=x), [*TEXTS, "x y z"], other="other"))
        for x in ("keras", "onnx")
    )
    for one, other in zip(first, second, strict=True):
        assert one.scores == pytest.approx(other.scores, abs=1e-4)
        assert one.fit == pytest.approx(other.fit, abs=1e-4)
    assert first[0].label == "Cat" and first[-1].label == "other"


def test_it_predicts_evaluates_and_explains(run, file, tmp_path):
    assert json.loads(toy.invoke("predict", run, "--text", TEXTS[0]).stdout)["label"] == "Cat"
    assert len(toy.invoke("predict", run, file).stdout.splitlines()) == len(ROWS)
    assert [x.label for x in keras_nli.load(run).predict_pairs(TEXTS[::4])] == CLASSES

    figures = keras_nli.evaluate(run, file, report=tmp_path / "report.html")[str(file)]
    assert figures["accuracy"] == 1 and list(figures["slices"]) == ["length"]
    page = keras_nli.explain(run, TEXTS[0]).html()
    for html in (page, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "Hypothesis" not in html and "Premise" not in html
    assert "<th>Text</th>" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify", "--text", "a", "--classes", "a,b"], "has its own classes"),
        (["classify", "--text", "a", "--shortlist", "2"], "no template and no shortlist"),
        (["classify", "--text", "a", "--multi-label"], "model.multi_label=true"),
        (["predict", "--premise", "a", "--hypothesis", "b"], "reads one text"),
        (["verify", "--claim", "a", "--document", __file__], "needs an NLI model"),
    ],
)
def test_what_is_for_an_nli_model_is_refused(run, arguments, message):
    result = toy.invoke(arguments[0], run, *arguments[1:])
    assert result.exit_code == 1 and message in result.stderr


def test_a_text_may_have_several_classes(several):
    result = keras_nli.classify(several, "Cat Dog Cat Dog eats.")
    assert set(result.labels[:2]) == {"Cat", "Dog"} and sum(result.scores.values()) > 1
    assert keras_nli.classify(several, TEXTS[0], threshold=1, other="none").labels == ["none"]
    results, figures = keras_nli.classify(several, ROWS), keras_nli.evaluate(several, ROWS)["pairs"]
    assert len(list(results)) == figures["count"] == len(ROWS)
    assert figures["majority"] < figures["micro_f1"] == results.metrics["micro_f1"]


def test_a_student_asks_its_teacher_once_about_each_unlabelled_text(
    encoder, teacher, tmp_path, monkeypatch
):
    asked = []

    def classify(self, texts):
        for text in texts:
            asked.append(text.text)
            if len(asked) == 33:
                raise KeyboardInterrupt
            scores = {name: float(name in text.text) for name in text.classes}
            yield self.options.result(text, scores, None, False)

    monkeypatch.setattr(ZeroShot, "classify", classify)
    unlabelled = [{"text": f"{text} {letter}"} for text in TEXTS for letter in "abc"]
    settings = {"train.teacher": str(teacher), "data.labels": CLASSES}
    with pytest.raises(KeyboardInterrupt):
        fit(encoder, tmp_path / "run", [ROWS[0], *unlabelled], **settings)
    run = fit(encoder, tmp_path / "run", [ROWS[0], *unlabelled], **settings)
    assert len(asked) == len(unlabelled) + 1 and ROWS[0]["text"] not in asked
    answers = keras_nli.classify(keras_nli.load(run, runtime="keras"), ROWS)
    assert [answer.label for answer in answers] == [row["label"] for row in ROWS]


def test_resuming_repairs_a_damaged_model_even_with_a_read_only_cache(run, tmp_path, monkeypatch):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "model.keras").write_bytes(b"damaged")
    monkeypatch.setenv("KERAS_NLI_CACHE", str(copy / "model.keras" / "cache"))
    keras_nli.fit(copy / "recipe.yaml", out=copy, resume=True)
    assert keras_nli.classify(keras_nli.load(copy, runtime="keras"), TEXTS[0]).label == "Cat"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data.validation": [{"text": "a", "label": "Cow"}]}, "Cow"),
        ({"train.class_weights": {"Cta": 2}}, "names \\['Cta'"),
        ({"train.class_weights": "balanced", "model.multi_label": True}, "one class a text"),
    ],
)
def test_a_dry_run_finds_what_would_fail_later(encoder, settings, message):
    overrides = {"data.train": ROWS, "text.encoder": str(encoder), **settings}
    with pytest.raises(UserError, match=message):
        keras_nli.fit("classifier_custom", overrides, dry_run=True)


def test_a_blank_text_counts_as_wrong_in_the_accuracy_that_is_told(run, tmp_path):
    rows = toy.write_jsonl(tmp_path / "rows.jsonl", [*ROWS[::4], {"text": "", "label": "Cat"}])
    assert "accuracy 75.0% on 4 labelled texts" in toy.invoke("classify", run, rows).stderr


def test_a_model_of_several_classes_is_no_rival_in_evaluate(run, several):
    with pytest.raises(UserError, match="one class at a time"):
        keras_nli.evaluate(run, ROWS, against=several)


def test_copies_of_a_text_are_held_out_together():
    folds = examples._folds(["A b.", "c", "a  B", "d"], np.zeros(4), seed=0)
    assert folds[0] == folds[2] and len(set(folds)) == 3


def test_every_class_loses_a_text_to_the_same_fold():
    assert examples._folds(list("abcdef"), np.array([0, 1, 2, 0, 1, 2]), seed=0).count(0) == 3


def test_a_finished_run_resumes_as_it_is_unless_its_data_has_changed(run, encoder, file):
    command = ["fit", run / "recipe.yaml", "--out", run, "--resume"]
    assert "already trained" in toy.invoke(*command).stderr
    before = file.read_text()
    file.write_text(before + "Cat.,Cat\n")
    assert "changed data" in toy.invoke(*command).stderr
    file.write_text(before)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run", "several"])
def test_it_exports(name, request, tmp_path):
    model = keras_nli.load(request.getfixturevalue(name), runtime="keras")
    texts = [*TEXTS, "", "dog " * 200]
    expected = engine_of(model).probabilities([Pair(text, "") for text in texts])
    served = run_in_session(keras_nli.export(model, tmp_path / "saved"), {"text": texts})
    assert served["probabilities"] == pytest.approx(expected, abs=1e-4)
    for format in ("onnx", "run"):
        results = keras_nli.classify(
            keras_nli.export(model, tmp_path / format, format=format), TEXTS
        )
        scores = [[result.scores[x] for x in CLASSES] for result in results]
        assert np.array(scores) == pytest.approx(expected[: len(TEXTS)], abs=1e-4)
    with pytest.raises(UserError, match="Transformers has no class"):
        keras_nli.export(model, tmp_path / "checkpoint", format="transformers")


@pytest.mark.slow
def test_it_is_served(run, browser):
    expected = keras_nli.classify(run, TEXTS[0], other="other")
    with process_and_client("-m", "keras_nli", "serve", run) as (_, client):
        request = {"texts": TEXTS[:1], "other": "other"}
        assert client.post("/classify", json=request).json()["results"] == [expected.as_dict()]
        assert client.predict({"text": TEXTS[-1]}).json()["predictions"][0]["label"] == "Man"
        page = browser.new_page()
        page.goto(client.url)
        page.get_by_label("Text").fill(TEXTS[4])
        page.keyboard.press("Enter")
        assert page.locator("#answer h2").inner_text() == "Dog"
        assert "Dog" in page.frame_locator("iframe").locator(".strips").first.inner_text()
