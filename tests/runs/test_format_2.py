"""Runs and ONNX folders that version 0.2.0 wrote, with its predictions beside them.

Never regenerate these files: if a test here fails, the code needs a migration.
"""

import shutil
from pathlib import Path

import pytest

import keras_nli
from tests.runs.test_format_1 import assert_second_epochs_agree, read_json

FORMAT_2 = Path(__file__).with_name("format_2")
PREDICTIONS = read_json(FORMAT_2 / "predictions.json")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Work in a folder with a corpus, its photos, two recipes and the runs."""
    shutil.unpack_archive(FORMAT_2 / "project.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_run_predicts_as_it_always_has(name):
    # Processors differ in how they round 8-bit products.
    tolerance = 2e-2 if name == "onnx_int8" else 1e-4
    predictor = keras_nli.load(Path("runs", name))
    for case in PREDICTIONS[name]:
        answer = predictor.predict(**case["pair"])
        assert answer.probabilities == pytest.approx(case["probabilities"], abs=tolerance)


@pytest.mark.slow
def test_a_photo_run_resumes_to_the_same_result():
    run = keras_nli.fit("photo.yaml", ["train.epochs=2"], out="runs/photo", resume=True)
    assert_second_epochs_agree(run / "metrics.json", FORMAT_2 / "resumed_metrics.json")


@pytest.mark.parametrize("name", ["visual_entailment", "iemlrn"])
def test_a_run_with_a_keras_hub_backbone_predicts_as_it_always_has(name):
    """These runs store keras-hub's own classes: a tiny DINOv2 and a tiny ResNet."""
    shutil.unpack_archive(FORMAT_2 / "keras_hub.zip")
    predictor = keras_nli.load(Path("runs", name))
    for case in read_json(FORMAT_2 / "keras_hub.json")[name]:
        answer = predictor.predict(**case["pair"])
        assert answer.probabilities == pytest.approx(case["probabilities"], abs=1e-4)
