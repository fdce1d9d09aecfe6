import numpy as np
import pytest

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.inference.predictor import Predictor
from keras_nli.training.dataset import distillation, input_files
from keras_nli.training.fitting import read_recipe
from tests import toy

PAIRS = [Pair(f"The dog {'runs ' * i}", "A cat.") for i in range(10)]


def test_targets_mix_the_gold_label_with_the_softened_teacher(teacher, corpus, tmp_path):
    more = toy.write_jsonl(
        tmp_path / "more.jsonl", [{"premise": "A man eats.", "hypothesis": "No"}]
    )
    settings = {"unlabelled": str(more), "temperature": 2, "gold_weight": 0.25}
    recipe = read_recipe(
        corpus / "text.yaml", {"train.teacher": teacher, "train.distillation": settings}
    )
    given = [Pair("A dog.", "A cat.", "neutral")]
    pairs, targets, _ = distillation.distil(recipe, given, toy.LABELS, "mixes")

    soft = np.sqrt(keras_nli.load(teacher).probabilities(pairs))[:, [1, 2, 0]]
    soft /= soft.sum(1, keepdims=True)
    np.testing.assert_allclose(targets, [0.75 * soft[0] + [0, 0.25, 0], soft[1]], atol=1e-5)
    assert [pair.label for pair in pairs] == ["neutral", toy.LABELS[soft[1].argmax()]]
    with pytest.raises(UserError, match=r"train\.teacher answers .* but the labels are"):
        distillation.distil(recipe, pairs, ["yes", "no"], "mixes")


def test_labelling_resumes_and_never_asks_twice(teacher, monkeypatch):
    predictor, asked, score = keras_nli.load(teacher), [], Predictor.probabilities

    def failing_once(self, pairs):
        asked.append(len(pairs))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return score(self, pairs)

    expected = predictor.probabilities(PAIRS)
    monkeypatch.setattr(distillation, "_PAIRS_PER_CACHE_FILE", 4)
    monkeypatch.setattr(Predictor, "probabilities", failing_once)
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
    assert distillation.soft_labels(keras_nli.load(teacher), "damaged", PAIRS, None).shape == (
        10,
        3,
    )
    assert "a.npz is damaged" in capsys.readouterr().err


@pytest.mark.slow
def test_a_student_learns_from_its_teacher_not_from_wrong_labels(
    photo_run, corpus, tmp_path, capsys
):
    rows = [row for row in toy.rows() if not row["hypothesis"].startswith("It")]
    wrong = [{**row, "label": toy.LABELS[toy.LABELS.index(row["label"]) - 1]} for row in rows]
    overrides = {
        "data.train": toy.write_jsonl(tmp_path / "wrong.jsonl", wrong),
        "data.validation": toy.write_jsonl(tmp_path / "right.jsonl", rows),
        "train.teacher": photo_run,
        "train.epochs": 12,
        "train.patience": None,
        "train.learning_rate": 0.005,
        "train.distillation": {"re_paired": 1, "substituted": 1, "swapped": 0.1, "gold_weight": 0},
    }
    student = keras_nli.fit(corpus / "text.yaml", overrides, out=tmp_path / "run")
    assert "90 given, 90 re-paired, 90 substituted, 9 swapped" in capsys.readouterr().err
    (scores,) = keras_nli.evaluate(student, tmp_path / "right.jsonl").values()
    # So small a student learns only what the hypothesis shows, which is worth 0.67. One answer
    # for all gives 0.33, and the wrong labels could teach it no more than that.
    assert scores["accuracy"] > 0.6


def test_distillation_without_a_teacher_is_refused(corpus):
    with pytest.raises(UserError, match=r"train\.distillation: it needs train\.teacher"):
        keras_nli.fit(corpus / "text.yaml", ["train.distillation.re_paired=1"], dry_run=True)


def test_a_students_recipe_can_be_run_with_no_teacher():
    recipe = read_recipe("esim_distilled_snli", ["train.teacher=null", "train.distillation=null"])
    assert recipe.train.distillation == read_recipe("esim_snli", []).train.distillation
