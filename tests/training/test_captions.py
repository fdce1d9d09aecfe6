"""Learning from captions, and the check of the photos that ends a `fit`."""

import json
import shutil

import keras
import numpy as np
import pytest
from PIL import Image

import keras_nli
from keras_nli import UserError
from keras_nli.images.backbone import Backbone
from keras_nli.recipe.loading import load_recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.training.photo_check import describe
from tests import toy

COLORS = ["red", "lime", "blue", "yellow", "magenta", "cyan", "white", "black"]
# The pairs teach only these. That the other words name colours, the captions alone can teach.
LABELLED, UNLABELLED = COLORS[:5], COLORS[5:]


def pairs(colors, copy):
    for shown in colors:
        for named in colors:
            label = "entailment" if named == shown else "contradiction"
            row = {"hypothesis": f"It is {named}.", "label": label, "image": f"{shown}{copy}.png"}
            yield from [row] * (len(colors) - 1 if named == shown else 1)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captions")
    (folder / "photos").mkdir()
    for color in COLORS:
        for copy in (0, 1):
            Image.new("RGB", (40 + copy, 30), color).save(folder / "photos" / f"{color}{copy}.png")
    captions = [
        {"image": f"{color}{copy}.png", "caption": f"It is {color}."}
        for color in COLORS
        for copy in (0, 1)
    ]
    values = {
        "data": {
            "train": str(toy.write_jsonl(folder / "train.jsonl", [*pairs(LABELLED, 0)] * 10)),
            "validation": str(toy.write_jsonl(folder / "dev.jsonl", [*pairs(UNLABELLED, 1)] * 9)),
            "premise": False,
        },
        "text": {"width": 16},
        "images": {
            "folder": str(folder / "photos"),
            "captions": str(toy.write_jsonl(folder / "captions.jsonl", captions)),
            "backbone": "color_grid",
            "size": 32,
            "pool": 4,
        },
        "model": {"name": "visual_entailment", "units": 8, "match_units": 16, "match_dropout": 0},
        "train": {"epochs": 3, "batch_size": 16, "learning_rate": 0.01, "caption_epochs": 300},
    }
    (folder / "recipe.yaml").write_text(json.dumps(values))
    return folder / "recipe.yaml"


@pytest.fixture(scope="module")
def fitted(recipe):
    run = recipe.parent / "run"
    result = toy.invoke("fit", recipe, "--out", run)
    assert result.exit_code == 0, result.stderr
    return run, " ".join(result.stderr.split())


def matcher_weights(run):
    return keras.saving.load_model(run / "model.keras").get_layer("matcher").get_weights()


def test_captions_teach_words_that_no_pair_has(fitted):
    run, _ = fitted
    check = json.loads((run / "metrics.json").read_text())["photo_check"]
    assert check["accuracy"] > 0.8
    assert check["shuffled_accuracy"] < 0.7


def test_captions_of_validation_photos_are_left_out_and_counted(fitted):
    assert "13 captions; left out 3 of validation or test photos" in fitted[1]


def test_fit_ends_by_scoring_shuffled_photos(fitted):
    assert fitted[1].endswith("with shuffled ones, so the photos count.")


def test_a_missing_photo_is_no_evidence(fitted, recipe):
    predictor = keras_nli.load(fitted[0])
    red, blue = (recipe.parent / "photos" / f"{color}0.png" for color in ("red", "blue"))
    agrees, missing, differs = (
        predictor.predict(hypothesis="It is red.", image=image).probabilities["entailment"]
        for image in (red, None, blue)
    )
    assert agrees > 0.8 and differs < 0.2 and 0.25 < missing < 0.75


@pytest.mark.slow
def test_resuming_keeps_what_the_captions_taught(fitted, recipe, tmp_path):
    run = shutil.copytree(fitted[0], tmp_path / "run")
    result = toy.invoke("fit", recipe, "train.epochs=4", "--out", run, "--resume")
    assert "Epoch 4" in result.stderr and "Learned from" not in result.stderr
    assert toy.identical(matcher_weights(run), matcher_weights(fitted[0]))


@pytest.mark.slow
def test_without_captions_those_words_mean_nothing(recipe, tmp_path):
    run = keras_nli.fit(recipe, {"images.captions": None}, out=tmp_path / "run")
    assert json.loads((run / "metrics.json").read_text())["photo_check"]["accuracy"] < 0.8


@pytest.mark.slow
def test_a_resumed_mixed_precision_run_equals_an_unbroken_one(recipe, tmp_path):
    half = {"train.precision": "mixed_bfloat16", "train.caption_epochs": 5}
    whole = keras_nli.fit(recipe, {**half, "train.epochs": 2}, out=tmp_path / "whole")
    for epochs in (1, 2):
        keras_nli.fit(recipe, {**half, "train.epochs": epochs}, out=tmp_path / "parts", resume=True)
    assert toy.identical(toy.final_variables(whole), toy.final_variables(tmp_path / "parts"))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model": {"name": "iemlrn"}}, "iemlrn does not learn from captions"),
        ({"images": {"required": True}}, "images.required and images.disjoint need it"),
        ({"model": {"name": "grounded", "base": {"name": "esm"}}}, "model.base: There is no model"),
        ({"model": {"name": "grounded", "base": {"name": "esim", "unit": 3}}}, "unit: unknown key"),
        ({"model": {"name": "grounded", "base": {"name": "grounded"}}}, "must be a text model"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(recipe, overrides, message):
    with pytest.raises(UserError, match=message):
        keras_nli.fit(recipe, overrides, dry_run=True)


@pytest.mark.parametrize(
    ("shuffled", "changed", "p_value", "message"),
    [
        (0.5, 0.4, 0.001, "so the photos count"),
        (0.9, 0.0, 1.0, "Warning: this model ignores its photos"),
        (0.89, 0.05, 0.4, "Warning: the photos make no measurable difference"),
        (0.95, 0.05, 0.01, "Warning: the photos make no measurable difference"),
    ],
)
def test_the_verdict_on_the_photos(recipe, shuffled, changed, p_value, message):
    check = {"shuffled_accuracy": shuffled, "changed_answers": changed, "p_value": p_value}
    assert message in describe({"accuracy": 0.9, **check}, load_recipe(recipe))


@pytest.mark.parametrize(
    ("premise", "advice"), [(True, "grounded_custom"), (False, "visual_entailment_custom")]
)
def test_the_advised_recipe_reads_the_same_columns(recipe, premise, advice):
    ignored = {"accuracy": 0.9, "shuffled_accuracy": 0.9, "changed_answers": 0, "p_value": 1}
    own = load_recipe(recipe, {"data.premise": premise, "images.captions": None})
    assert f"try {advice} with" in describe(ignored, own)
    assert load_recipe(advice, ["data.train=pairs.csv"]).data.inputs == own.data.inputs


def test_features_are_standardised_by_the_training_photos(photo_run, corpus):
    model = keras.saving.load_model(photo_run / "model.keras")
    backbone = Backbone.load(photo_run / "backbone", RunFolder(photo_run).backbone_settings())
    photos = [(corpus / "photos" / f"{color}.png").read_bytes() for color in toy.COLORS]
    regions = backbone.features(keras.ops.convert_to_tensor([*photos, b""]))
    *seen, missing = model.get_layer("standardise")(regions).numpy()
    np.testing.assert_allclose(np.mean(seen, axis=(0, 1)), 0, atol=1e-4)
    np.testing.assert_allclose(np.std(seen, axis=(0, 1)).max(), 1, atol=1e-4)
    assert not missing.any()
