"""Every network goes through `fit` and the other commands."""

import json

import keras
import numpy as np
import pytest

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.encoders.families import open_encoder
from keras_nli.exporting.saved_model.checking import run_in_session
from keras_nli.inference.loading import engine_of
from keras_nli.inference.pretrained import open_pretrained
from keras_nli.models import CrossEncoderOptions, Task, cross_encoder
from keras_nli.training.steps import Steps
from tests import toy
from tests.encoders import tiny

# One family for each class of network.
KINDS = ["bert", "deberta-v2", "bart", "modernbert"]


def fit(recipe, source, out, train=(), **options):
    overrides = {
        "model": {"name": "cross_encoder", **options},
        "text.encoder": source,
        "train": {"max_steps": 1, "learning_rate": 1e-3, **dict(train)},
    }
    return keras_nli.fit(recipe, overrides, out=out)


def test_the_head_is_kept_by_label_and_the_encoder_has_its_own_rate(teacher, corpus, tmp_path):
    run = fit(corpus / "text.yaml", teacher, tmp_path, {"encoder_learning_rate": 1e-9}, blocks=1)
    new, old = keras.saving.load_model(run / "model.keras"), open_pretrained(str(teacher)).model

    new_head, old_head = (model.get_layer("classes").get_weights()[0] for model in (new, old))
    assert abs(new_head - old_head[:, [1, 2, 0]]).max() == pytest.approx(1e-3, rel=0.01)
    (kept,), (first, _) = (model.get_layer("transformer").blocks for model in (new, old))
    for a, b in zip(kept.get_weights(), first.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-6)


def test_more_blocks_than_the_encoder_has_are_refused(teacher, corpus, tmp_path):
    with pytest.raises(UserError, match=r"model\.blocks is 3, but .* has only 2"):
        fit(corpus / "text.yaml", teacher, tmp_path, blocks=3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_it_evaluates_explains_and_exports_by_name(kind, corpus, tmp_path):
    folder = tiny.write_encoder(tmp_path / "model", kind, head=True)
    predictor = keras_nli.load(folder, runtime="keras")
    result = toy.invoke("evaluate", folder, corpus / "dev.jsonl", "--json", "--runtime=keras")
    assert next(iter(json.loads(result.stdout).values()))["count"] == 20
    (case,) = keras_nli.explain(predictor, "A dog runs.", "No cat.").cases
    assert len(case.support["premise"]) == 4

    # The first pair is too long for its 64 positions.
    request = {"premise": ["dog " * 200, "", "A dog."], "hypothesis": ["cat " * 9, "[SEP]", "It."]}
    served = run_in_session(keras_nli.export(predictor, tmp_path / "export"), request)
    expected = engine_of(predictor).probabilities(list(map(Pair, *request.values())))
    np.testing.assert_allclose(served["probabilities"], expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_it_fine_tunes_with_photos_and_its_run_stands_alone(kind, corpus, tmp_path):
    folder = tiny.write_encoder(tmp_path / "model", kind)
    run = fit(corpus / "photo.yaml", folder, tmp_path / "run", {"max_steps": 2}, units=8)
    start = open_encoder(str(folder)).transformer(0.0, return_states=True)
    tuned = keras.saving.load_model(run / "model.keras").get_layer("transformer")
    for before, after in zip(start.weights, tuned.weights, strict=True):
        moved = abs(after.numpy() - before.numpy()).max()
        assert moved < 3e-3, after.path
        assert moved > 0 or "key/bias" in after.path, after.path

    folder.rename(tmp_path / "gone")
    predictor = keras_nli.load(run)
    red, blue = (
        predictor.predict("A dog runs.", "It is red.", corpus / "photos" / f"{color}.png")
        for color in ("red", "blue")
    )
    assert red.probabilities != pytest.approx(blue.probabilities, abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_upper_blocks_and_the_head_are_trained(kind, tmp_path):
    encoder = open_encoder(str(tiny.write_encoder(tmp_path / "a", kind))).without_weights()
    model = cross_encoder(Task(3, 0, encoder=encoder), CrossEncoderOptions(frozen=0.5))
    network = model.get_layer("transformer")
    upper = [*network.blocks[1:], *getattr(network, "decoder_blocks", [])[1:]]
    upper += [network.final_norm] if kind == "modernbert" else []
    trained = [*upper, model.get_layer("hidden"), model.get_layer("classes")]
    expected = {id(weight) for layer in trained for weight in layer.weights}
    assert set(map(id, model.trainable_weights)) == expected


def test_frozen_weights_stay_as_they_were_and_have_no_optimizer_state(teacher, corpus, tmp_path):
    run = fit(corpus / "text.yaml", teacher, tmp_path / "a", frozen=1)
    new, old = keras.saving.load_model(run / "model.keras"), open_pretrained(str(teacher)).model
    before, after = (model.get_layer("transformer").get_weights() for model in (old, new))
    assert toy.identical(before, after)
    assert not toy.identical(*(model.get_layer("hidden").get_weights() for model in (old, new)))
    table = old.get_layer("transformer").pieces.weights[0].shape
    assert sum(x.shape == table for x in toy.final_variables(run)) == 1

    again = fit(corpus / "text.yaml", teacher, tmp_path / "b", {"init_from": str(run)}, frozen=1)
    again = keras.saving.load_model(again / "model.keras")
    assert toy.identical(before, again.get_layer("transformer").get_weights())


def test_accumulated_gradients_make_the_same_step(teacher, corpus, tmp_path, monkeypatch):
    parts, train_in_parts = [], Steps.train_in_parts
    monkeypatch.setattr(
        Steps, "train_in_parts", lambda *x: parts.append(len(x[1])) or train_in_parts(*x)
    )
    whole, divided = (
        fit(corpus / "text.yaml", teacher, tmp_path / str(tokens), train, dropout=0)
        for tokens in (None, 64)
        for train in [{"micro_batch_tokens": tokens, "optimizer": "sgd", "learning_rate": 0.1}]
    )
    assert parts[0] == 1 and parts[1] > 4
    for first, second in zip(toy.weights_of(whole), toy.weights_of(divided), strict=True):
        np.testing.assert_allclose(first, second, atol=1e-5)
