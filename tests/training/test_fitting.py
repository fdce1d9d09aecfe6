import csv
import shutil
from collections import Counter

import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import keras_nli
from keras_nli import UserError
from keras_nli.data import corpora
from keras_nli.encoders.config import Config
from keras_nli.inference.loading import engine_of
from keras_nli.models.registry import Architecture
from keras_nli.runs.folder import RunFolder
from keras_nli.training.dataset import preparation
from keras_nli.training.dataset.reading import Rules
from keras_nli.training.fitting import read_recipe
from keras_nli.training.plan import Plan
from tests import toy


def test_everything_missing_is_listed_at_once(tmp_path):
    overrides = [
        "data={train: no.csv, test: {a: gone.csv}}",
        "text.vectors=none.txt",
        "images.weights=v.h5",
    ]
    with pytest.raises(UserError) as error:
        keras_nli.fit("iemlrn_snli", overrides, out=tmp_path / "run")
    for key in [
        "data.train",
        "data.test.a",
        "text.vectors",
        "images.folder",
        "images.backbone",
        "on request",
    ]:
        assert key in str(error.value)
    assert not (tmp_path / "run").exists()


def test_own_pairs_are_not_quietly_validated_on_snli(corpus, monkeypatch):
    monkeypatch.setattr(corpora, "source_problem", lambda source: None)
    with pytest.raises(UserError, match=r"data\.validation: it is snli:dev.*esim_custom"):
        keras_nli.fit("esim_snli", {"data.train": corpus / "train.jsonl"}, dry_run=True)


def test_a_run_is_never_overwritten(corpus, text_run):
    with pytest.raises(UserError, match="already holds a finished run"):
        keras_nli.fit(corpus / "text.yaml", out=text_run)
    with pytest.raises(UserError, match="exists and is not a run"):
        keras_nli.fit(corpus / "text.yaml", out=corpus / "photos")


def test_two_processes_cannot_write_one_run(corpus, tmp_path):
    hold = (
        "import sys; from keras_nli.runs.folder import RunFolder\n"
        "with RunFolder(sys.argv[1]).locked(): print(flush=True); input()"
    )
    with toy.python("-c", hold, tmp_path, stdin=-1) as other:
        other.stdout.readline()
        with pytest.raises(UserError, match="Another process is writing"):
            keras_nli.fit(corpus / "text.yaml", out=tmp_path)
        other.communicate("\n")


def test_missing_and_corrupt_photos_stop_the_run_before_it_starts(corpus, tmp_path):
    photos = shutil.copytree(corpus / "photos", tmp_path / "photos")
    (photos / "blue.png").write_bytes(b"not a photo")
    with pytest.raises(UserError, match=r"blue\.png: not an image"):
        keras_nli.fit(corpus / "photo.yaml", {"images.folder": photos}, out=tmp_path / "run")
    (photos / "blue.png").unlink()
    with pytest.raises(UserError, match=r"Only 50\.0% of the train pairs.*such as blue\.png"):
        keras_nli.fit(corpus / "photo.yaml", {"images.folder": photos}, out=tmp_path / "run")
    assert not RunFolder(tmp_path / "run").exists()


def test_the_prepared_corpus_repeats_its_notes_and_mends_itself(
    corpus, tmp_path, capsys, monkeypatch
):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    rows = [*toy.rows(), {"premise": " ", "hypothesis": "x", "label": "neutral"}]
    overrides = {"data.train": toy.write_jsonl(tmp_path / "all.jsonl", rows), "text.max_tokens": 5}
    recipe = read_recipe(corpus / "text.yaml", overrides)
    plan = Plan(recipe, None, ["premise_words", "hypothesis_words"], 0)
    expected = preparation.prepare(plan, Rules()).train.inputs.batch(np.arange(9))
    notes = capsys.readouterr().err
    for part in [
        "shares 20 of its pairs",
        "skipped 1 (blank sentence)",
        "cut to 5 tokens a sentence: 34",
    ]:
        assert part in notes

    with monkeypatch.context() as patch:
        patch.setattr(preparation, "_write", None)
        preparation.prepare(plan, Rules())
    assert capsys.readouterr().err == notes

    next(tmp_path.glob("cache/prepared/*/train/premise_words.values.npy")).write_bytes(b"cut")
    mended = preparation.prepare(plan, Rules()).train.inputs.batch(np.arange(9))
    assert "damaged" in capsys.readouterr().err
    assert toy.identical(mended.values(), expected.values())


