import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from keras_nli import storage


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_link_is_written_through_and_the_mode_stays(tmp_path):
    file, link = tmp_path / "elsewhere" / "file", tmp_path / "link"
    link.symlink_to("elsewhere/file")
    storage.write_text(link, "first")
    file.chmod(0o640)
    storage.write_text(link, "second")
    assert (link.is_symlink(), file.read_text()) == (True, "second")
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


def test_an_empty_folder_keeps_its_mode(tmp_path):
    (folder := tmp_path / "export").mkdir(mode=0o700)
    with storage.atomic(folder) as scratch:
        scratch.mkdir()
        (scratch / "weights").touch()
    assert (stat.S_IMODE(folder.stat().st_mode), names(folder)) == (0o700, ["weights"])


def test_a_named_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    storage.write_text(pipe, "text")
    assert (os.read(reader, 10), pipe.is_fifo(), names(tmp_path)) == (b"text", True, ["pipe"])
    os.close(reader)


def test_a_descriptor_that_the_shell_opened_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier ")
    with log.open("a") as file:
        storage.write_text(Path(f"/dev/fd/{file.fileno()}"), "later")
    assert log.read_text() == "earlier later"


def test_the_longest_name_can_be_written(tmp_path):
    storage.write_text(path := tmp_path / ("x" * 255), "text")
    assert path.read_text() == "text"


@pytest.mark.slow
def test_leftovers_go_once_their_job_is_dead(tmp_path):
    script = """
import pathlib
from keras_nli import storage
with storage.atomic(pathlib.Path("export").absolute()) as scratch:
    scratch.mkdir()
    print(scratch, flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, text=True, **pipes) as job:
        scratch = Path(job.stdout.readline().strip())
        storage.write_text(tmp_path / "file", "")
        assert scratch.is_relative_to(tmp_path.resolve()) and scratch.exists()
        job.kill()
    storage.write_text(tmp_path / "file", "")
    assert names(tmp_path) == ["file"]


def test_only_our_own_leftovers_go(tmp_path):
    (tmp_path / ".partial-0a1b-answers.csv").touch()
    (tmp_path / ".partial-0a1b-export" / "variables").mkdir(parents=True)
    (tmp_path / ".partial-notes").touch()
    with storage.scratch_folder(tmp_path) as live:
        storage.write_text(tmp_path / "file", "")
        assert set(names(tmp_path)) == {live.name, ".partial-notes", "file"}


def test_a_scratch_folder_goes_with_its_owner():
    folder = storage.scratch_for(owner := set())
    assert folder.is_dir()
    del owner
    assert not folder.exists()
