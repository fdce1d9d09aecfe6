"""`export` chooses a format, and refuses options that belong to another."""

import shutil

import pytest

import keras_nli
from keras_nli import UserError, storage
from tests import toy

STORED = toy.ROOT / "tests" / "runs" / "format_1" / "text"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "tflite"}, "saved_model, onnx, run"),
        ({"format": "onnx", "version": 2}, "Only a SavedModel has a version"),
        ({"int8": True}, "needs --format onnx"),
        ({"format": "onnx", "validation": "dev.csv"}, "only with --int8"),
        ({"format": "onnx", "int8": True, "encoding": "cp1250"}, "given with --validation"),
    ],
)
def test_options_that_do_not_apply_are_refused(options, message, tmp_path):
    with pytest.raises(UserError, match=message):
        keras_nli.export(STORED, tmp_path / "out", **options)


def test_the_command_copies_a_run(tmp_path):
    result = toy.invoke("export", STORED, tmp_path / "my copy", "--format", "run")
    assert result.stdout == f"keras-nli serve '{tmp_path / 'my copy'}'\n"
    assert (tmp_path / "my copy/model.keras").read_bytes() == (STORED / "model.keras").read_bytes()


def test_only_a_run_is_copied_and_an_export_is_not_exported_again(teacher, tmp_path):
    with pytest.raises(UserError, match="a pretrained model, not a run"):
        keras_nli.export(teacher, tmp_path / "out", format="run")
    (tmp_path / "nli.json").write_text("{}")
    result = toy.invoke("export", tmp_path, tmp_path / "out", "--format", "onnx")
    assert "is an ONNX export" in result.stderr


@pytest.mark.parametrize("format", ["saved_model", "onnx", "run"])
@pytest.mark.parametrize("target", ["run/model.keras", "run/backbone/copy", "link/backbone"])
def test_no_part_of_the_run_is_written_over(format, target, tmp_path):
    run = shutil.copytree(STORED.with_name("photo"), tmp_path / "run")
    (tmp_path / "link").symlink_to(run)
    before = storage.checksum(run)
    with pytest.raises(UserError, match="Choose"):
        keras_nli.export(run, tmp_path / target, format=format)
    assert storage.checksum(run) == before


@pytest.mark.parametrize("format", ["run", pytest.param("saved_model", marks=pytest.mark.slow)])
def test_the_next_export_removes_what_a_killed_one_left(format, tmp_path):
    for name in (".partial-0a1b-3/variables", ".partial-0a1b2c/out"):
        (tmp_path / name).mkdir(parents=True)
    target = keras_nli.export(
        STORED, tmp_path / "out" if format == "run" else tmp_path, format=format
    )
    assert list(tmp_path.iterdir()) == [target]
