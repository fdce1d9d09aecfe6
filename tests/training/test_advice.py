"""A dry run gives the real run's error, and following the advice in it works."""

import re
import shlex
import shutil

import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.training.dataset import rehearsal
from tests import toy


def refusal(recipe, overrides, out):
    """The error of a dry run, once it is known that the real run gives the same."""
    messages = []
    for dry_run in (True, False):
        with pytest.raises(UserError) as error:
            keras_nli.fit(recipe, overrides, out=out, dry_run=dry_run)
        messages.append(str(error.value))
    assert messages[0] == messages[1]
    return messages[0]


def advised(message, lead):
    return shlex.split(re.search(f"{lead}: (.*)", message)[1])


@pytest.mark.parametrize("key", ["data.train", "data.validation", "data.test"])
def test_a_file_of_the_wrong_kind(quick, tmp_path, key):
    (file := tmp_path / "texts.csv").write_text("text,label\nHello there.,joy\nGo away.,anger\n")
    message = refusal(quick, [f"{key}={file}"], tmp_path / "run")
    assert "texts.csv" in message and "--column" not in message


def test_a_file_that_holds_no_vectors(quick, tmp_path):
    (file := tmp_path / "vectors.bin").write_bytes(b"2 3\nthe \0\0\0\0")
    assert "Binary ones are not read" in refusal(quick, [f"text.vectors={file}"], tmp_path / "run")


def test_photos_one_folder_deeper(corpus, tmp_path):
    shutil.copytree(corpus / "photos", tmp_path / "all" / "my photos")
    recipe, wrong = corpus / "photo.yaml", [f"images.folder={tmp_path / 'all'}"]
    message = refusal(recipe, wrong, tmp_path / "run")
    assert "Only 0.0% of the train pairs have a photo" in message
    for lead in ("It is in a subfolder", "Or train without photos"):
        keras_nli.fit(recipe, [*wrong, *advised(message, lead)], dry_run=True)


def test_training_without_photos_drops_the_keys_that_need_them(corpus, tmp_path):
    wrong = [f"images.folder={tmp_path / 'gone'}", "images.required=true"]
    advice = advised(refusal(corpus / "photo.yaml", wrong, tmp_path), "Or train without photos")
    keras_nli.fit(corpus / "photo.yaml", [*wrong, *advice], dry_run=True)
    assert "without photos" not in refusal(
        corpus / "photo.yaml", [*wrong, "data.premise=false"], tmp_path
    )


def test_first_rows_that_mislead_refuse_nothing(quick, tmp_path, monkeypatch):
    monkeypatch.setattr(rehearsal, "_ROWS", 10)
    rows = sorted(toy.rows(), key=lambda row: row["label"])
    keras_nli.fit(quick, {"data.train": toy.write_jsonl(tmp_path / "a.jsonl", rows)}, dry_run=True)


@pytest.mark.parametrize("tests", ["gone.csv", "{a: gone.csv, b: lost.csv}", "{v1.0: gone.csv}"])
def test_going_without_a_test_set(quick, tmp_path, tests):
    wrong = [f"data.test={tests}"]
    advice = re.findall(r"Or go without: (.*)", refusal(quick, wrong, tmp_path))
    keras_nli.fit(quick, [*wrong, *advice], dry_run=True)


def test_nobody_is_told_to_go_without_the_training_file(quick, tmp_path):
    assert "without" not in refusal(quick, ["data.train=gone.csv", "data.test=gone.csv"], tmp_path)


def test_a_changed_recipe_resumes_from_its_own(corpus, text_run, tmp_path):
    run = shutil.copytree(text_run, tmp_path / "my run")
    with pytest.raises(UserError, match="optimizer was 'lazy_adam'") as error:
        keras_nli.fit(corpus / "text.yaml", ["train.optimizer=adam"], out=run, resume=True)
    _, *command = advised(str(error.value), "To go on with its own")
    assert toy.invoke(*command).exit_code == 0


def test_no_command_writes_over_its_input(quick, corpus, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / ".run.lock").touch()  # As a run that failed before it started leaves it.
    recipe = shutil.copy(quick, tmp_path / "run" / "recipe.yaml")
    pairs = shutil.copy(corpus / "train.jsonl", tmp_path / "table.json")
    table = tmp_path / "table.yaml"
    table.write_text(f"{{title: T, main: {quick}, rows: [{{name: A, recipe: {quick}}}]}}")
    for command in [
        ["fit", recipe, "--out", tmp_path / "run"],
        ["reproduce", table, f"data.train={pairs}", "--out", tmp_path],
        ["recipes", "copy", recipe, tmp_path / "run"],
    ]:
        result = toy.invoke(*command)
        assert re.search("would overwrite|already exists", result.stderr), command
    assert recipe.read_bytes() == quick.read_bytes()
    assert pairs.read_bytes() == (corpus / "train.jsonl").read_bytes()
