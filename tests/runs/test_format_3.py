"""Runs and ONNX folders that version 0.3.0 wrote, with its answers beside them.

Never regenerate these files: if a test here fails, the code needs a migration.
"""

import shutil
from pathlib import Path

import pytest

import keras_nli
from tests.runs.test_format_1 import assert_second_epochs_agree, read_json

FORMAT_3 = Path(__file__).with_name("format_3")
PREDICTIONS = read_json(FORMAT_3 / "predictions.json")
CLASSES = read_json(FORMAT_3 / "classes.json")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Work in a folder with a corpus, its photos, the recipes and their runs."""
    shutil.unpack_archive(FORMAT_3 / "project.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_run_predicts_as_it_always_has(name):
    # Processors differ in how they round 8-bit products.
    tolerance = 2e-2 if name == "onnx_int8" else 1e-4
    predictor = keras_nli.load(Path("runs", name))
    for case in PREDICTIONS[name]:
        answer = predictor.predict(**case["pair"])
        assert answer.probabilities == pytest.approx(case["probabilities"], abs=tolerance)


@pytest.mark.parametrize("name", CLASSES)
def test_a_classifier_sorts_as_it_always_has(name):
    classifier = keras_nli.load(Path("runs", name))
    for case in CLASSES[name]:
        answer = keras_nli.classify(classifier, case["text"], other="other")
        assert answer.label == case["label"]
        assert answer.scores == pytest.approx(case["scores"], abs=1e-4)
        assert answer.fit == pytest.approx(case["fit"], abs=1e-4)


@pytest.mark.slow
def test_a_half_frozen_run_on_a_weighted_source_resumes_to_the_same_result():
    run = keras_nli.fit("frozen.yaml", ["train.epochs=2"], out="runs/frozen", resume=True)
    assert_second_epochs_agree(run / "metrics.json", FORMAT_3 / "resumed_metrics.json")
