import errno
import os

import click
import pytest

from keras_nli import storage
from keras_nli.cli.main import main
from tests import toy


@pytest.mark.parametrize(
    ("command", "in_cache", "advice"),
    [
        ("fit", False, "Free some space, then add --resume"),
        ("export", False, "Free some space, then run the command again."),
        ("predict", True, "KERAS_NLI_CACHE to a folder on another disk, then run the command"),
    ],
)
def test_a_full_disk_names_the_path_with_advice_for_the_command(
    command, in_cache, advice, tmp_path, monkeypatch
):
    folder = (storage.cache_folder() if in_cache else tmp_path) / "result"

    def fill_the_disk():
        with storage.atomic(folder) as scratch, storage.atomic(scratch / "file"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setitem(main.commands, command, click.Command(command, callback=fill_the_disk))
    result = toy.invoke(command)
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: Cannot write {folder}: No space left on device.")
    assert advice in result.stderr
