import json
import os
import re
import shlex
import shutil

import pytest

from keras_nli.data import corpora
from keras_nli.recipe.loading import load_recipe
from keras_nli.recipe.shipped import shipped
from tests import toy
from tests.docs import stand_ins
from tests.toy import invoke

SLOW = pytest.mark.slow
MAIN_RECIPES = ["esim_snli", "him_snli", "iemlrn_snli", "iemlrn_demo"]

LIGHT = """
import sys
from keras_nli.cli.main import main
for command in ("--help", "fit --help", "recipes show esim_custom", "data check dev.jsonl"):
    main(command.split(), standalone_mode=False)
print({"tensorflow", "keras"} & set(sys.modules))
"""


def test_light_commands_never_import_tensorflow(corpus):
    assert toy.output_of(toy.python("-c", LIGHT, cwd=corpus)).endswith("set()\n")


def test_a_mistake_is_one_line_and_nothing_else(monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")
    process = toy.python("-m", "keras_nli", "evaluate", "nowhere")
    output, errors = process.communicate()
    assert (output, errors.count("\n")) == ("", 1)
    assert errors.startswith("Error: nowhere is not a run folder: it has no run.json.")
    assert process.returncode == 1


@pytest.fixture(scope="module")
def own_data(tmp_path_factory):
    """The local files that the shipped recipes name, since a dry run reads them."""
    folder = tmp_path_factory.mktemp("own_data")
    stand_ins.write_files(folder)
    shutil.copytree(folder / "photos", folder / "danmu" / "frames")
    for split in ("train", "dev", "test"):
        text = (folder / f"corpus_{split}.jsonl").read_text(encoding="utf-8")
        two_classes = re.sub("neutral|contradiction", "not_entailment", text)
        (folder / "danmu" / f"{split}.jsonl").write_text(two_classes, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "name",
    [name if name in MAIN_RECIPES else pytest.param(name, marks=SLOW) for name in shipped()],
)
def test_every_shipped_recipe_passes_a_dry_run(name, own_data, monkeypatch):
    monkeypatch.chdir(own_data)
    before = set(own_data.iterdir())
    # As if the named corpora were at hand.
    monkeypatch.setattr(corpora, "source_problem", lambda source: None)
    own = ["data.train=pairs.csv", "images.folder=photos"] if name.endswith("custom") else []
    result = invoke("fit", name, *own, "--dry-run", "--check-downloads")
    assert "The recipe is ready" in result.stderr
    assert (result.exit_code, set(own_data.iterdir())) == (0, before)


def test_recipes(tmp_path):
    assert "ESIM (Chen et al. 2017) on SNLI." in invoke("recipes", "list").stdout
    assert "epochs: 3\n" in invoke("recipes", "show", "esim_snli", "train.epochs=3").stdout
    assert invoke("recipes", "copy", "esim_snli", tmp_path).exit_code == 0
    assert load_recipe(tmp_path / "esim_snli.yaml") == load_recipe("esim_snli")
    assert "already exists" in invoke("recipes", "copy", "esim_snli", tmp_path).stderr
    assert "Did you mean 'esim_snli'" in invoke("recipes", "show", "esim_snl").stderr


def test_a_bare_evaluate_takes_the_newest_run(text_run, photo_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(photo_run, "runs/old")
    shutil.copytree(text_run, "runs/new")
    os.utime("runs/old/run.json", (0, 0))
    result = invoke("evaluate")
    assert "runs/new" in result.stderr
    for part in ["toy: 20 pairs", "95% interval", "Majority  40.0%", "recall", "gold \\ predicted"]:
        assert part in result.stdout
    figures = json.loads(invoke("evaluate", "runs/new", "--json").stdout)["toy"]
    assert (figures["count"], figures["majority"], list(figures["recall"])) == (20, 0.4, toy.LABELS)


def test_one_corrupt_photo_costs_its_row_only(photo_run, corpus, tmp_path):
    shutil.copy(corpus / "photos/red.png", tmp_path)
    (tmp_path / "bad.png").write_bytes(b"\x89PNG")
    rows = [
        {"id": "a", "premise": "The dog runs.", "hypothesis": "It is red.", "image": "red.png"},
        {"id": "b", "premise": "The dog runs.", "hypothesis": "It is red.", "image": "bad.png"},
        {"id": "c", "premise": "", "hypothesis": "word " * 99},
    ]
    result = invoke(
        "predict", photo_run, toy.write_jsonl(tmp_path / "x.jsonl", rows), "--images", tmp_path
    )
    good, bad, blank = map(json.loads, result.stdout.splitlines())
    assert (good["photo"], good["label"], "error" in good) == ("used", "entailment", False)
    assert (bad["id"], bad["label"], "bad.png" in bad["error"]) == ("b", None, True)
    assert sum(blank["probabilities"].values()) == pytest.approx(1)
    assert result.exit_code == 1
    assert (blank["blank"], blank["truncated"]) == (True, True)
    assert "cut to 80 tokens a sentence: 1" in result.stderr


def test_predict_refuses_what_it_would_have_to_ignore(text_run, corpus):
    assert invoke("predict", text_run, "--premise", "Alone").exit_code == 2
    result = invoke(
        "predict",
        text_run,
        "--premise",
        "a",
        "--hypothesis",
        "b",
        "--image",
        corpus / "photos/red.png",
    )
    assert "trained without photos" in result.stderr


@pytest.mark.slow
def test_export_prints_commands_that_survive_a_shell(text_run, tmp_path):
    base = tmp_path / "my $model's"
    (base / "7").mkdir(parents=True)
    docker, curl = map(shlex.split, invoke("export", text_run, base).stdout.splitlines())
    assert (base / "8/saved_model.pb").exists()
    assert f"{base}:/models/my__model_s:ro" in docker
    assert list(json.loads(curl[2])["instances"][0]) == ["premise", "hypothesis"]


@pytest.mark.slow
def test_the_documented_plug_in_trains_and_predicts(corpus, tmp_path, monkeypatch):
    manual = (toy.ROOT / "docs/code-map.md").read_text(encoding="utf-8")
    (tmp_path / "my_models.py").write_text(manual.split("```python\n")[1].split("```")[0])
    monkeypatch.chdir(tmp_path)
    fit = ["fit", corpus / "text.yaml", "model={name: bag_of_words}"]
    assert "--plugin" in invoke(*fit).stderr
    assert invoke(*fit, "--plugin", "my_models").stdout == "runs/text\n"
    answer = invoke(
        "predict",
        "runs/text",
        "--premise",
        "The dog runs.",
        "--hypothesis",
        "The dog is happy today.",
    )
    assert json.loads(answer.stdout)["label"] == "neutral"
