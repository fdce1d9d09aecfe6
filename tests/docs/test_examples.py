"""The manual's examples run as they are written, a page at a time, on small stand-ins.

To try a release's manual on today's code, name its tree in KERAS_NLI_MANUAL.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import optuna
import pytest
from click.testing import CliRunner

from keras_nli.cli.main import main
from keras_nli.recipe.results_tables import load_table
from tests import toy
from tests.docs import shell, stand_ins
from tests.encoders import tiny, tiny_siglip
from tests.server.fakes import process_and_client

pytestmark = pytest.mark.slow

TREE = Path(os.environ.get("KERAS_NLI_MANUAL", toy.ROOT))
EXAMPLE = re.compile(r"(?ms)^```(sh|python)\n(.*?)^```")
PAGES = [
    page
    for page in [TREE / "README.md", *sorted(TREE.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text(encoding="utf-8"))
]
FAILED_A_GATE = 3
# These pages list many long runs, whose recipes are only checked.
METHODS = ["results.md", "options.md"]


class Reader:
    """Follows the examples of one page, in the working directory."""

    def __init__(self, checkpoint_for, runs, servers):
        self.trains = True
        self._checkpoint_for, self._runs, self._servers = checkpoint_for, runs, servers
        self._url, self._namespace, self._variables = None, {"__name__": "example"}, ""

    def follow(self, language, code):
        if "@register" in code:  # The page says to save it under this name.
            Path("my_models.py").write_text(code, encoding="utf-8")
            return
        if language == "python":
            exec(code, self._namespace)
            return
        if "recipes copy" in code:
            Path("my.yaml").unlink(missing_ok=True)
        code = code.replace("/path/to/", "").replace("/usr/bin/time ", "")
        commands = {"keras-nli": self._keras_nli, "curl": self._curl}
        status = shell.run_script(self._variables + code, commands, Path(".shell"), sys.executable)
        assert status == 0, code
        self._variables += "".join(re.findall(r"(?m)^[A-Z]+=\S+\n|^[A-Z]+=\".*\"\n", code))

    def _keras_nli(self, arguments, text):
        self._supply_runs(arguments)
        if arguments[0] == "serve":
            self._serve(*arguments[1:])
            return 0, b""
        if arguments[0] == "reproduce":  # A whole table would take too long, and has its own tests.
            arguments = self._dry_run_of_table(*arguments[1:])
        elif arguments[0] == "fit" and not self.trains:
            arguments = [*arguments, "--dry-run"]
        elif arguments[0] == "fit" and "--resume" not in arguments:
            # A page may show several ways to make one run.
            given = dict(itertools.pairwise(arguments))
            out = given.get("--out", Path("runs", Path(arguments[1]).stem))
            shutil.rmtree(out, ignore_errors=True)
        result = CliRunner().invoke(main, arguments, input=text, catch_exceptions=False)
        allowed = (0, FAILED_A_GATE) if "--fail-under" in arguments else (0,)
        assert result.exit_code in allowed, f"{arguments}\n{result.stderr}"
        return 0, result.stdout_bytes

    def _supply_runs(self, arguments):
        """Provide the runs that an example reads, if the page has not made them."""
        for before, argument in itertools.pairwise(["", *arguments]):
            for name in re.findall(r"runs/(\w+)", argument):
                if name in self._runs and before != "--out" and not Path("runs", name).exists():
                    shutil.copytree(self._runs[name], Path("runs", name))
        if arguments == ["evaluate"] and not Path("runs").exists():
            self._supply_runs(["runs/mine"])

    def _dry_run_of_table(self, table, *rest):
        overrides = [each for each in rest if "=" in each]
        return ["fit", load_table(table)[0].main, *overrides, "--dry-run"]

    def _serve(self, model, *options):
        model = self._checkpoint_for(model) if model.startswith("hf://") else model
        server = process_and_client("-m", "keras_nli", "serve", model, *options)
        self._url = self._servers.enter_context(server)[1].url

    def _curl(self, arguments, text):
        if not self._url or '"classes"' in " ".join(arguments):  # Those are for an NLI model.
            has_photo = '"image"' in " ".join(arguments)
            self._serve(str(self._runs["iemlrn_demo"]) if has_photo else "hf://any/model")
        arguments = [re.sub(r"http://[\w.]+:8501", self._url, each) for each in arguments]
        command = ["curl", "--silent", "--fail-with-body", "--noproxy", "*", *arguments]
        done = subprocess.run(command, input=text, capture_output=True)
        assert done.returncode == 0, f"{arguments}\n{done.stdout}"
        return 0, done.stdout


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """A tiny NLI model, in a folder that is named as the Hub's cache names a commit."""
    folder = tmp_path_factory.mktemp("hub") / ("0" * 40)
    return tiny.write_encoder(folder, head=True, max_position_embeddings=512)


@pytest.fixture(scope="module")
def towers(tmp_path_factory):
    """Likewise, a tiny SigLIP."""
    return tiny_siglip.write(tmp_path_factory.mktemp("hub") / ("1" * 40))


@pytest.fixture
def reader(checkpoint, towers, text_run, photo_run, tmp_path, monkeypatch):
    """The runs are shared with other tests, so they must be trained before any shortening."""
    from keras_nli.models import registry

    def checkpoint_for(name):
        return towers if "siglip" in name else checkpoint

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(optuna.Study, "optimize", two_trials(optuna.Study.optimize))
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))
    monkeypatch.syspath_prepend(tmp_path)
    stand_ins.write_files(tmp_path)
    stand_ins.replace_downloads(monkeypatch, tmp_path, checkpoint_for)
    stand_ins.shorten_training(monkeypatch)
    runs = {"mine": text_run, "other": text_run, "iemlrn_demo": photo_run}
    with ExitStack() as servers:
        yield Reader(checkpoint_for, runs, servers)


def two_trials(optimize):
    return lambda study, objective, n_trials: optimize(study, objective, n_trials=2)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, reader):
    reader.trains = page.name not in METHODS
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        reader.follow(language, code)
