"""What every registered model must do."""

from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_nli
from keras_nli import Pair, models
from keras_nli.exporting.saved_model.checking import operations, run_in_session
from keras_nli.inference.loading import engine_of
from keras_nli.inference.provenance import RunProvenance
from keras_nli.runs.folder import RunFolder
from tests import toy
from tests.blindness import best_accuracy

# Small sizes for whichever of these options a model has.
SMALL = {
    "units": 16,
    "attention_units": 8,
    "classifier_units": 32,
    "character_filters": 4,
    "multimodal_units": 16,
    "aggregator_units": 16,
    "operator_units": 8,
    "tracker_units": 4,
    "relations": 4,
    "buckets": 4096,
    "word_dropout": 0.0,
    "dropout": 0.0,
}
# What each model is meant to read. Asking the model itself would excuse one that is miswired.
READS_PHOTOS = {"cenn", "cross_encoder", "grounded", "iemlrn", "mrnn", "nic", "visual_entailment"}
READS_NO_PREMISE = {"visual_entailment"}

# The sentences are all of one length, or batches of similar length would each hold one label.
PREMISES = ["The dog runs.", "The dog sleeps.", "The cat eats."]
TEXT_ROWS = [
    {"premise": premise, "hypothesis": hypothesis, "label": label, "image": image}
    for hypothesis, image, labels in [
        ("A dog runs.", "red.png", ["entailment", "contradiction", "neutral"]),
        ("A dog lives.", "blue.png", ["entailment", "entailment", "neutral"]),
        ("No dog lives.", "red.png", ["contradiction", "contradiction", "neutral"]),
        ("A girl eats.", "blue.png", ["neutral", "neutral", "neutral"]),
    ]
    for premise, label in zip(PREMISES, labels, strict=True)
]
PHOTO_ROWS = [
    {"premise": premise, "hypothesis": "It is red.", "label": label, "image": image}
    for premise in PREMISES[:2]
    for image, label in [("red.png", "entailment"), ("blue.png", "contradiction")]
]
PAIRS = [Pair(row["premise"], row["hypothesis"]) for row in TEXT_ROWS]
PAIRS.append(Pair("A dog", "It is so red"))
# The classifier reads no pairs, and has tests of its own.
NAMES = [name for name in models.names() if name != "classifier"]
QUICK = ("esim",)
# Tracing takes most of the time, and `keras_nli.fit` has traced every model's gradients already.
TRACED = ("esim", "iemlrn", "tree_esim", "mlstm", "cross_encoder")


def rows_for(name):
    """Rows that the model can overfit only if it uses all that it is meant to read."""
    if name in READS_NO_PREMISE:
        rows = [row for row in TEXT_ROWS if row["hypothesis"] == "A girl eats."] + PHOTO_ROWS
    elif name in READS_PHOTOS:
        rows = TEXT_ROWS + PHOTO_ROWS
    else:
        rows = TEXT_ROWS
    return [{**row, **toy.parses(*row["premise"].rstrip(".").split()[1:])} for row in rows]


class StopOnceOverfitted(keras.callbacks.Callback):
    """One epoch is usually enough, but rounding differs between processors."""

    def on_epoch_end(self, epoch, logs):
        self.model.stop_training = logs["val_accuracy"] == 1


@pytest.fixture(
    scope="module",
    params=[pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in NAMES],
)
def run(request, corpus, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    fields = models.registry.find(request.param).options.model_fields
    rows = rows_for(request.param)
    overrides = {
        "data.train": toy.write_jsonl(folder / "pairs.jsonl", rows * 200),
        "data.validation": toy.write_jsonl(folder / "once.jsonl", rows),
        "model": {"name": request.param, **{k: v for k, v in SMALL.items() if k in fields}},
        "data.premise": request.param not in READS_NO_PREMISE,
        "text.width": 20,
        "text.encoder": encoder if request.param == "cross_encoder" else None,
        "train": {"epochs": 3, "batch_size": 8, "learning_rate": 0.004, "clip_norm": 5},
    }
    options = {"out": folder / "run", "callbacks": [StopOnceOverfitted()]}
    return RunFolder(keras_nli.fit(corpus / "photo.yaml", overrides, **options))


@pytest.fixture(scope="module")
def scorer(run):
    return engine_of(run.path, "keras").scorer


@pytest.fixture(scope="module")
def predictor(run, scorer):
    return keras_nli.Predictor(scorer, RunProvenance(run))


def with_photos(pairs, corpus):
    return [replace(pair, image=corpus / "photos" / "red.png") for pair in pairs]


def inputs_for(scorer):
    text, _ = scorer.vectorizer(PAIRS)
    inputs = text.batch(np.arange(len(PAIRS)))
    if scorer.backbone:
        shape = (len(PAIRS), *scorer.backbone.shape)
        inputs["image"] = np.random.default_rng(0).random(shape, "float32")
    return {name: inputs[name] for name in scorer.model.input}


def copy_with_noise(run):
    model = keras.saving.load_model(run.model_file)
    random = np.random.default_rng(0)
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 0.2, weight.shape))
    return model


