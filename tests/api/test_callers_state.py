"""The API leaves the calling program's global state as it was."""

import json

import pytest

import keras_nli
from tests import toy

# In a new process, since pytest has logging handlers of its own.
PROGRAM = """
import json, logging, os, random, sys
import keras, matplotlib, numpy as np, tensorflow as tf
import keras_nli

def state():
    return {
        "random": random.getstate(),
        "numpy": repr(np.random.get_state()[1:3]),
        "logging": (list(logging.root.handlers), logging.root.level),
        "dtype policy": keras.config.dtype_policy().name,
        "matplotlib": dict(matplotlib.rcParams),
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "numpy errors": np.geterr(),
    }

run, pretrained, photo = sys.argv[1:]
pair = keras_nli.Pair("The dog runs.", "It is red.", "entailment", image=open(photo, "rb").read())
keras.config.set_dtype_policy("mixed_bfloat16")
results = {}
calls = {
    "load": lambda: keras_nli.load(run),
    "predict": lambda: results["load"].predict(pair.premise, pair.hypothesis, pair.image),
    "predict_pairs": lambda: list(results["load"].predict_pairs([pair])),
    "evaluate": lambda: keras_nli.evaluate(results["load"], [pair], report="report.html"),
    "explain": lambda: keras_nli.explain(results["load"], pairs=[pair]).save("why.png"),
    "export": lambda: keras_nli.export(results["load"], "model"),
    "pretrained": lambda: keras_nli.load(pretrained).predict(pair.premise, pair.hypothesis),
}
changed = []
for name, call in calls.items():
    before = state()
    results[name] = call()
    changed += [f"{name}: {part}" for part, value in state().items() if value != before[part]]
print(json.dumps([changed, results["predict"].probabilities, results["pretrained"].probabilities]))
"""


@pytest.mark.slow
def test_no_call_changes_it_or_depends_on_it(photo_predictor, photo_run, teacher, corpus, tmp_path):
    photo, cache = corpus / "photos" / "red.png", {"KERAS_NLI_CACHE": str(tmp_path / "cache")}
    process = toy.python("-c", PROGRAM, photo_run, teacher, photo, cwd=tmp_path, env=cache)
    changed, of_run, of_pretrained = json.loads(toy.output_of(process))
    assert changed == []
    pair = ("The dog runs.", "It is red.")
    for found, expected in [
        (of_run, photo_predictor.predict(*pair, photo)),
        (of_pretrained, keras_nli.load(teacher).predict(*pair)),
    ]:
        assert found == pytest.approx(expected.probabilities, abs=1e-5)
