"""`export --format transformers`, and the command that converts a refused checkpoint."""

import json
import os
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.inference.loading import engine_of
from tests import toy
from tests.encoders import recorded, tiny

PAIRS = [("The dog runs.", "It is red."), ("A cat.", "The man is happy today."), ("dog " * 99, "a")]
SPECIAL = {"pad_token_id": tiny.IDS["[PAD]"], "eos_token_id": tiny.IDS["[SEP]"]}
# Each family once, in its least usual form. The fine-tuned run is the BERT.
CASES = [case for case in recorded.CASES if " " in case] + ["xlm-roberta", "distilbert"]
IN_TRANSFORMERS = """
import json, sys
from transformers import AutoModelForSequenceClassification, AutoTokenizer
for folder in sys.argv[2:]:
    model, loading = AutoModelForSequenceClassification.from_pretrained(
        folder, output_loading_info=True
    )
    assert not any(loading.values()), (folder, loading)
    sentences = zip(*json.loads(sys.argv[1]))
    batch = AutoTokenizer.from_pretrained(folder)(
        *map(list, sentences), padding=True, truncation=True, return_tensors="pt"
    )
    print(json.dumps(model.eval()(**batch).logits.softmax(-1).tolist()))
"""
AS_A_PICKLE = """
import sys, torch
from safetensors.torch import load_file
torch.save(load_file(sys.argv[1]), sys.argv[2])
"""


@pytest.fixture
def peer():
    """Runs a Python that has Transformers, and returns what it prints."""
    if not (python := os.environ.get("KERAS_NLI_TRANSFORMERS_PYTHON")):
        pytest.skip(
            "`make test-slow` installs Transformers, and sets KERAS_NLI_TRANSFORMERS_PYTHON"
        )

    def run(*arguments, **options):
        variables = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [python, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=variables, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def tuned(corpus, tmp_path_factory):
    """A run with fewer blocks and another order of labels, whose encoder has since been deleted."""
    folder = tmp_path_factory.mktemp("tuned")
    source = tiny.write_encoder(folder / "source", head=True, _name_or_path=str(folder), **SPECIAL)
    overrides = {"text.encoder": str(source), "model": {"name": "cross_encoder", "blocks": 1}}
    run = keras_nli.fit(corpus / "text.yaml", overrides | {"train.epochs": 1}, out=folder / "run")
    shutil.rmtree(source)
    return keras_nli.load(run, runtime="keras")


def probabilities(model):
    return engine_of(model, "keras").probabilities([Pair(*pair) for pair in PAIRS])


def test_a_run_is_written_with_its_labels_and_temperature_and_no_path(tuned, tmp_path):
    folder = keras_nli.export(tuned, tmp_path / "out", format="transformers")
    config = json.loads((folder / "config.json").read_text())
    assert list(config["id2label"].values()) == tuned.labels == toy.LABELS
    assert config["num_hidden_layers"] == 1
    assert abs(engine_of(tuned).temperature - 1) > 0.01
    assert probabilities(folder) == pytest.approx(probabilities(tuned), abs=1e-5)
    assert "entailment" in (folder / "README.md").read_text()
    for file in folder.iterdir():
        assert str(tmp_path.parent).encode() not in file.read_bytes()
        assert file.stat().st_mode == (folder / "config.json").stat().st_mode


def test_a_checkpoint_comes_back_as_it_was(teacher, tmp_path):
    folder = keras_nli.export(teacher, tmp_path / "out", format="transformers")
    before, after = (load_file(each / "model.safetensors") for each in (teacher, folder))
    unread = [name for name in before if name.endswith("embeddings.bias")]
    np.testing.assert_equal(after, {name: before[name] for name in before.keys() - unread})


def test_a_predictor_whose_files_have_changed_is_refused(teacher, tmp_path):
    predictor = keras_nli.load(folder := shutil.copytree(teacher, tmp_path / "model"))
    tensors = load_file(folder / "model.safetensors")
    tensors["classifier.bias"] += [3, 0, 0]
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(UserError, match="has changed since it was loaded"):
        keras_nli.export(predictor, tmp_path / "out", format="transformers")


def test_a_model_of_our_own_is_refused(text_predictor, tmp_path):
    with pytest.raises(UserError, match="Export a SavedModel instead"):
        keras_nli.export(text_predictor, tmp_path / "out", format="transformers")


@pytest.mark.slow
def test_transformers_gives_our_answers_for_every_family(peer, tuned, tmp_path):
    models, random = [tuned], np.random.default_rng(0)
    for case in CASES:
        source = tiny.write_encoder(tmp_path / case, head=True, **recorded.CASES[case] | SPECIAL)
        models.append(keras_nli.load(source, runtime="keras"))
        for weight in engine_of(models[-1]).scorer.model.weights:  # As training would.
            weight.assign_add(random.normal(0, 0.05, weight.shape))
    folders = [
        keras_nli.export(model, tmp_path / str(number), format="transformers")
        for number, model in enumerate(models)
    ]
    lines = peer("-c", IN_TRANSFORMERS, json.dumps(PAIRS), *folders).splitlines()
    for case, model, line in zip(["tuned", *CASES], models, lines, strict=True):
        assert np.array(json.loads(line)) == pytest.approx(probabilities(model), abs=1e-4), case


@pytest.mark.slow
def test_the_command_in_a_refusal_converts_the_checkpoint(peer, teacher, tmp_path):
    old = shutil.copytree(teacher, tmp_path / "it's old")
    peer("-c", AS_A_PICKLE, old / "model.safetensors", old / "pytorch_model.bin")
    (old / "vocab.txt").write_text("\n".join(tiny.IDS))
    commands = set()
    for file in ("model.safetensors", "tokenizer.json"):
        (old / file).unlink()
        result = toy.invoke("predict", old, "--premise", "a", "--hypothesis", "b")
        assert result.exit_code == 1 and file in result.stderr
        commands.add(result.stderr.splitlines()[-1])

    ((python, *arguments),) = map(shlex.split, commands)
    assert python == "python"
    peer(*arguments, cwd=tmp_path)
    converted = probabilities(tmp_path / "it's old-converted")
    assert converted == pytest.approx(probabilities(teacher), abs=1e-6)
