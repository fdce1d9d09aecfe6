import json
import shutil
import zipfile

import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.sharing import _without_paths, copy_run
from tests import toy
from tests.runs.test_format_1 import FORMAT_1, assert_predicts

PAIR = ("The dog runs.", "A cat eats.")


def contents(folder):
    """The bytes of every file, with the members of .keras archives unpacked."""
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        if file.suffix == ".keras":
            with zipfile.ZipFile(file) as archive:
                yield from map(archive.read, archive.namelist())
        else:
            yield file.read_bytes()


def test_a_copy_has_no_checkpoints_logs_or_paths_and_the_same_model(photo_run, corpus, tmp_path):
    copy = copy_run(photo_run, tmp_path / "copy")
    assert {file.name for file in copy.iterdir()} == {
        *("run.json", "recipe.yaml", "tables.json", "model.keras", "metrics.json"),
        *("backbone", "photo_links.json"),
    }
    assert any(str(corpus).encode() in content for content in contents(photo_run))
    assert not any(str(corpus).encode() in content for content in contents(copy))
    assert (copy / "model.keras").read_bytes() == (photo_run / "model.keras").read_bytes()
    assert keras_nli.read_metrics(copy) == keras_nli.read_metrics(photo_run)


@pytest.mark.slow
def test_a_copied_ensemble_predicts_as_the_original_always_has(tmp_path):
    shutil.unpack_archive(FORMAT_1 / "ensemble.zip", tmp_path)
    copy = copy_run(tmp_path / "ensemble", tmp_path / "copy")
    shutil.rmtree(tmp_path / "ensemble")
    assert_predicts(copy, "ensemble.json")
    members = keras_nli.read_metrics(copy)["members"]
    assert [len(member["history"]["val_accuracy"]) > 0 for member in members.values()] == [
        True,
        True,
    ]


def test_every_local_file_is_dropped_or_inherited_and_public_names_stay():
    def shared(**sections):
        recipe = Recipe.model_validate({"model": {"name": "esim"}, **sections})
        return recipe, _without_paths(recipe)

    _, private = shared(
        data={"train": "/me/a.csv", "validation": "/me/b.csv", "test": {"c": "/me/c.csv"}},
        text={"vectors": "/me/v.txt", "encoder": "/me/bert"},
        images={"folder": "/me/p", "backbone": "vgg19", "weights": "/me/w", "captions": "/me/c"},
        train={"init_from": "/me/r", "teacher": "/me/t", "distillation": {"unlabelled": "/me/u"}},
    )
    assert "/me" not in private.model_dump_json()
    assert private.data.train == "a.csv"
    assert {private.text.vectors, private.text.encoder, private.images.backbone} == {"init_from"}

    public, copied = shared(
        data={"train": "snli:train", "validation": "snli:dev", "test": {"full": "snli:test"}},
        text={"vectors": "glove.840B.300d"},
        images={"backbone": "vgg19"},
        train={"teacher": "hf://owner/name", "distillation": {"swapped": 1}},
    )
    assert copied == public


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(text_run, corpus, tmp_path):
    with pytest.raises(UserError, match="exists and is not an empty folder"):
        copy_run(text_run, corpus)
    with pytest.raises(UserError, match="is not a run folder"):
        copy_run(corpus, tmp_path / "copy")
    run = shutil.copytree(text_run, tmp_path / "run")
    (run / "model.keras").unlink()
    with pytest.raises(UserError, match=r"model\.keras is missing"):
        copy_run(run, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [run]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["vectors", "encoder"])
def test_a_copy_fine_tunes_like_the_original_without_its_files(kind, corpus, encoder, tmp_path):
    mine = shutil.copytree(encoder, tmp_path / "mine")
    (mine / "vectors.txt").write_text("dog 0.1 0.2 0.3\ncat 0.3 0.2 0.1\nzebra 0.5 0.1 0.4\n")
    overrides = {
        "vectors": {"text.vectors": mine / "vectors.txt", "model": {"name": "decomposable"}},
        "encoder": {"text.encoder": mine, "model": {"name": "cross_encoder"}},
    }[kind]
    run = keras_nli.fit(
        corpus / "text.yaml", {**overrides, "train.max_steps": 2}, out=tmp_path / "run"
    )
    pairs = {"data.train": corpus / "dev.jsonl", "data.validation": corpus / "train.jsonl"}

    def fine_tuned(start):
        overrides = {**pairs, "train.init_from": start}
        return keras_nli.fit(start / "recipe.yaml", overrides, out=f"{start}-tuned")

    expected = keras_nli.load(fine_tuned(run)).predict(*PAIR).probabilities
    copy = copy_run(run, tmp_path / "copy")
    assert not any(str(tmp_path).encode() in content for content in contents(copy))
    shutil.rmtree(mine)
    shutil.rmtree(run)
    tuned = fine_tuned(copy)
    assert keras_nli.load(tuned).predict(*PAIR).probabilities == pytest.approx(expected, abs=1e-5)

    # What was fine-tuned from a copy can be shared in its turn.
    again = RunFolder(copy_run(tuned, tmp_path / "again"))
    assert json.loads(again.manifest_file.read_text())["labels"] == toy.LABELS
    assert again.encoder.exists() == (kind == "encoder")