@pytest.mark.parametrize("name", NAMES)
def test_the_rows_cannot_be_overfitted_without_one_of_the_inputs(name):
    needed = {"hypothesis"}
    if name not in READS_NO_PREMISE:
        needed.add("premise")
    if name in READS_PHOTOS:
        needed.add("image")
    rows = rows_for(name)
    assert best_accuracy(rows, needed) == 1
    for ignored in needed:
        assert best_accuracy(rows, {"premise", "hypothesis", "image"} - {ignored}) < 0.9


def test_has_inputs_for_what_it_is_meant_to_read(run, scorer):
    name, inputs = run.recipe().model.name, scorer.model.input
    assert ("image" in inputs) == (name in READS_PHOTOS)
    assert any(key.startswith("premise") for key in inputs) == (name not in READS_NO_PREMISE)


def test_overfits_and_reloads_as_it_trained(run, predictor):
    (scores,) = keras_nli.evaluate(predictor, run.recipe().data.validation).values()
    assert scores["accuracy"] == 1
    assert run.metrics()["epochs"][-1]["validation"]["accuracy"] == 1


def test_saving_changes_nothing(run, scorer, tmp_path):
    model, inputs = copy_with_noise(run), inputs_for(scorer)
    model.save(tmp_path / "again.keras")
    again = keras.saving.load_model(tmp_path / "again.keras")
    np.testing.assert_array_equal(again(inputs)["probabilities"], model(inputs)["probabilities"])


@pytest.mark.slow
def test_plain_fit_moves_every_weight(run, scorer):
    model, inputs = copy_with_noise(run), inputs_for(scorer)
    heads = [name for name in model.output if name.endswith("probabilities")]
    gold = np.array([toy.LABELS.index(row["label"]) for row in TEXT_ROWS] + [0])
    before = [weight.numpy() for weight in model.trainable_weights]
    losses = dict.fromkeys(heads, "sparse_categorical_crossentropy")
    model.compile("adam", losses, run_eagerly=run.recipe().model.name not in TRACED)
    model.fit(inputs, dict.fromkeys(heads, gold), verbose=0)
    still = [
        w.path
        for w, old in zip(model.trainable_weights, before, strict=True)
        if (w.numpy() == old).all()
    ]
    assert still == []


def test_padding_and_neighbours_change_nothing(predictor, corpus):
    others = [Pair("word " * 59 + "x" * 30, "a " * 40), Pair("", " "), Pair("I", "a"), PAIRS[0]]
    pairs = with_photos([PAIRS[1], *others], corpus)
    together = engine_of(predictor).probabilities(pairs)
    assert np.isfinite(together).all()
    for row, pair in enumerate(pairs):
        (alone,) = engine_of(predictor).probabilities([pair])
        np.testing.assert_allclose(alone, together[row], atol=1e-5)


@pytest.mark.slow
def test_the_export_agrees_with_predict(predictor, corpus, tmp_path):
    exported = keras_nli.export(predictor, tmp_path)
    pairs = with_photos([*PAIRS, Pair("word " * 200, "")], corpus)
    sides = ["premise", "hypothesis"] if predictor.uses_premise else ["hypothesis"]
    request = {side: [getattr(pair, side) for pair in pairs] for side in sides}
    if predictor.uses_photos:
        request["image"] = [pair.image.read_bytes() for pair in pairs]
    served = run_in_session(exported, request)
    expected = engine_of(predictor).probabilities(pairs)
    np.testing.assert_allclose(served["probabilities"], expected, atol=1e-4)
    text_ops = {"NormalizeUTF8", "WordpieceTokenizeWithOffsets"}
    assert all(hasattr(tf.raw_ops, op) for op in operations(exported) - text_ops)
