"""Runs that version 0.1.0 wrote, with its predictions beside them.

Never regenerate these files: if a test here fails, the code needs a migration.
"""

import json
import shutil
from pathlib import Path

import pytest

import keras_nli

FORMAT_1 = Path(__file__).with_name("format_1")


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def assert_predicts(run, recorded, tolerance=1e-4):
    predictor = keras_nli.load(run)
    for case in read_json(FORMAT_1 / recorded):
        image = case["image"] and FORMAT_1 / case["image"]
        answer = predictor.predict(case["premise"], case["hypothesis"], image)
        assert answer.probabilities == pytest.approx(case["probabilities"], abs=tolerance)


def assert_second_epochs_agree(metrics, recorded):
    """The second epoch's losses depend on the optimizer's state, the batch order and dropout."""
    _, expected = read_json(recorded)["epochs"]
    _, found = read_json(metrics)["epochs"]
    for split in ("train", "validation"):
        losses = {name: value for name, value in expected[split].items() if "loss" in name}
        assert {name: found[split][name] for name in losses} == pytest.approx(losses, rel=1e-3)


@pytest.mark.parametrize("name", ["text", "photo", "wordnet", "transformer"])
def test_a_run_predicts_as_it_always_has(name):
    assert_predicts(FORMAT_1 / name, f"{name}.json")


@pytest.mark.parametrize("name", ["tree", "ensemble"])
def test_a_tree_run_and_an_ensemble_predict_as_they_always_have(name, tmp_path):
    """The ensemble has a text member first and a photo member second."""
    shutil.unpack_archive(FORMAT_1 / f"{name}.zip", tmp_path)
    assert_predicts(tmp_path / name, f"{name}.json")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Work in a folder with a corpus, its photos, recipe.yaml and one epoch of IEMLRN."""
    shutil.unpack_archive(FORMAT_1 / "resumable.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.usefixtures("project")
def test_a_photo_run_resumes_to_the_same_result():
    run = keras_nli.fit("recipe.yaml", ["train.epochs=2"], out="resumable", resume=True)
    assert_second_epochs_agree(run / "metrics.json", FORMAT_1 / "resumed_metrics.json")
    # The first epoch stays the best, so these come from the weights that the checkpoint kept.
    assert_predicts(run, "resumed.json")


@pytest.mark.slow
@pytest.mark.usefixtures("project")
def test_fine_tuning_starts_from_what_a_photo_run_predicts():
    # At this rate the weights stay as they were copied.
    overrides = {"train.init_from": "resumable", "train.learning_rate": 1e-9, "train.max_steps": 1}
    assert_predicts(keras_nli.fit("recipe.yaml", overrides, out="tuned"), "resumable.json", 1e-3)
