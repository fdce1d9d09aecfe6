"""Models that start from a tiny SigLIP's own answer."""

import shutil

import keras
import numpy as np
import pytest
from PIL import Image

import keras_nli
from keras_nli.data.labels import THREE_CLASSES, TWO_CLASSES
from keras_nli.errors import UserError
from keras_nli.training.starting import choose_line
from tests import toy


def sample(count, threshold=0.0):
    """Log-odds, and labels drawn from them with 0 for entailment."""
    random = np.random.default_rng(0)
    log_odds = random.normal(0, 4, count)
    return log_odds, (log_odds - threshold < random.logistic(size=count)).astype(int)


def test_labels_that_agree_with_the_backbone_leave_its_line_alone():
    assert choose_line(*sample(200), np.ones(2), TWO_CLASSES).tolist() == [[1, 0], [0, 0]]


def test_stricter_labels_move_its_threshold():
    slope, bias = choose_line(*sample(200, threshold=3), np.ones(2), TWO_CLASSES) @ [1, -1]
    assert -bias / slope == pytest.approx(3, abs=0.6)


def test_labels_of_unknown_meaning_are_fitted():
    log_odds, gold = sample(20)
    slope, _ = choose_line(log_odds, 1 - gold, np.ones(2), ["odd", "plain"])
    assert slope[1] > slope[0]


def test_three_classes_start_with_the_backbones_probability_of_entailment():
    slope, bias = choose_line(np.zeros(0), np.zeros(0, int), np.ones(3), THREE_CLASSES)
    odds = np.exp(1.5 * slope + bias)
    assert odds[0] / odds[1:].sum() == pytest.approx(np.exp(1.5))


@pytest.fixture
def settings(corpus, siglip):
    return {
        "text": {"width": 12},
        "images": {"folder": corpus / "photos", "backbone": siglip, "size": 32, "pool": 2},
        "model.units": 16,
        "train": {"epochs": 8, "batch_size": 16, "learning_rate": 0.01, "patience": None},
    }


def entailment(model, pairs, corpus):
    answers = keras_nli.load(model).predict_pairs(pairs, corpus / "photos")
    return np.array([answer.probabilities["entailment"] for answer in answers])


def test_a_few_rows_do_no_worse_than_none(settings, siglip, corpus, tmp_path):
    sentences = [f"{a} {b}" for a in ("a", "the", "red") for b in ("dog", "cat", "water", "circle")]
    rows = [{"hypothesis": x, "image": f"{c}.png"} for x in sentences for c in toy.COLORS]
    own = entailment(siglip, rows, corpus)
    for row, chance in zip(rows, own, strict=True):
        row["label"] = TWO_CLASSES[int(chance < 0.5)]
    wrong = {**rows[0], "label": TWO_CLASSES[int(own[0] > 0.5)]}
    data = {"data.train": [wrong, *rows[1:16]], "data.validation": rows[16:]}
    run = keras_nli.fit("visual_entailment_custom", settings | data, out=tmp_path / "run")
    assert keras_nli.read_metrics(run)["kept_start"]
    np.testing.assert_allclose(entailment(run, rows, corpus), own, atol=2e-3)
    assert keras_nli.load(run).predict(hypothesis="dog " * 30).truncated


def test_a_run_learns_its_correction_and_stands_alone(settings, siglip, corpus, tmp_path):
    copy = shutil.copytree(siglip, tmp_path / "siglip")
    rows = [row for row in toy.rows() if row["hypothesis"].startswith("It is")]
    overrides = {
        "data.train": rows,
        "data.validation": rows,
        "images.backbone": copy,
        "train.epochs": 25,
        "model.base": {"name": "esim", "units": 8},
    }
    run = keras_nli.fit("grounded_custom", settings | overrides, out=tmp_path / "run")
    shutil.rmtree(copy)
    metrics = keras_nli.read_metrics(run)
    assert "kept_start" not in metrics and metrics["photo_check"]["accuracy"] > 0.85

    # A denial that cannot be resolved is not shown its photo.
    denials = [{**rows[0], "hypothesis": "It is not red.", "image": f"{c}.png"} for c in toy.COLORS]
    with_red, with_blue = entailment(run, denials, corpus)
    assert with_red == pytest.approx(with_blue, abs=1e-6)

    (case,) = keras_nli.explain(run, "A dog.", "It is red.", corpus / "photos" / "red.png").cases
    assert [x.word for x in case.word_maps(3)["backbone level"]] == ["red", "dog"]
    assert keras_nli.export(run, tmp_path / "served").is_dir()  # It is checked against `predict`.


@pytest.mark.slow
def test_a_run_loads_in_a_new_process(settings, corpus, tmp_path):
    overrides = {"data.train": corpus / "train.jsonl", "data.validation": corpus / "dev.jsonl"}
    overrides["train.epochs"] = 1
    run = keras_nli.fit("visual_entailment_custom", settings | overrides, out=tmp_path / "run")
    pair = ["--hypothesis", "It is red.", "--image", corpus / "photos" / "red.png"]
    assert '"photo": "used"' in toy.output_of(toy.python("-m", "keras_nli", "predict", run, *pair))


@pytest.mark.slow
def test_captions_teach_the_matcher_and_fine_tuning_keeps_the_line(settings, corpus, tmp_path):
    Image.new("RGB", (8, 8), "green").save(tmp_path / "green.png")
    photos = shutil.copytree(corpus / "photos", tmp_path, dirs_exist_ok=True)
    captions = [{"image": f"{c}.png", "caption": f"It is {c}."} for c in toy.COLORS]
    rows = list(toy.rows())
    data = {
        "data.train": rows,
        "data.validation": [{**row, "image": "green.png"} for row in rows[:10]],
        "train.epochs": 1,
    }
    overrides = {
        "images.folder": photos,
        "images.captions": toy.write_jsonl(tmp_path / "captions.jsonl", captions),
        "train.precision": "mixed_bfloat16",
    }
    run = keras_nli.fit("visual_entailment_custom", settings | data | overrides, out=tmp_path / "a")
    (case,) = keras_nli.explain(run, None, "It is red.", photos / "red.png").cases
    assert case.word_maps(1)[""][0].match is not None

    more = {"train.init_from": run, "images.captions": None, "train.precision": "float32"}
    tuned = keras_nli.fit(run / "recipe.yaml", data | more, out=tmp_path / "b")
    slopes = [
        keras.saving.load_model(each / "model.keras").get_layer("start_classes").slope.numpy()
        for each in (run, tuned)
    ]
    np.testing.assert_array_equal(*slopes)


def test_the_patches_are_a_backbone_for_iemlrn(settings, corpus, tmp_path):
    overrides = {"images": settings["images"], "model.levels": ["lexical"], "train.epochs": 1}
    run = keras_nli.fit(corpus / "photo.yaml", overrides, out=tmp_path / "run")
    assert not (run / "backbone" / "text").exists()
    with_red, with_blue = entailment(
        run, [{**next(toy.rows()), "image": f"{c}.png"} for c in toy.COLORS], corpus
    )
    assert with_red != with_blue
    with pytest.raises(UserError, match=r"pass images\.size=32"):
        keras_nli.fit(corpus / "photo.yaml", overrides | {"images.size": 64}, dry_run=True)
