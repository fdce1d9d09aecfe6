"""`export --format onnx`: the folder answers as the Keras model does, or does not appear."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.inference import converting
from keras_nli.inference.loading import engine_of
from keras_nli.onnx import quantization
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from tests import toy
from tests.encoders import recorded, tiny
from tests.text import tiny_tokenizers

STORED = toy.ROOT / "tests" / "runs" / "format_1"
PAIRS = [
    Pair("The dog runs.", "A dog runs."),
    Pair("The cat eats, and a man sleeps. " * 20, "It is red."),
    Pair("", ""),
    Pair("a", "The café is happy today."),
]
# Each class of network, with each kind of tokenizer. The other families differ only in weights.
FAMILIES = {
    "roberta": tiny_tokenizers.byte_level,
    "deberta with a convolution and few distances": tiny_tokenizers.unigram,
    "bart": tiny_tokenizers.byte_level,
    "modernbert": tiny_tokenizers.wordpiece,
}


def documented_lines():
    page = (toy.ROOT / "docs" / "exporting.md").read_text(encoding="utf-8")
    return re.search(r"### Without keras-nli\n.*?```python\n(.*?)```", page, re.DOTALL)[1]


def operators(folder):
    return {node.op_type for node in onnx.load(folder / "model.onnx").graph.node}


@pytest.mark.slow
@pytest.mark.parametrize("case", FAMILIES)
def test_every_network_is_exported_in_both_precisions(case, corpus, tmp_path):
    tokenizer = FAMILIES[case]()
    size = tiny_tokenizers.size(tokenizer)
    source = tiny.write_encoder(
        tmp_path / "source", head=True, vocab_size=size, **recorded.CASES[case]
    )
    (source / "tokenizer.json").write_text(json.dumps(tokenizer))
    predictor = keras_nli.load(source, runtime="keras")
    expected = engine_of(predictor).probabilities(PAIRS)

    folder = keras_nli.export(predictor, tmp_path / "float32", format="onnx")
    assert engine_of(folder).probabilities(PAIRS) == pytest.approx(expected, abs=1e-5)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)

    options = {"format": "onnx", "int8": True, "validation": corpus / "dev.jsonl"}
    quantized = keras_nli.load(keras_nli.export(predictor, tmp_path / "int8", **options))
    together = engine_of(quantized).probabilities(PAIRS)
    assert np.abs(together - expected).mean() < 0.03  # A random network of width 16 is sensitive.
    alone = np.concatenate([engine_of(quantized).probabilities([pair]) for pair in PAIRS])
    assert alone == pytest.approx(together, abs=1e-5)


def test_a_fine_tuned_run_keeps_its_answers_temperature_and_truncation(tuned, exported):
    loaded = keras_nli.load(exported)
    ours, theirs = engine_of(loaded).score(PAIRS), engine_of(tuned).score(PAIRS)
    assert (loaded.labels, engine_of(loaded).temperature) == (
        tuned.labels,
        engine_of(tuned).temperature,
    )
    assert abs(engine_of(tuned).temperature - 1) > 0.01
    assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-5)
    assert ours.logits == pytest.approx(theirs.logits, abs=1e-4)
    assert ours.truncated == theirs.truncated == {1}
    assert engine_of(loaded).scorer.occlusions("A dog runs.") == engine_of(tuned).scorer.occlusions(
        "A dog runs."
    )


def test_the_folder_has_fused_operators_and_none_of_the_trainers_paths(exported, corpus):
    names = {file.name for file in exported.iterdir()}
    assert names == {"model.onnx", "model.onnx.data", "tokenizer.json", "nli.json"}
    assert {"LayerNormalization", "Gelu"} <= operators(exported)
    assert not any(str(corpus).encode() in file.read_bytes() for file in exported.iterdir())


def test_the_documented_lines_need_only_onnxruntime_and_tokenizers(tuned, exported):
    code = documented_lines()
    assert len([line for line in code.splitlines() if line]) <= 12
    barred = "import sys; sys.modules.update(dict.fromkeys(['keras_nli', 'tensorflow', 'onnx']))\n"
    output = toy.output_of(
        toy.python("-c", barred + code + "print(json.dumps(pairs))", cwd=exported.parent)
    )
    *answers, pairs = map(json.loads, output.splitlines())
    for answer, prediction in zip(answers, tuned.predict_pairs(map(tuple, pairs)), strict=True):
        assert answer == pytest.approx(prediction.probabilities, abs=1e-5)


def test_int8_is_measured_on_the_pairs_that_the_run_held_out(tuned, tmp_path, capsys):
    folder = keras_nli.export(tuned, tmp_path / "int8", format="onnx", int8=True)
    report = OnnxFolder(folder).manifest().int8
    best = keras_nli.read_metrics(engine_of(tuned).name)["best"]["val_accuracy"]
    assert report.float32_accuracy == pytest.approx(best)
    answered = RunFolder(engine_of(tuned).name).metrics()["epochs"][0]["answers"]
    assert 0 < report.mean_difference < 0.05 and report.pairs == sum(answered.values())
    said = capsys.readouterr().err
    assert f"On {report.pairs} pairs of the run's validation set" in said
    assert f"{report.int8_accuracy:.1%} against {report.float32_accuracy:.1%}" in said
    assert "MatMulIntegerToFloat" in operators(folder)

    quantized = keras_nli.load(folder)
    alone = np.concatenate([engine_of(quantized).probabilities([pair]) for pair in PAIRS])
    assert alone == pytest.approx(engine_of(quantized).probabilities(PAIRS), abs=1e-5)


def test_a_graph_that_disagrees_is_not_kept(tuned, tmp_path, monkeypatch):
    answer_of = converting.answer_of
    monkeypatch.setattr(converting, "answer_of", lambda x: {"logits": 2 * answer_of(x)["logits"]})
    with pytest.raises(UserError, match="differs from `predict`"):
        keras_nli.export(tuned, tmp_path / "out", format="onnx")
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_int8_that_is_far_off_is_not_kept(teacher, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(quantization, "_LARGEST_WEIGHT", 0.4)  # Every weight rounds to zero.
    options = ["--format", "onnx", "--int8", "--validation", corpus / "dev.jsonl"]
    result = toy.invoke("export", teacher, tmp_path / "out", *options)
    assert result.exit_code == 1 and "Export it without --int8" in result.stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("run", "why"), [("text", "only text"), ("transformer", "earlier")])
def test_other_models_are_pointed_to_the_saved_model(run, why, tmp_path):
    with pytest.raises(UserError, match=f"{why}.*Export a SavedModel"):
        keras_nli.export(STORED / run, tmp_path / "out", format="onnx")


def test_int8_asks_for_pairs_when_the_model_has_none(teacher, tuned, tmp_path):
    with pytest.raises(UserError, match=r"has none of its own.*--validation"):
        keras_nli.export(teacher, tmp_path, format="onnx", int8=True)
    run = RunFolder(shutil.copytree(engine_of(tuned).name, tmp_path / "run"))
    moved = run.recipe().data.model_copy(update={"train": "gone.jsonl"})
    run.write_recipe(run.recipe().model_copy(update={"data": moved}))
    with pytest.raises(UserError, match=r"(?s)gone\.jsonl.*--validation"):
        keras_nli.export(run.path, tmp_path / "out", format="onnx", int8=True)


def test_a_folder_in_use_is_left_alone(tuned, tmp_path):
    Path(tmp_path, "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="not an empty folder"):
        keras_nli.export(tuned, tmp_path, format="onnx")


@pytest.mark.slow
def test_a_long_pair_is_cut_alike_in_both_runtimes_until_the_user_allows_more(
    tmp_path, monkeypatch, capsys
):
    tokenizer = tiny_tokenizers.wordpiece()
    config = recorded.CASES["modernbert"] | {"max_position_embeddings": 8192}
    source = tiny.write_encoder(
        tmp_path / "source", head=True, vocab_size=tiny_tokenizers.size(tokenizer), **config
    )
    (source / "tokenizer.json").write_text(json.dumps(tokenizer))
    models = source, keras_nli.export(source, tmp_path / "onnx", format="onnx")
    pair = "a " * 4200, "b"

    runtimes = dict(zip(models, ["keras", "onnx"], strict=True))
    cut = [keras_nli.load(x, runtime=runtimes[x]).predict(*pair) for x in models]
    advice = "Pairs cut to 4,096 subwords a pair (KERAS_NLI_MAX_SUBWORDS=8192 allows the most): 1."
    assert " ".join(capsys.readouterr().err.split()).count(advice) == 2
    monkeypatch.setenv("KERAS_NLI_MAX_SUBWORDS", "8192")
    whole = [keras_nli.load(x, runtime=runtimes[x]).predict(*pair) for x in models]

    assert [answer.truncated for answer in cut + whole] == [True, True, False, False]
    for in_keras, in_onnx in (cut, whole):
        assert in_onnx.probabilities == pytest.approx(in_keras.probabilities, abs=1e-4)
