import json
import shutil

import numpy as np
import pytest

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.encoders.word_vectors import encoder_vectors
from keras_nli.serving.verification import run_in_session
from tests import toy
from tests.encoders import tiny


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_cross_encoder_answers_untrained_in_its_own_label_order(kind, tmp_path):
    folder = tiny.write_encoder(tmp_path / "model", kind, head=True)
    predictor = keras_nli.load(folder)
    assert predictor.labels == ["contradiction", "entailment", "neutral"]
    pairs = [Pair("The Café runs.", "No dogs"), Pair("a " * 20, "it is red")]
    expected = tiny.probabilities(folder, kind, ["the", "cafe", "runs", "."], ["no", "dog", "##s"])
    np.testing.assert_allclose(predictor.probabilities(pairs, [None] * 2)[0], expected, atol=1e-5)


def test_it_evaluates_explains_and_exports_by_name(teacher, corpus, tmp_path):
    result = toy.invoke("evaluate", teacher, corpus / "dev.jsonl", "--json")
    assert next(iter(json.loads(result.stdout).values()))["count"] == 20
    (case,) = keras_nli.explain(teacher, "A dog runs.", "No cat.").cases
    assert len(case.support["premise"]) == 4

    # Two sentences that are each too long still fit its 64 positions.
    request = {"premise": ["dog " * 200, ""], "hypothesis": ["cat " * 200, "[SEP]"]}
    served = run_in_session(keras_nli.export(teacher, tmp_path), request)["probabilities"]
    pairs = list(map(Pair, *request.values()))
    np.testing.assert_allclose(
        served, keras_nli.load(teacher).probabilities(pairs, [None] * 2), atol=1e-4
    )


def test_fine_tuning_keeps_the_head_by_label_and_has_a_rate_for_the_encoder(
    teacher, corpus, tmp_path
):
    settings = {"max_steps": 1, "learning_rate": 1e-3, "encoder_learning_rate": 1e-9}
    overrides = {"model": {"name": "cross_encoder"}, "text.encoder": teacher, "train": settings}
    tuned = keras_nli.load(keras_nli.fit(corpus / "text.yaml", overrides, out=tmp_path / "run"))
    new, old = (predictor.pipelines[0].model for predictor in (tuned, keras_nli.load(teacher)))
    assert tuned.labels == toy.LABELS
    moved = (
        new.get_layer("classes").get_weights()[0]
        - old.get_layer("classes").get_weights()[0][:, [1, 2, 0]]
    )
    assert abs(moved).max() == pytest.approx(1e-3, rel=0.01)
    for a, b in zip(
        *(model.get_layer("transformer").get_weights() for model in (new, old)), strict=True
    ):
        np.testing.assert_allclose(a, b, atol=1e-6)


def test_an_encoder_can_be_cut_to_its_first_blocks(teacher, corpus, tmp_path):
    overrides = {
        "model": {"name": "cross_encoder", "blocks": 1},
        "text.encoder": teacher,
        "train": {"max_steps": 1, "encoder_learning_rate": 1e-9},
    }
    cut = keras_nli.fit(corpus / "text.yaml", overrides, out=tmp_path / "run")
    (kept,), (first, _) = (
        keras_nli.load(run).pipelines[0].model.get_layer("transformer").blocks
        for run in (cut, teacher)
    )
    for a, b in zip(kept.get_weights(), first.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-6)
    with pytest.raises(UserError, match=r"model\.blocks is 3, but .* has only 2"):
        keras_nli.fit(corpus / "text.yaml", {**overrides, "model.blocks": 3}, dry_run=True)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", '{"model_type": "gpt2"}', "is a 'gpt2' model, not one of bert"),
        ("config.json", '{"model_type": "bert"}', "lacks the key 'vocab_size'"),
        ("config.json", '{"model_type": "bert", "hidden_act": "relu"}', "has hidden_act=relu"),
        ("tokenizer.json", "{}", "tokenizer.json of .* is damaged"),
        (
            "tokenizer.json",
            '{"model": {}, "normalizer": null, "pre_tokenizer": null}',
            "neither BERT's",
        ),
        ("model.safetensors", "", "model.safetensors is truncated or damaged"),
    ],
)
def test_a_checkpoint_that_cannot_be_built_is_refused(teacher, tmp_path, file, content, message):
    shutil.copytree(teacher, tmp_path / "model")
    (tmp_path / "model" / file).write_text(content)
    with pytest.raises(UserError, match=message):
        keras_nli.load(tmp_path / "model")


def test_an_encoder_with_no_head_does_not_guess(encoder):
    with pytest.raises(UserError, match="no classification head"):
        keras_nli.load(encoder)


def test_a_word_has_one_vector_whatever_else_is_wanted(encoder):
    few, more = (
        encoder_vectors(str(encoder), words, extra, 6)
        for words, extra in [(["zebra"], 0), (["zebra", "yak"], 99)]
    )
    assert list(few) == ["zebra"]
    assert {"dog", "yak"} <= set(more)
    assert not any("#" in word or "[" in word for word in more)
    np.testing.assert_allclose(few["zebra"], more["zebra"], atol=1e-2)
    assert np.std([more[word] for word in tiny.IDS if word in more]) == pytest.approx(0.4, abs=0.01)
    with pytest.raises(UserError, match=r"text\.width is 300, but .* at most 16"):
        encoder_vectors(str(encoder), ["dog"], 0, 300)
