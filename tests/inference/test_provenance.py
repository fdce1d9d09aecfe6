import shutil

import pytest

from keras_nli.inference.provenance import RunProvenance, provenance_of
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.resolving import resolve_model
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


def test_a_models_identity_follows_its_weights_and_not_its_place(teacher, tmp_path):
    def identity(path):
        return provenance_of(resolve_model(path)).identity()

    shutil.unpack_archive(FORMAT_2 / "project.zip", tmp_path)
    runs = tmp_path / "runs"
    models = [runs / "text", runs / "ensemble", teacher]
    identities = list(map(identity, models))
    copies = [shutil.copytree(model, tmp_path / f"copy {i}") for i, model in enumerate(models)]
    assert len(set(identities)) == 3 and list(map(identity, copies)) == identities

    shutil.copy(runs / "bert" / "model.keras", copies[0])
    shutil.copy(runs / "bert" / "model.keras", RunFolder(copies[1]).members()[1].path)
    changed = [*copies[:2], f"{teacher}:labels=a,b,c"]
    assert set(map(identity, changed)).isdisjoint(identities)
