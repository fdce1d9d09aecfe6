"""A model is converted once, and then gives Keras's answers in ONNX Runtime."""

import json
import os
import re
import shutil
import signal

import numpy as np
import pytest

import keras_nli
from keras_nli import Pair, UserError, console, storage
from keras_nli.inference import converting, reference, runtimes
from keras_nli.inference.loading import engine_of
from keras_nli.onnx.sessions import Graph
from tests import toy
from tests.encoders import tiny

PAIR = ["--premise", "The dog runs.", "--hypothesis", "It is red."]
NUMBER = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")
WITHOUT_TENSORFLOW = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "onnx", "tf2onnx"]))
from keras_nli.cli.main import main
main(sys.argv[1:])
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    return storage.cache_folder("onnx")


def opened(model, runtime="auto"):
    """The model's runtime, and what was said as it was opened."""
    with console.recording() as notices:
        return engine_of(model, runtime).scorer.runtime, " ".join(notices)


def assert_alike(first, second):
    """The two texts differ only in the last digits of their numbers."""
    assert NUMBER.split(first) == NUMBER.split(second)
    first, second = (list(map(float, NUMBER.findall(text))) for text in (first, second))
    assert first and first == pytest.approx(second, abs=1e-4)


def test_a_conversion_is_kept_by_checksum_and_made_again_if_it_is_damaged(cache, tmp_path):
    model = tiny.write_encoder(
        tmp_path / "a", head=True, id2label={i: f"LABEL_{i}" for i in range(3)}
    )
    runtime, said = opened(model)
    assert runtime == "onnx"
    assert re.search(rf"Converting .* agrees with Keras, and takes \d+ MB in {cache}", said)

    _, said = opened(shutil.copytree(model, tmp_path / "copy"))
    assert "Converting" not in said and "does not say what its classes mean" in said

    (graph,) = cache.glob("*/model.onnx")
    graph.write_bytes(bytes(graph.stat().st_size))
    stale = cache / "stale"
    shutil.copytree(graph.parent, stale)
    storage.cache.seal(stale, "")
    os.utime(stale, (0, 0))
    assert "Converting" in opened(model)[1]
    assert not stale.exists()


def test_other_names_for_the_classes_are_another_model(teacher):
    assert keras_nli.load(teacher).labels == ["contradiction", "entailment", "neutral"]
    assert keras_nli.load(f"{teacher}:labels=a,b,c").labels == ["a", "b", "c"]


def test_a_gpu_keeps_keras_unless_onnx_is_asked_for(teacher, monkeypatch):
    monkeypatch.setattr("tensorflow.config.get_visible_devices", lambda kind: ["a GPU"])
    assert opened(teacher)[0] == "keras"
    monkeypatch.undo()
    monkeypatch.setattr(runtimes, "_has_gpu", lambda: True)
    assert opened(teacher, "onnx")[0] == "onnx"


def test_a_conversion_that_disagrees_is_never_used(teacher, cache, monkeypatch):
    monkeypatch.setattr(reference, "TOLERANCE", -1)
    runtime, said = opened(teacher)
    assert runtime == "keras" and re.search("will run in Keras.*differs from `predict`", said)
    assert not any(cache.glob("*/"))
    monkeypatch.setattr(converting, "convert", None)
    with pytest.raises(UserError, match="cannot convert it"):
        keras_nli.load(teacher, runtime="onnx")


def test_a_runtime_that_cannot_run_the_model_is_refused(text_run, tmp_path):
    assert opened(text_run) == ("keras", "")
    with pytest.raises(UserError, match="ONNX Runtime is for SigLIP, classifiers"):
        keras_nli.load(text_run, runtime="onnx")
    with pytest.raises(UserError, match="one of auto, keras, onnx, not 'torch'"):
        keras_nli.load(text_run, runtime="torch")
    (tmp_path / "nli.json").touch()
    with pytest.raises(UserError, match="which Keras cannot run"):
        keras_nli.load(tmp_path, runtime="keras")


def test_batches_side_by_side_keep_their_rows(teacher, monkeypatch):
    pairs, calls = [Pair(row["premise"], row["hypothesis"]) for row in toy.rows()], []
    side_by_side = Graph.side_by_side
    monkeypatch.setattr(Graph, "side_by_side", lambda *x: calls.append(1) or side_by_side(*x))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    engine = engine_of(teacher)
    alone = np.concatenate([engine.probabilities([pair]) for pair in pairs])
    assert not calls
    assert engine.probabilities(pairs) == pytest.approx(alone, abs=1e-5)
    assert calls


@pytest.mark.slow
def test_every_command_gives_the_same_answers_in_both(teacher, encoder, siglip, corpus, tmp_path):
    (document := tmp_path / "a.txt").write_text("The dog runs. The cat eats.")
    classes = ["--text", "A dog.", "--classes", "dog,cat,man", "--shortlist-encoder", encoder]
    photo = ["--hypothesis", "A dog.", "--image", corpus / "photos" / "red.png"]
    for command in [
        ["predict", teacher, corpus / "dev.jsonl"],
        ["evaluate", teacher, corpus / "dev.jsonl", "--json"],
        ["classify", teacher, *classes, "--shortlist", 2, "--other", "other"],
        ["verify", teacher, "--document", document, "--claim", "A dog runs."],
        ["predict", siglip, *photo],
    ]:
        assert_alike(*(toy.invoke(*command, "--runtime", x).stdout for x in ("keras", "onnx")))

    for model, pair in [
        (teacher, ["The dog runs.", "It is red."]),
        (siglip, [None, "A red dog.", corpus / "photos" / "red.png"]),
    ]:
        first, second = (
            keras_nli.explain(keras_nli.load(model, runtime=x), *pair).cases[0]
            for x in ("keras", "onnx")
        )
        assert_alike(json.dumps(first.support), json.dumps(second.support))
    first, second = (case.inspections[""].outputs for case in (first, second))
    for name in first:
        assert first[name] == pytest.approx(second[name], abs=1e-4)

    command = ["predict", siglip, *photo]
    alone = toy.output_of(toy.python("-c", WITHOUT_TENSORFLOW, *command))
    assert_alike(alone, toy.invoke(*command).stdout)


@pytest.mark.slow
def test_it_survives_a_kill_and_two_processes_and_then_needs_no_tensorflow(teacher, cache):
    command = ["predict", teacher, *PAIR]
    killed = toy.python("-m", "keras_nli", *command)
    assert "Converting" in killed.stderr.readline()
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    assert any(cache.glob(".partial-*"))

    both = [toy.python("-m", "keras_nli", *command) for _ in range(2)]
    (first, said), (second, also_said) = (process.communicate(timeout=600) for process in both)
    assert (said + also_said).count("This is done once") == 1
    assert first == second == toy.output_of(toy.python("-c", WITHOUT_TENSORFLOW, *command))
    assert_alike(first, toy.invoke(*command, "--runtime", "keras").stdout)
    assert not any(cache.glob(".partial-*"))
