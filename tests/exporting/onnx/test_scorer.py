"""The commands accept an ONNX folder, never import TensorFlow for it, and refuse a damaged one."""

import json
import shutil

import numpy as np
import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.inference.onnx_scorer import batches
from keras_nli.onnx import sessions
from keras_nli.onnx.sessions import thread_count
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.text.ragged import RaggedInputs
from tests import toy
from tests.exporting.onnx.test_exporting import documented_lines
from tests.server.fakes import process_and_client
from tests.text import tiny_tokenizers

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


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def swap_tokenizer(file):
    file.write_text(json.dumps(tiny_tokenizers.unigram()))


def edit_manifest(**changes):
    return lambda file: file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.onnx.data", lambda file: file.unlink(), "is missing"),
        ("model.onnx", lambda file: file.write_bytes(file.read_bytes()[:99]), "has 99 bytes"),
        ("model.onnx", flip_a_bit, r"model\.onnx is not the file that was exported"),
        ("tokenizer.json", swap_tokenizer, r"tokenizer\.json is not the file that was exported"),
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


def test_weights_that_are_damaged_at_the_same_size_are_refused(exported, tmp_path):
    folder = OnnxFolder(shutil.copytree(exported, tmp_path / "copy"))
    folder.weights_file.write_bytes(bytes(2**20))  # A tiny model keeps its weights in the graph.
    folder.write_manifest(folder.manifest())
    keras_nli.load(folder.path)
    flip_a_bit(folder.weights_file)
    with pytest.raises(UserError, match=r"model\.onnx\.data is not the file that was exported"):
        keras_nli.load(folder.path)


@pytest.mark.parametrize(
    ("name", "message"), [("model.onnx", "cannot open"), ("tokenizer.json", "is damaged")]
)
def test_a_folder_without_checksums_opens_unless_it_is_unreadable(
    exported, tmp_path, name, message
):
    folder = shutil.copytree(exported, tmp_path / "copy")
    edit_manifest(checksums={})(folder / "nli.json")
    assert keras_nli.load(folder).predict("A dog runs.", "It runs.").label in toy.LABELS
    (folder / name).write_bytes(bytes((folder / name).stat().st_size))
    with pytest.raises(UserError, match=message):
        keras_nli.load(folder)


_VARIABLE_AT_FIRST_IMPORT = """
import os, sys

class Watch:
    def find_spec(self, name, *_):
        if name in ("onnxruntime", "tf2onnx"):
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)  # So the library is never imported, whatever the variable is.

os.environ.pop("ORT_DISABLE_TELEMETRY", None)
sys.meta_path.insert(0, Watch())
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "value"),
    [
        ("import keras_nli; keras_nli.load('nli-onnx')", "1"),
        ("import keras_nli.inference.converting", "1"),
        (
            "os.environ['ORT_DISABLE_TELEMETRY'] = '0'; import keras_nli as k; k.load('nli-onnx')",
            "0",
        ),
        (documented_lines(), "1"),
    ],
    ids=["load", "conversion", "the user's choice", "docs"],
)
def test_telemetry_is_off_before_the_runtime_is_imported(program, value, exported):
    process = toy.python("-c", _VARIABLE_AT_FIRST_IMPORT + program, cwd=exported.parent)
    assert toy.output_of(process).strip() == value


def test_threads_follow_the_cpu_quota_unless_they_are_chosen(exported, monkeypatch):
    def threads():
        session = sessions.Graph(exported / "model.onnx")._session
        return session.get_session_options().intra_op_num_threads

    monkeypatch.setattr(sessions, "usable_cores", lambda: 3)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert threads() == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads() == 1


def test_batches_are_filled_by_subwords_so_a_long_pair_is_alone():
    lengths = np.array([5] * 40 + [500] + [5] * 40)
    sides = dict.fromkeys(["premise_pieces", "hypothesis_pieces"], lengths)
    subwords = RaggedInputs({name: np.ones(lengths.sum(), int) for name in sides}, sides)
    rows = [rows.tolist() for rows, _ in batches(subwords, most_rows=64, threads=1)]
    assert rows[0] == [40] and list(map(len, rows)) == [1, 32, 32, 16]
    assert max(len(rows) for rows, _ in batches(subwords, most_rows=7, threads=1)) == 7


def test_a_bad_thread_count_is_refused(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "many")
    with pytest.raises(UserError, match="OMP_NUM_THREADS"):
        thread_count()
