from pathlib import Path

import pytest

from keras_nli import UserError
from keras_nli.storage import check_output

INPUTS = ["pairs.csv", Path("documents"), None, "snli:dev", "x" * 300]


@pytest.fixture(autouse=True)
def files(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ["pairs.csv", "other.csv", "documents/a/b.html", "run/run.json", "run/old.csv"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("soft.csv").symlink_to("pairs.csv")
    Path("hard.html").hardlink_to("documents/a/b.html")
    Path("manifest.csv").symlink_to("run/run.json")


@pytest.mark.parametrize(
    "out",
    [
        "run/../pairs.csv",
        "soft.csv",
        "hard.html",
        "documents/a/b.html",
        "run/run.json",
        "manifest.csv",
        "run",
        ".",
    ],
)
def test_an_input_is_known_under_any_name(out):
    with pytest.raises(UserError, match="would overwrite"):
        check_output(Path(out), INPUTS, model="run:labels=a,b")


@pytest.mark.parametrize("out", ["other.csv", "new.csv", "run/old.csv", "documents/new.html"])
def test_other_files_may_be_written(out):
    assert check_output(Path(out), INPUTS, model="run") is None


@pytest.mark.parametrize(("out", "read"), [("new/../a.csv", "a.csv"), ("a.csv", "~/a.csv")])
def test_an_input_under_a_name_that_does_not_exist_as_written(tmp_path, monkeypatch, out, read):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.csv").write_text("text")
    with pytest.raises(UserError, match="would overwrite"):
        check_output(tmp_path / out, [read])
