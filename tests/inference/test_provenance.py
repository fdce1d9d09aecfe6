import shutil

import pytest

from keras_nli.inference.provenance import RunProvenance
from keras_nli.runs.folder import RunFolder
from tests.runs.test_format_2 import FORMAT_2


@pytest.mark.parametrize(
    ("name", "models", "origin"),
    [
        ("text", "esim", "Word vectors: learned in training."),
        ("ensemble", "esim + tree_esim", "Word vectors: learned in training."),
        ("bert", "cross_encoder", "Pretrained encoder: encoders/bert."),
    ],
)
def test_a_run_is_described_by_what_it_started_from(name, models, origin, tmp_path):
    shutil.unpack_archive(FORMAT_2 / "project.zip", tmp_path)
    description = RunProvenance(RunFolder(tmp_path / "runs" / name)).description
    assert description == f"Model: {models}. Trained on train.jsonl. {origin}"
