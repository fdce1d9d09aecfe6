import shutil

import pytest
from PIL import Image

import keras_nli
from keras_nli import Pair, Predictor
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.provenance import RunProvenance
from keras_nli.recipe.schema import Ensemble
from keras_nli.runs.folder import Manifest, RunFolder
from tests import toy
from tests.inference.rules import RuleScorer

STORED = toy.ROOT / "tests" / "runs" / "format_1"


def test_calibrated_members_are_averaged_and_the_average_is_calibrated():
    members = {"sharp": RuleScorer(), "soft": RuleScorer(temperature=3)}
    answer = Predictor(EnsembleScorer(members, temperature=0.5)).predict("word " * 9, "word")
    entailment, other = (0.8 + 0.5) / 2, (0.1 + 0.25) / 2
    expected = entailment**2 / (entailment**2 + 2 * other**2)
    assert answer.probabilities["entailment"] == pytest.approx(expected)
    assert answer.truncated


def write_ensemble(path, folders):
    """A stored text run, followed by a stored photo run for each folder of photos."""
    run = RunFolder(path)
    recipes = {
        "text": RunFolder(shutil.copytree(STORED / "text", run.member("text").path)).recipe()
    }
    for folder in folders:
        recipe = RunFolder(shutil.copytree(STORED / "photo", run.member(folder.name).path)).recipe()
        images = recipe.images.model_copy(update={"folder": str(folder)})
        recipes[folder.name] = recipe.model_copy(update={"images": images})
    run.write_recipe(Ensemble(members=recipes))
    labels = run.member("text").manifest().labels
    run.write_manifest(Manifest(labels=labels, data={}, finished=True))
    return run


@pytest.fixture
def folders(tmp_path):
    for color in toy.COLORS:
        (tmp_path / color).mkdir()
        Image.new("RGB", (8, 8), color).save(tmp_path / color / "a.png")
    return [tmp_path / color for color in toy.COLORS]


@pytest.mark.slow
def test_a_photo_member_after_a_text_member_finds_its_photos(folders, tmp_path, capsys):
    predictor = keras_nli.load(write_ensemble(tmp_path / "run", folders[:1]).path)
    sentences = ("The dog runs.", "It is red.")
    red, blue, blank = (
        pytest.approx(predictor.predict(*sentences, photo).probabilities, abs=1e-5)
        for photo in (folders[0] / "a.png", folders[1] / "a.png", None)
    )
    pairs = [Pair(*sentences, "entailment", image=name) for name in ("a.png", "gone.png")]

    found, missing = (answer.probabilities for answer in predictor.predict_pairs(pairs))
    assert (found == red, found == blue, found == blank) == (True, False, False)
    assert missing == blank
    assert f"Photos missing from {folders[0]}: gone.png." in capsys.readouterr().err
    assert next(predictor.predict_pairs(pairs, images=folders[1])).probabilities == blue
    assert keras_nli.evaluate(predictor, pairs)["pairs"]["photo_coverage"] == 0.5


def test_members_with_different_folders_are_pointed_out(folders, tmp_path, capsys):
    provenance = RunProvenance(write_ensemble(tmp_path / "run", folders))
    assert provenance.images.folder == str(folders[0])
    assert f"shown the photos in {folders[0]}" in capsys.readouterr().err


def test_a_member_with_nothing_to_inspect_is_explained_by_its_answer(tmp_path):
    ensemble = Predictor(EnsembleScorer({"first": RuleScorer(), "second": RuleScorer()}))
    explanation = keras_nli.explain(ensemble, "A dog runs.", "A dog.")
    assert "first" in explanation.html() and "second" in explanation.html()
    assert explanation.save(tmp_path / "why.png").exists()