def test_a_spreadsheet_of_skewed_chinese_pairs_with_its_own_labels(quick, tmp_path):
    with (file := tmp_path / "pairs.csv").open("w", encoding="utf-8", newline="") as stream:
        rows = [
            [f"第{i}只狗在跑", *(["猫在睡觉", "否"] if i % 6 == 0 else ["狗在动", "是"])]
            for i in range(120)
        ]
        csv.writer(stream).writerows([["前提", "假设", "答案"], *rows])
    overrides = {
        "data": {
            "train": str(file),
            "validation_share": 0.3,
            "columns": {"premise": "前提", "hypothesis": "假设", "label": "答案"},
        },
        "text.width": 8,
        "train": {
            "class_weights": "balanced",
            "metric": "macro_f1",
            "learning_rate": 0.01,
            "batch_size": 8,
            "patience": None,
            "epochs": 8,
        },
    }
    predictor = keras_nli.load(keras_nli.fit(quick, overrides, out=tmp_path / "run"))
    assert predictor.predict("一只狗在跑", "猫在睡觉").label == "否"
    assert keras_nli.evaluate(predictor, file)[str(file)]["recall"] == {"否": 1, "是": 1}


def test_fine_tuning_keeps_what_was_learned_and_adds_words_and_labels(quick, tmp_path):
    start = keras_nli.fit(quick, out=tmp_path / "start")
    rows = [
        {
            **row,
            "label": {"neutral": "unsure", "entailment": "supported"}.get(
                row["label"], row["label"]
            ),
            "premise": "Zebras! " + row["premise"],
        }
        for row in toy.rows()
    ]
    overrides = {
        "data": {"train": str(toy.write_jsonl(tmp_path / "new.jsonl", rows[:40]))},
        "data.validation": tmp_path / "new.jsonl",
        "text.width": 99,
        "train": {"init_from": str(start), "max_steps": 1, "learning_rate": 1e-12},
    }
    new = keras_nli.load(keras_nli.fit(quick, overrides, out=tmp_path / "run"))
    old = keras_nli.load(start)
    assert sorted(new.labels) == ["contradiction", "supported", "unsure"]
    assert "Zebras" in keras_nli.PairVectorizer.load(tmp_path / "run").vocabulary

    def log_odds(predictor, label):
        scores = predictor.predict("The girl eats.", "No girl eats.").probabilities
        return engine_of(predictor).temperature * np.log(scores[label] / scores["contradiction"])

    assert log_odds(new, "supported") == pytest.approx(log_odds(old, "entailment"), abs=1e-3)
    other = {**overrides, "model": {"name": "decomposable", "units": 4}}
    with pytest.raises(UserError, match=r"model\.name was 'bag', and is 'decomposable'"):
        keras_nli.fit(quick, other, out=tmp_path / "other")


def test_tensorboard_has_each_level_and_each_picture(photo_run, text_run):
    def tags(run, split):
        return set(EventAccumulator(str(run / "tensorboard" / split)).Reload().Tags()["tensors"])

    levels = {
        f"{figure}/{level}"
        for figure in ("loss", "accuracy")
        for level in ("lexical", "phrase", "sentence")
    }
    assert tags(photo_run, "train") >= {
        *levels,
        "loss/penalty",
        "learning_rate",
        "pairs_per_second",
    }
    assert tags(photo_run, "validation") >= {
        *levels,
        "self_attention/pair_1",
        "co_attention/pair_3",
    }
    assert "alignment/pair_1" in tags(text_run, "validation")


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting",
    [
        "train.precision=mixed_float16",
        "train.precision=mixed_bfloat16",
        "train.optimizer=rmsprop",
        "train.xla=true",
    ],
)
def test_other_ways_to_compute_learn_too(setting, corpus, tmp_path):
    without_recurrence = ["model.levels=[lexical, phrase]"] if "xla" in setting else []
    overrides = [setting, *without_recurrence, "train.epochs=3"]
    assert_learns_and_saves_float32(keras_nli.fit(corpus / "photo.yaml", overrides, out=tmp_path))


@pytest.mark.parametrize("setting", ["train.precision=mixed_float16", "train.xla=true"])
def test_a_small_model_learns_in_half_precision_and_under_xla(setting, quick, tmp_path):
    assert_learns_and_saves_float32(keras_nli.fit(quick, [setting], out=tmp_path))


def assert_learns_and_saves_float32(run):
    first, *_, last = keras_nli.read_metrics(run)["history"]["loss"]
    assert last < 0.8 * first
    model = keras.saving.load_model(run / "model.keras")
    assert {layer.compute_dtype for layer in model.layers if layer.weights} == {"float32"}


def test_an_encoder_is_opened_once_and_its_model_built_twice(
    corpus, encoder, tmp_path, monkeypatch
):
    """The first build is a sketch, which tells the preprocessor what inputs to make."""
    calls = Counter()

    def count(owner, name):
        original = getattr(owner, name)

        def counted(*arguments, **options):
            calls[owner.__name__] += 1
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    count(Config, "__init__")
    count(Architecture, "build")
    overrides = {
        "model": {"name": "cross_encoder"},
        "text.encoder": encoder,
        "train.max_steps": 1,
    }
    keras_nli.fit(corpus / "text.yaml", overrides, out=tmp_path)
    assert calls == {"Config": 1, "Architecture": 2}
