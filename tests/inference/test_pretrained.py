"""A pretrained cross-encoder answers by name, with no training."""

import json
import shutil

import keras
import numpy as np
import pytest

import keras_nli
from keras_nli import UserError, storage
from keras_nli.backend.precision import dtype_policy
from keras_nli.data.labels import TWO_CLASSES
from keras_nli.inference.pretrained import open_pretrained
from tests import toy
from tests.encoders import tiny

PAIR = ("The Café runs.", "No dogs")


def probabilities(source):
    return keras_nli.load(source).predict(*PAIR).probabilities


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_it_answers_in_its_own_label_order(kind, tmp_path):
    folder = tiny.write_encoder(tmp_path / "model", kind, head=True)
    found = probabilities(folder)
    assert list(found) == ["contradiction", "entailment", "neutral"]
    expected = tiny.probabilities(folder, kind, ["the", "cafe", "runs", "."], ["no", "dog", "##s"])
    np.testing.assert_allclose(list(found.values()), expected, atol=1e-5)


def test_opening_it_hashes_nothing_and_writes_nothing(teacher, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(storage, "checksum", lambda path: pytest.fail(f"{path} was hashed"))
    assert open_pretrained(str(teacher)).assets.words == []
    assert list(tmp_path.iterdir()) == []


def test_it_computes_in_float32_whatever_the_callers_policy(teacher):
    with dtype_policy("mixed_float16"):
        model = open_pretrained(str(teacher)).model
        assert keras.config.dtype_policy().name == "mixed_float16"
    assert {layer.compute_dtype for layer in model.layers} == {"float32"}


def test_classes_without_names_get_a_notice_and_can_be_named(tmp_path, capsys):
    placeholders = {i: f"LABEL_{i}" for i in range(3)}
    folder = tiny.write_encoder(tmp_path / "model", head=True, id2label=placeholders)
    unnamed = probabilities(folder)
    assert list(unnamed) == ["label_0", "label_1", "label_2"]
    assert ":labels=A,B,C" in capsys.readouterr().err

    named = probabilities(f"{folder}:labels=Neutral,contradiction,entailment")
    assert list(named) == ["neutral", "contradiction", "entailment"]
    assert list(named.values()) == list(unnamed.values())
    assert ":labels=A,B,C" not in capsys.readouterr().err


def test_a_head_with_non_entailment_is_evaluated_on_not_entailment(tmp_path):
    classes = {0: "entailment", 1: "non-entailment"}
    folder = tiny.write_encoder(tmp_path / "model", head=True, id2label=classes)
    rows = [{"premise": "A dog.", "hypothesis": "It.", "label": x} for x in TWO_CLASSES]
    file = toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    result = toy.invoke("evaluate", folder, file, "--json")
    assert result.exit_code == 0, result.output
    (figures,) = json.loads(result.stdout).values()
    assert (figures["count"], figures["accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("yes,no", "names 2 classes, but its head has 3"),
        ("yes,no,Yes", "a name of its own"),
        ("yes,,no", "a name of its own"),
    ],
)
def test_wrong_names_are_refused(teacher, names, message):
    with pytest.raises(UserError, match=message):
        keras_nli.load(f"{teacher}:labels={names}")


def test_an_encoder_with_no_head_does_not_guess(encoder):
    with pytest.raises(UserError, match=r"no classification head.*cross_encoder_custom"):
        keras_nli.load(encoder)


def test_a_head_of_one_score_is_refused_as_such(tmp_path):
    folder = tiny.write_encoder(tmp_path / "ranker", head=True, id2label={0: "LABEL_0"})
    with pytest.raises(UserError, match="gives one score"):
        keras_nli.load(folder)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", '{"model_type": "gpt2"}', "is a 'gpt2' model, not one of bart, bert"),
        ("config.json", '{"model_type": "bert"}', "lacks the key 'vocab_size'"),
        ("config.json", '{"model_type": "bert", "hidden_act": "relu"}', "has hidden_act=relu"),
        ("config.json", "[]", "not a JSON object"),
        ("tokenizer.json", "{}", "tokenizer.json of .* is damaged"),
        ("model.safetensors", "", "model.safetensors is truncated or damaged"),
    ],
)
def test_a_damaged_file_is_named(teacher, tmp_path, file, content, message):
    shutil.copytree(teacher, tmp_path / "model")
    (tmp_path / "model" / file).write_text(content)
    with pytest.raises(UserError, match=message):
        keras_nli.load(tmp_path / "model")
