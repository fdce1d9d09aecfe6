"""The commands accept an ONNX folder, never import TensorFlow for it, and refuse a damaged one."""

import json
import shutil
import sys

import numpy as np
import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.inference.onnx_scorer import batches, thread_count
from keras_nli.text.ragged import RaggedInputs
from tests import toy
from tests.server.fakes import process_and_client

_WITHOUT_TENSORFLOW = """
import json, sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "onnx", "tf2onnx"]))
from keras_nli.cli.main import main
for command in json.loads(sys.argv[1]):
    main(command + sys.argv[2:] * (command[0] == "serve"), standalone_mode=False)
"""


@pytest.mark.slow
def test_the_commands_run_without_tensorflow(tuned, exported, corpus, tmp_path):
    file, folder = str(corpus / "dev.jsonl"), str(exported)
    pair = ["--premise", "A dog runs.", "--hypothesis", "It is red."]
    commands = [
        ["predict", folder, *pair],
        ["explain", folder, *pair, "--out", str(tmp_path / "why.html")],
        ["evaluate", folder, file, "--json", "--report", str(tmp_path / "report.html")],
    ]
    output = toy.output_of(toy.python("-c", _WITHOUT_TENSORFLOW, json.dumps(commands)))
    prediction, page, figures = output.split("\n", 2)
    prediction, figures = json.loads(prediction), json.loads(figures)
    assert page == str(tmp_path / "why.html")
    expected = tuned.predict("A dog runs.", "It is red.").probabilities
    assert prediction["probabilities"] == pytest.approx(expected, abs=1e-5)
    assert figures[file]["confusion"] == keras_nli.evaluate(tuned, file)[file]["confusion"]


@pytest.mark.slow
def test_it_is_served_without_tensorflow(tuned, exported):
    command = json.dumps([["serve", str(exported)]])
    with process_and_client("-c", _WITHOUT_TENSORFLOW, command) as (_, client):
        row = {"premise": "A dog runs.", "hypothesis": "It is red."}
        (served,) = client.predict(row).json()["predictions"]
        assert "What the answer depends on" in client.post("/explain", json=row).json()["html"]
    expected = list(tuned.predict(**row).probabilities.values())
    assert served["probabilities"] == pytest.approx(expected, abs=1e-5)


def test_files_are_read_as_the_run_read_them_but_must_be_named(exported, tmp_path):
    row = {"premise": "A dog runs.", "hypothesis": "It runs.", "label": "SUPPORTS"}
    (figures,) = keras_nli.evaluate(exported, toy.write_jsonl(tmp_path / "a.jsonl", [row])).values()
    assert sum(figures["confusion"]["entailment"].values()) == 1
    with pytest.raises(UserError, match="Give a file"):
        keras_nli.evaluate(exported)


def edit_manifest(**changes):
    return lambda file: file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.onnx.data", lambda file: file.unlink(), "is missing"),
        ("model.onnx", lambda file: file.write_bytes(file.read_bytes()[:99]), "has 99 bytes"),
        ("model.onnx", lambda file: file.write_bytes(bytes(file.stat().st_size)), "cannot open"),
        ("tokenizer.json", lambda file: file.write_text("{}"), "is damaged"),
        ("nli.json", lambda file: file.write_text("[]"), "is damaged"),
        ("nli.json", edit_manifest(labels=["yes", "no"]), "2 labels for 3 outputs"),
        ("nli.json", edit_manifest(format=99), "Upgrade keras-nli"),
    ],
)
def test_a_damaged_folder_is_refused(exported, tmp_path, name, damage, message):
    folder = shutil.copytree(exported, tmp_path / "copy")
    damage(folder / name)
    with pytest.raises(UserError, match=message):
        keras_nli.load(folder)


def test_a_missing_extra_is_named(exported, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UserError, match=r"pip install \"\.\[onnx\]\""):
        keras_nli.load(exported)


def test_batches_are_filled_by_subwords_so_a_long_pair_is_alone(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    lengths = np.array([5] * 40 + [500] + [5] * 40)
    sides = dict.fromkeys(["premise_pieces", "hypothesis_pieces"], lengths)
    subwords = RaggedInputs({name: np.ones(lengths.sum(), int) for name in sides}, sides)
    rows = [rows.tolist() for rows, _ in batches(subwords, most_rows=64)]
    assert rows[0] == [40] and list(map(len, rows)) == [1, 32, 32, 16]
    assert max(len(rows) for rows, _ in batches(subwords, most_rows=7)) == 7


def test_a_bad_thread_count_is_refused(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "many")
    with pytest.raises(UserError, match="OMP_NUM_THREADS"):
        thread_count()
