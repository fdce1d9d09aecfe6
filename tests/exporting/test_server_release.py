"""Exports, under the TensorFlow of the server image that the docs name, and in saved_model_cli."""

import json
import os
import pickle
import re
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import keras_nli
from keras_nli import Pair
from keras_nli.inference.loading import engine_of
from tests import toy
from tests.encoders import tiny
from tests.text import tiny_tokenizers

pytestmark = pytest.mark.slow

DOCS = (toy.ROOT / "docs" / "exporting.md").read_text(encoding="utf-8")
PHOTO_FORMATS = ["jpeg", "png", "webp", "gif", "bmp"]
PAIRS = [
    Pair("The dog runs.", "It is red."),
    Pair("The café in 東京 isn't open.", "A man sleeps."),
    Pair("A", ""),
    Pair("The cat eats.", "The cat is happy today."),
    Pair("The girl runs.", "It is blue."),
    Pair("The man sleeps.", "No girl eats."),
]
# One of each kind of tokenizer, each with a family that uses it.
TOKENIZERS = {
    "bert": tiny_tokenizers.with_added(tiny_tokenizers.wordpiece(), "sleeps"),
    "bart": tiny_tokenizers.byte_level(),
    "modernbert": tiny_tokenizers.byte_level(normalizer={"type": "NFC"}),
    "deberta-v2": tiny_tokenizers.unigram(),
}

needs_the_servers_tensorflow = pytest.mark.skipif(
    "KERAS_NLI_SERVER_PYTHON" not in os.environ,
    reason="`make test-slow` installs the server's TensorFlow, and sets KERAS_NLI_SERVER_PYTHON",
)


def exported(run, directory):
    predictor = keras_nli.load(run)
    return predictor, str(keras_nli.export(predictor, directory))


@pytest.fixture(scope="module")
def photo_export(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photo")
    run = keras_nli.fit(corpus / "photo.yaml", ["train.epochs=1"], out=folder / "run")
    return exported(run, folder / "nli")


def assert_served_alike(exports, pairs):
    request = {
        "premise": [pair.premise for pair in pairs],
        "hypothesis": [pair.hypothesis for pair in pairs],
        "image": [pair.image.read_bytes() if pair.image else b"" for pair in pairs],
    }
    loader = subprocess.run(
        [os.environ["KERAS_NLI_SERVER_PYTHON"], "-I", Path(__file__).with_name("old_loader.py")],
        input=pickle.dumps({folder: request for _, folder in exports}),
        capture_output=True,
    )
    assert loader.returncode == 0, loader.stderr.decode()
    served = json.loads(loader.stdout)
    assert re.findall(r"tensorflow/serving:(\S+)", DOCS) == [served["version"]]
    for predictor, folder in exports:
        expected = engine_of(predictor).probabilities(pairs)
        assert np.ptp(expected, axis=0).max() > 1e-3, folder  # Or any answer would agree.
        np.testing.assert_allclose(served["answers"][folder], expected, atol=1e-4, err_msg=folder)


@needs_the_servers_tensorflow
def test_each_kind_of_export_answers_under_the_servers_tensorflow(
    corpus, text_run, photo_export, tmp_path
):
    tree = ["model.name=tree_esim", "train.epochs=1"]
    runs = {
        "esim": text_run,
        "tree": keras_nli.fit(corpus / "text.yaml", tree, out=tmp_path / "tree_run"),
    }
    exports = [photo_export, *(exported(run, tmp_path / kind) for kind, run in runs.items())]
    photos = [tmp_path / f"photo.{format}" for format in PHOTO_FORMATS]
    for photo, color in zip(photos, ["red", "blue", "lime", "white", "yellow"], strict=True):
        Image.new("RGB", (40, 30), color).save(photo)
    pairs = [replace(pair, image=x) for pair, x in zip(PAIRS, [*photos, None], strict=True)]
    assert_served_alike(exports, pairs)


@needs_the_servers_tensorflow
def test_each_kind_of_tokenizer_answers_under_the_servers_tensorflow(tmp_path):
    runs = {"stored_without_tokenizer_json": toy.ROOT / "tests/runs/format_1/transformer"}
    for family, tokenizer in TOKENIZERS.items():
        size = tiny_tokenizers.size(tokenizer)
        runs[family] = tiny.write_encoder(tmp_path / family, family, head=True, vocab_size=size)
        (runs[family] / "tokenizer.json").write_text(json.dumps(tokenizer))
    awkward = Pair("  The \ufb01rst cafe\u0301\tcosts 1000\n\n", "[SEP] </s> 🙂")
    too_long = Pair("The dog runs. " * 40, "It is red.")
    exports = [exported(run, tmp_path / "exports" / name) for name, run in runs.items()]
    assert_served_alike(exports, [*PAIRS, awkward, too_long])


def test_the_documented_saved_model_cli_line_works(photo_export):
    predictor, folder = photo_export
    (line,) = re.findall(r"^python (.*saved_model_cli.*)", DOCS.replace("\\\n", ""), re.MULTILINE)
    arguments = [folder if word == "models/nli/1" else word for word in shlex.split(line)]
    printed = toy.output_of(toy.python(*arguments))
    (row,) = re.findall(r"key probabilities:\s+\[\[(.*?)\]\]", printed)
    expected = predictor.predict("A dog runs.", "An animal moves.").probabilities
    assert list(map(float, row.split())) == pytest.approx(list(expected.values()), abs=1e-4)
