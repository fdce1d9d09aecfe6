import shutil

import pytest

import keras_nli
from keras_nli.runs.folder import RunFolder
from tests import toy

STORED = toy.ROOT / "tests" / "runs" / "format_1"


def test_a_read_only_cache_does_not_stop_a_pretrained_model(teacher, tmp_path, monkeypatch):
    expected = keras_nli.load(teacher).predict("The dog runs.", "A dog runs.")
    (tmp_path / "file").touch()  # Unlike permissions, this also stops the superuser from writing.
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "file" / "cache"))
    assert keras_nli.load(teacher).predict("The dog runs.", "A dog runs.") == expected


def test_a_run_with_another_runs_tables_is_refused(corpus, text_run, tmp_path):
    run = RunFolder(shutil.copytree(text_run, tmp_path / "run"))
    run.tables_file.write_bytes(run.tables_file.read_bytes().replace(b"\n", b"\r\n"))
    run.check_tables()

    shutil.copy(STORED / "text" / "tables.json", run.tables_file)
    with pytest.raises(keras_nli.UserError, match=r"tables\.json is not the one"):
        keras_nli.load(run.path)
    with pytest.raises(keras_nli.UserError, match=r"tables\.json is not the one"):
        keras_nli.fit(corpus / "text.yaml", {"train.init_from": run.path}, out=tmp_path / "next")
