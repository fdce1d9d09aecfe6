import itertools
import json
import shutil
import zipfile

import keras
import numpy as np
import pytest

import keras_nli
from keras_nli import Pair, UserError
from tests import toy


def test_a_newer_format_is_refused(text_run, tmp_path):
    run = shutil.copytree(text_run, tmp_path / "run")
    (run / "run.json").write_text('{"format": 99, "labels": {"of": "a new kind"}}')
    with pytest.raises(UserError, match=r"has run format 99.*Upgrade"):
        keras_nli.load(run)


@pytest.mark.parametrize(
    "name", ["run.json", "tables.json", "recipe.yaml", "backbone/network.keras"]
)
def test_a_damaged_file_is_named(photo_run, tmp_path, name):
    run = shutil.copytree(photo_run, tmp_path / "run")
    (run / name).write_bytes((run / name).read_bytes()[:40])
    with pytest.raises(UserError, match=name):
        keras_nli.load(run)


def test_a_model_that_carries_python_is_not_run(text_run, tmp_path):
    run, x = shutil.copytree(text_run, tmp_path / "run"), keras.Input((1,))
    keras.Model(x, keras.layers.Lambda(lambda x: x + 1)(x)).save(run / "model.keras")
    with pytest.raises(UserError, match="cannot be loaded"):
        keras_nli.load(run)


def test_a_run_holds_no_pickle(photo_run):
    assert not list(photo_run.rglob("*.p*kl*"))
    with zipfile.ZipFile(photo_run / "model.keras") as archive:
        assert sorted(archive.namelist()) == ["config.json", "metadata.json", "model.weights.h5"]
    assert all(array.dtype != object for array in toy.final_variables(photo_run))


def test_predict_pairs_streams(text_run):
    endless = (Pair("The dog runs.", "A dog runs.", id=str(i)) for i in itertools.count())
    answers = list(itertools.islice(keras_nli.load(text_run).predict_pairs(endless), 4100))
    assert [answer.id for answer in answers] == list(map(str, range(4100)))
    assert np.ptp([answer.probabilities["entailment"] for answer in answers]) < 1e-5


LOAD = """
import json, sys
import keras_nli
import keras
model = keras.saving.load_model(sys.argv[1] + "/model.keras")
answer = keras_nli.load(sys.argv[1]).predict("The caf\\xe9 runs.", "\\xc9COLE \\u6771\\u4eac")
print(json.dumps(answer.probabilities))
"""


@pytest.mark.slow
def test_a_moved_run_loads_in_a_new_process_with_an_ascii_locale(photo_run, tmp_path):
    run = shutil.copytree(photo_run, tmp_path / "moved")
    ascii = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "KERAS_NLI_CACHE": str(tmp_path),
    }
    there = json.loads(toy.output_of(toy.python("-c", LOAD, run, env=ascii)))
    here = keras_nli.load(photo_run).predict("The café runs.", "ÉCOLE 東京")
    assert there == pytest.approx(here.probabilities, abs=1e-6)
