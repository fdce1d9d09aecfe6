import csv
import json
import shutil

import numpy as np
import pytest

import keras_nli
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.recipe.results_tables import ResultsTable
from keras_nli.reproduction import rows, scoring
from keras_nli.runs.folder import RunFolder
from keras_nli.training import fitting
from tests import toy

NASTY = "=1+1 <script>$x_1$ | 50% \\input{a}"


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    small = {
        "extends": str(corpus / "text.yaml"),
        "model": {"encoder": "dense", "composer": "dense"},
    }
    files = {
        "one": small,
        "broken": {**small, "data": {"train": "gone.csv"}},
        "both": {
            "members": {"a": {"extends": "one.yaml"}, "b": {"extends": "one.yaml", "seed": 1}}
        },
        "table": {
            "title": NASTY,
            "main": "both.yaml",
            "rows": [
                {"name": "Both", "recipe": "both.yaml"},
                {"name": "Broken", "recipe": "broken.yaml"},
                {"name": NASTY, "recipe": "one.yaml", "published": {"toy": 88.0}},
            ],
        },
    }
    for name, values in files.items():
        (folder / f"{name}.yaml").write_text(json.dumps(values))
    return folder


def reproduce(folder, *overrides):
    return toy.invoke(
        "reproduce",
        folder / "table.yaml",
        "train.epochs=2",
        *overrides,
        "--seeds",
        2,
        "--out",
        folder / "out",
    )


@pytest.fixture(scope="module")
def first(folder):
    return reproduce(folder)


@pytest.mark.slow
def test_a_row_that_repeats_another_is_not_trained_again(first, folder, monkeypatch):
    (folder / "same.yaml").write_text("{extends: one.yaml, model: {units: 5}}")
    options = {"esim": {"units": 12}, "lstm": {"units": 1}}  # The first undoes the difference.
    same = [{"name": "Same", "recipe": "same.yaml"}]
    (folder / "again.yaml").write_text(
        json.dumps({"title": "T", "main": "same.yaml", "options": options, "rows": same})
    )
    monkeypatch.setattr(fitting, "_train", None)
    result = toy.invoke(
        "reproduce", folder / "again.yaml", "train.epochs=2", "--out", folder / "out"
    )
    assert (result.exit_code, "one-seed0, which has the same recipe" in result.stderr) == (0, True)


@pytest.mark.slow
def test_it_carries_on_past_a_failed_row_and_reports_it(first, folder):
    assert (first.exit_code, "These rows failed: Broken." in first.stderr) == (1, True)
    both, broken, one = json.loads((folder / "out/table.json").read_text())["rows"]
    assert "gone.csv" in broken["errors"][0]
    assert both["parameters"] == 2 * one["parameters"]
    runs = [
        keras_nli.evaluate(folder / f"out/one-seed{seed}")["toy"]["accuracy"] for seed in (0, 1)
    ]
    assert one["accuracy"]["toy"]["runs"] == runs
    assert one["against_main"]["difference"] == pytest.approx(
        runs[0] - both["accuracy"]["toy"]["runs"][0]
    )
    assert len(RunFolder(folder / "out/one-seed0").metrics()["epochs"]) == 2


