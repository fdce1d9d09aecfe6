import gc
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from keras_nli import console
from keras_nli.classification import shortlist
from keras_nli.storage import hub
from tests import toy
from tests.encoders import tiny, tiny_siglip

gc.set_threshold(50_000)  # As the command does.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERAS_NLI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", autouse=True)
def _hub_names_resolved_afresh():
    """A process remembers what a name stands for, and some modules give real names to stand-ins."""
    hub._resolve.cache_clear()
    shortlist._open_cosines.cache_clear()


@pytest.fixture(autouse=True)
def _no_progress_lines(monkeypatch):
    """What a command prints must not depend on the machine's speed."""
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LOG_LINES", None)


@pytest.fixture(scope="module", autouse=True)
def _old_graphs_set_aside():
    """TensorFlow never frees a graph with a custom gradient, and each collection would read all."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("KERAS_NLI_TEST_DATA", default)).resolve()
    if not folder.is_dir():
        pytest.skip(f"no real corpora in {folder}; set KERAS_NLI_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A folder with a toy corpus, its photos, and the recipes text.yaml and photo.yaml."""
    return toy.write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def text_run(corpus):
    """A finished ESIM run. Tests that change it work on a copy."""
    import keras_nli

    return keras_nli.fit(corpus / "text.yaml", out=corpus / "text_run")


@pytest.fixture(scope="session")
def photo_run(corpus):
    """A finished IEMLRN run with photos."""
    import keras_nli

    return keras_nli.fit(corpus / "photo.yaml", out=corpus / "photo_run")


@pytest.fixture(scope="session")
def text_predictor(text_run):
    """`text_run`, loaded and traced once. Tests must not change it."""
    import keras_nli

    return keras_nli.load(text_run)


@pytest.fixture(scope="session")
def photo_predictor(photo_run):
    """The same for `photo_run`."""
    import keras_nli

    return keras_nli.load(photo_run)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny random BERT, as a folder in the Hugging Face layout."""
    return tiny.write_encoder(tmp_path_factory.mktemp("encoder") / "bert")


@pytest.fixture(scope="session")
def teacher(tmp_path_factory):
    """The same, with a head for the three classes."""
    return tiny.write_encoder(tmp_path_factory.mktemp("teacher") / "bert", head=True)


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    """A tiny random SigLIP."""
    return tiny_siglip.write(tmp_path_factory.mktemp("siglip") / "siglip")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("neither chromium nor google-chrome is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
