import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import keras_nli
from keras_nli import Pair, storage
from keras_nli.recipe.schema import Ensemble
from keras_nli.runs.folder import Manifest, RunFolder
from tests import toy

STORED = Path(__file__).parents[1] / "runs" / "format_1"


@pytest.fixture
def unwritable_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Unlike permissions, this also stops the superuser from writing.
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "file" / "cache"))


def test_a_read_only_cache_does_not_stop_a_photo_model(unwritable_cache, capsys):
    predictor = keras_nli.load(STORED / "photo")
    for case in json.loads((STORED / "photo.json").read_text(encoding="utf-8")) * 2:
        image = case["image"] and STORED / case["image"]
        answer = predictor.predict(case["premise"], case["hypothesis"], image)
        assert answer.probabilities == pytest.approx(case["probabilities"], abs=1e-4)
    assert capsys.readouterr().err.count("will not be kept") == 1


def test_a_read_only_cache_does_not_stop_a_pretrained_model(teacher, request):
    expected = keras_nli.load(teacher).predict("The dog runs.", "A dog runs.")
    request.getfixturevalue("unwritable_cache")
    assert keras_nli.load(teacher).predict("The dog runs.", "A dog runs.") == expected


def test_each_member_finds_photos_in_its_own_folder(tmp_path, monkeypatch, capsys):
    run, recipes = RunFolder(tmp_path / "run"), {}
    for name, stored in {"text": "text", "red": "photo", "blue": "photo"}.items():
        recipes[name] = RunFolder(shutil.copytree(STORED / stored, run.member(name).path)).recipe()
    for color in ("red", "blue"):
        (tmp_path / color).mkdir()
        Image.new("RGB", (8, 8), color).save(tmp_path / color / "a.png")
        images = recipes[color].images.model_copy(update={"folder": str(tmp_path / color)})
        recipes[color] = recipes[color].model_copy(update={"images": images})
    run.write_recipe(Ensemble(members=recipes))
    run.write_manifest(Manifest(labels=run.member("text").manifest().labels, data={}))
    predictor, seen = keras_nli.load(run.path), []

    def record(pairs, photo_keys, *_):
        seen.append(photo_keys)
        return np.full((len(pairs), 3), 1 / 3, np.float32)

    for pipeline in predictor.pipelines:
        monkeypatch.setattr(pipeline, "probabilities", record)
    pairs = [Pair("p", "h", image="a.png"), Pair("p", "h", image="gone.png")]
    red, blue = (storage.checksum(tmp_path / c / "a.png") for c in ("red", "blue"))

    list(predictor.predict_pairs(pairs))
    assert seen == [["", ""], [red, ""], [blue, ""]]
    assert f"Photos missing from {tmp_path / 'blue'}: gone.png." in capsys.readouterr().err
    list(predictor.predict_pairs(pairs, images=tmp_path / "blue"))
    assert seen[3:] == [["", ""], [blue, ""], [blue, ""]]

    for pipeline in predictor.pipelines:
        monkeypatch.setattr(pipeline, "read", lambda pair, photo, key: key)
    (case,) = keras_nli.explain(predictor, pairs=pairs[:1]).cases
    assert case.readings == {"text": "", "red": red, "blue": blue}


def test_check_fit_and_predict_give_one_verdict_on_photos(corpus, tmp_path):
    photos = shutil.copytree(corpus / "photos", tmp_path / "photos")
    for name in ("red.webp", "red.tiff"):
        Image.open(photos / "red.png").save(photos / name, lossless=True)
    names = ["red.png", "red.webp", "red.tiff", *(f"gone{i}.png" for i in range(6))]
    rows = [{**row, "image": name} for row, name in zip(toy.rows(), names, strict=False)]
    file = toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    overrides = [f"data.train={file}", f"images.folder={photos}", "images.min_coverage=0"]

    for command in [
        ["data", "check", file, "--images", photos],
        ["fit", corpus / "photo.yaml", *overrides, "--out", tmp_path / "run"],
        ["predict", STORED / "photo", file, "--images", photos],
    ]:
        output = " ".join(toy.invoke(*command).output.split())
        assert "red.tiff: the TIFF format is not read" in output, command
        assert "red.webp:" not in output
        assert ", ".join(names[3:8]) in output
        assert "gone5.png" not in output.replace('"gone5.png"', "")


def test_a_run_with_another_runs_tables_is_refused(corpus, text_run, tmp_path):
    run = RunFolder(shutil.copytree(text_run, tmp_path / "run"))
    run.tables_file.write_bytes(run.tables_file.read_bytes().replace(b"\n", b"\r\n"))
    run.check_tables()

    shutil.copy(STORED / "text" / "tables.json", run.tables_file)
    with pytest.raises(keras_nli.UserError, match=r"tables\.json is not the one"):
        keras_nli.load(run.path)
    with pytest.raises(keras_nli.UserError, match=r"tables\.json is not the one"):
        keras_nli.fit(corpus / "text.yaml", {"train.init_from": run.path}, out=tmp_path / "next")