@pytest.mark.slow
def test_names_stay_text_in_every_form(first, folder):
    assert r"| =1+1 \<script\>\$x\_1\$ \| 50% \\input{a} |" in first.stdout
    assert (
        r"\$x\_1\$ \textbar{} 50\% \textbackslash{}input\{a\}"
        in (folder / "out/table.tex").read_text()
    )
    with (folder / "out/table.csv").open() as file:
        assert list(csv.DictReader(file))[-1]["system"] == f"'{NASTY}"
    assert (folder / "out/table.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_finished_rows_are_skipped(first, folder, monkeypatch):
    monkeypatch.setattr(fitting, "_train", None)
    assert reproduce(folder).stdout == first.stdout


@pytest.mark.slow
def test_other_data_is_marked_as_not_comparable(first, folder, corpus):
    assert "(88.0)" in first.stdout
    assert "Shuffled photos" not in first.stdout
    table = {
        "title": "T",
        "main": "one.yaml",
        "rows": [{"name": "A", "recipe": "one.yaml", "published": {"toy": 88.0}}],
    }
    (folder / "small.yaml").write_text(json.dumps(table))
    overrides = [f"data.train={corpus / 'dev.jsonl'}", "train.max_steps=1"]
    changed = toy.invoke(
        "reproduce", folder / "small.yaml", *overrides, "--out", folder / "other"
    ).stdout
    assert "(88.0†)" in changed
    assert "Not comparable" in changed


@pytest.mark.slow
def test_an_ensemble_reuses_finished_runs_and_acts_as_one_model(first, folder, tmp_path):
    assert first.stderr.count("which has the same recipe and data") == 3
    ensemble, pair = keras_nli.load(folder / "out/both-seed0"), ("The dog runs.", "It is red.")
    members = [keras_nli.load(folder / f"out/one-seed{seed}").predict(*pair) for seed in (0, 1)]
    mean = np.mean([list(m.probabilities.values()) for m in members], axis=0) ** (
        1 / engine_of(ensemble).temperature
    )
    assert list(ensemble.predict(*pair).probabilities.values()) == pytest.approx(
        mean / mean.sum(), abs=1e-5
    )
    assert keras_nli.export(ensemble, tmp_path).name == "1"
    (case,) = keras_nli.explain(ensemble, *pair).cases
    assert list(case.probability_rows) == ["a", "b", "answer"]


def table_of(recipe, **rest):
    return {"title": "T", "main": recipe, "rows": [{"name": "A", "recipe": recipe}], **rest}


def recipe_of(file, overrides, **table):
    return rows.recipe_of(file, ResultsTable(**table_of("any", **table)), overrides)


def test_overrides_may_supply_what_a_recipe_leaves_out():
    overrides = {"data.train": "pairs.csv", "model.name": "lstm"}
    recipe = recipe_of("esim_custom", overrides, options={"lstm": {"units": 7}, "esim": {"x": 1}})
    assert (recipe.data.train, recipe.model.options["units"]) == ("pairs.csv", 7)
    assert not rows.uses_own_data(recipe, "esim_custom")


@pytest.mark.parametrize("name", ["esim_snli", "iemlrn_no_photo_snli"])
def test_a_text_only_row_takes_only_the_keys_that_choose_pairs(name):
    photos = {"folder": "mine", "backbone": "color_grid", "size": 64}
    dotted = {f"images.{key}": value for key, value in photos.items()}
    assert recipe_of(name, dotted) == recipe_of(name, {})
    for overrides in [
        {**dotted, "images.required": True, "images.disjoint": True},
        {"images": {**photos, "required": True, "disjoint": True}},
    ]:
        recipe = recipe_of(name, overrides)
        images = recipe.images
        assert (images.folder, images.required, images.disjoint) == ("mine", True, True)
        assert (images.backbone, images.size) == (None, 224)
        assert not rows.uses_own_data(recipe, name)


def test_an_ensembles_text_member_stays_text_only(tmp_path):
    members = {"text": {"extends": "iemlrn_no_photo_snli"}, "photo": {"extends": "iemlrn_snli"}}
    (tmp_path / "both.yaml").write_text(json.dumps({"members": members}))
    recipe = recipe_of(tmp_path / "both.yaml", {"images.backbone": "color_grid"})
    assert [member.images.backbone for member in recipe.members.values()] == [None, "color_grid"]


def test_only_the_files_written_are_named(tmp_path):
    (tmp_path / "table.yaml").write_text(json.dumps(table_of("esim_custom")))
    (tmp_path / "table.png").write_text("An earlier chart")
    result = toy.invoke("reproduce", tmp_path / "table.yaml", "--out", tmp_path)
    assert "data.train: needs a value" in result.stderr
    for suffix in (".md", ".csv", ".tex", ".json", ".png"):
        file = tmp_path / f"table{suffix}"
        assert file.exists() == (str(file) in result.stderr) == (suffix != ".png")


@pytest.mark.slow
def test_a_row_with_photos_is_scored_once_with_shuffled_ones(
    corpus, photo_run, photo_predictor, tmp_path, monkeypatch
):
    run = shutil.copytree(photo_run, tmp_path / "photo-seed0")
    (tmp_path / "table.yaml").write_text(json.dumps(table_of(str(corpus / "photo.yaml"))))
    true, shuffled = (
        keras_nli.evaluate(photo_predictor, photos=photos)["toy"]["accuracy"]
        for photos in ("true", "shuffled")
    )
    assert shuffled < true
    passes, score = [], Engine.score_all
    monkeypatch.setattr(Engine, "score_all", lambda *a: passes.append(1) or score(*a))

    text = toy.invoke("reproduce", tmp_path / "table.yaml", "--out", tmp_path).stdout
    assert "| Shuffled premises | Shuffled photos |" in text
    assert f"| {100 * (shuffled - true):+.1f} |\n" in text
    with (tmp_path / "table.csv").open() as file:
        _, test_set = csv.DictReader(file)
    assert float(test_set["shuffled_photos"]) == pytest.approx(shuffled - true)
    assert len(passes) == 3  # The validation and test sets are one file.

    stored = json.loads((run / "answers.json").read_text())
    del stored["sets"][scoring.SHUFFLED_PHOTOS]
    (run / "answers.json").write_text(json.dumps(stored))
    assert scoring.answers(RunFolder(run))[scoring.SHUFFLED_PHOTOS]["right"].mean() == shuffled
    assert len(passes) == 4
