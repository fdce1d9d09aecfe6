import itertools

import numpy as np
import pytest

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.training.dataset import distillation, input_files
from keras_nli.training.dataset.training_data import prepare_data
from keras_nli.training.fitting import read_recipe
from keras_nli.training.plan import Plan
from tests import toy
from tests.blindness import best_accuracy

PAIRS = [Pair(f"The dog {'runs ' * i}", "A cat.") for i in range(10)]


class SameAnswer(Scorer):
    labels = ["contradiction", "entailment", "neutral"]

    def score(self, pairs, batch_size):
        return Scores(np.tile([1 / 21, 16 / 21, 4 / 21], (len(pairs), 1)))


def test_targets_mix_the_gold_label_with_the_softened_teacher(
    teacher, corpus, tmp_path, monkeypatch
):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(distillation, "load", lambda *_, **__: keras_nli.Predictor(SameAnswer()))
    more = toy.write_jsonl(tmp_path / "more.jsonl", [{"premise": "A man.", "hypothesis": "No"}])
    settings = {"unlabelled": str(more), "temperature": 2, "gold_weight": 0.3}

    def prepared(**data):
        overrides = {"train.teacher": teacher, "train.distillation": settings}
        overrides |= {f"data.{key}": value for key, value in data.items()}
        plan = Plan(read_recipe(corpus / "text.yaml", overrides), None, ["hypothesis_words"])
        return prepare_data(plan).corpus.train

    # At a temperature of 2, the odds 16:4:1 become 4:2:1. The second pair's gold is neutral.
    train = prepared()
    np.testing.assert_allclose(train.targets[1], [0.4, 0.5, 0.1], atol=1e-5)
    np.testing.assert_allclose(train.targets[-1], [4 / 7, 2 / 7, 1 / 7], atol=1e-5)
    assert (len(train.gold), train.gold[1], train.gold[-1]) == (toy.TRAINING_PAIRS + 1, 1, 0)
    with pytest.raises(UserError, match=r"train\.teacher answers .* but the labels are"):
        prepared(label_map={"neutral": "contradiction"})

    monkeypatch.setattr(distillation, "load", None)  # The second time, no teacher is loaded.
    np.testing.assert_array_equal(prepared().targets, train.targets)


def test_labelling_resumes_and_never_asks_twice(teacher, monkeypatch):
    predictor, asked, score = engine_of(teacher), [], Engine.probabilities

    def failing_once(self, pairs):
        asked.append(len(pairs))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return score(self, pairs)

    expected = predictor.probabilities(PAIRS)
    monkeypatch.setattr(distillation, "_PAIRS_PER_CACHE_FILE", 4)
    monkeypatch.setattr(Engine, "probabilities", failing_once)
    with pytest.raises(KeyboardInterrupt):
        distillation.soft_labels(predictor, "resumes", PAIRS, None)
    for _ in range(2):
        labels = distillation.soft_labels(predictor, "resumes", PAIRS + PAIRS[:1], None)
        np.testing.assert_allclose(labels[:10], expected, atol=1e-5)
    assert asked == [4, 4, 4, 2]


def test_a_teacher_is_the_same_in_another_cache(teacher, corpus, tmp_path, monkeypatch):
    recipe = read_recipe(corpus / "text.yaml", {"train.teacher": teacher})
    before = input_files.checksums(recipe)
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path))
    assert input_files.checksums(recipe) == before


def test_a_damaged_cache_is_named_and_rebuilt(teacher, capsys):
    (distillation.storage.cache_folder("soft_labels", "damaged") / "a.npz").write_text("rubbish")
    assert distillation.soft_labels(engine_of(teacher), "damaged", PAIRS, None).shape == (
        10,
        3,
    )
    assert "a.npz is damaged" in capsys.readouterr().err


def test_a_student_learns_from_its_teacher_not_from_wrong_labels(quick, tmp_path, capsys):
    nouns, verbs = ["dog", "cat", "man", "girl", "boy"], ["runs", "sleeps"]
    rows = [
        {
            "premise": f"The {noun} {verb}.",
            "hypothesis": f"A {noun} {claimed}.",
            "label": "entailment" if verb == claimed else "contradiction",
        }
        for noun, verb, claimed in itertools.product(nouns, verbs, verbs)
    ]
    assert best_accuracy(rows, {"hypothesis"}) == best_accuracy(rows, {"premise"}) == 0.5
    opposite = {"entailment": "contradiction", "contradiction": "entailment"}
    wrong = [{**row, "label": opposite[row["label"]]} for row in rows]

    def accuracy(name, train, **overrides):
        data = {"train": train * 10, "validation": rows}
        overrides = {"data": data, "train.epochs": 8, "train.patience": None, **overrides}
        run = keras_nli.fit(quick, overrides, out=tmp_path / name)
        return keras_nli.read_metrics(run)["history"]["val_accuracy"][-1]

    assert accuracy("teacher", rows) == 1
    distillation = {"re_paired": 0.1, "substituted": 0.1, "gold_weight": 0}
    taught = {"train.teacher": tmp_path / "teacher", "train.distillation": distillation}
    assert accuracy("student", wrong, **taught) >= 0.9
    assert "200 given, 20 re-paired, 20 substituted" in capsys.readouterr().err


def test_distillation_without_a_teacher_is_refused(corpus):
    with pytest.raises(UserError, match=r"train\.distillation: it needs train\.teacher"):
        keras_nli.fit(corpus / "text.yaml", ["train.distillation.re_paired=1"], dry_run=True)


def test_a_students_recipe_can_be_run_with_no_teacher():
    recipe = read_recipe("esim_distilled_snli", ["train.teacher=null", "train.distillation=null"])
    assert recipe.train.distillation == read_recipe("esim_snli", []).train.distillation
