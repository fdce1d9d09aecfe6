"""`fit` with pairs in memory."""

import pandas as pd
import pytest
from PIL import Image

import keras_nli
from keras_nli import UserError
from keras_nli.training.dataset.stored_pairs import store_pairs_in_memory
from tests import toy

ROWS = list(toy.rows())
TRAIN, DEV = ROWS[: toy.TRAINING_PAIRS], ROWS[toy.TRAINING_PAIRS :]


@pytest.mark.slow
def test_they_train_and_resume_as_their_file_does(quick, tmp_path, monkeypatch):
    from_files = keras_nli.fit(quick, out=tmp_path / "files")
    tuples = [(row["premise"], row["hypothesis"], row["label"]) for row in DEV]
    pairs = {"data.train": pd.DataFrame(TRAIN), "data.validation": tuples}
    run = keras_nli.fit(quick, {**pairs, "train.epochs": 1}, out=tmp_path / "run")

    with pytest.raises(UserError, match=r"contents of data\.train"):
        keras_nli.fit(quick, {**pairs, "data.train": TRAIN[1:]}, out=run, resume=True)
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "another cache"))
    keras_nli.fit(quick, pairs, out=run, resume=True)
    assert toy.identical(toy.final_variables(run), toy.final_variables(from_files))


def test_photos_are_stored_once_by_their_content(corpus):
    photos = [Image.new("RGB", (4, 3), "red"), corpus / "photos" / "blue.png"]
    photos.append(photos[1].read_bytes())
    rows = [{**TRAIN[0], "image": photo} for photo in photos]
    overrides = store_pairs_in_memory(corpus / "photo.yaml", {"data.train": rows})
    red, blue, same = (pair.image for pair in keras_nli.read_pairs(overrides["data.train"]))
    assert blue == same
    assert (overrides["images.folder"] / blue).read_bytes() == photos[2]
    with Image.open(overrides["images.folder"] / red) as stored:
        assert stored.getpixel((0, 0)) == (255, 0, 0)

    with pytest.raises(UserError, match=r"others only name it, such as 'red\.png'"):
        store_pairs_in_memory(corpus / "photo.yaml", {"data.train": [*rows, TRAIN[0]]})


def test_the_recipes_columns_and_label_map_apply_once(quick, tmp_path):
    rows = [{"a": row["premise"], "b": row["hypothesis"], "c": i % 2} for i, row in enumerate(DEV)]
    data = {
        "train": rows,
        "columns": {"premise": "a", "hypothesis": "b", "label": "c"},
        "label_map": {0: "even", 1: "odd"},
    }
    run = keras_nli.fit(quick, {"data": data, "train.max_steps": 1}, out=tmp_path)
    assert list(keras_nli.read_metrics(run)["epochs"][0]["answers"]) == ["even", "odd"]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("A", "B", "yes"), (None, "B", "no")], r"data\.train, row 2: the premise must be text"),
        (pd.DataFrame({"premise": [], "hypothesis": []}), r"data\.train holds no pairs"),
        (7, "must be a list"),
    ],
)
def test_bad_pairs_are_named(corpus, pairs, message):
    with pytest.raises(UserError, match=message):
        keras_nli.fit(corpus / "text.yaml", {"data.train": pairs}, dry_run=True)
