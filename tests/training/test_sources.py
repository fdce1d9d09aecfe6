"""Training on several sources, on pairs made from captions, and resuming either."""

import json

import numpy as np
import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.recipe.loading import load_recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.training import resuming
from keras_nli.training.dataset.reading import Rules, read_recipe_pairs
from keras_nli.training.dataset.stored_pairs import store_pairs_in_memory
from keras_nli.training.dataset.training_data import prepare_data
from keras_nli.training.plan import Plan
from tests import toy

WORDS = ["premise_words", "hypothesis_words"]


@pytest.fixture
def sources(corpus, tmp_path):
    """The toy pairs, and 30 more under other column names, numbered from contradiction."""
    rows = [f"A zebra {n} trots.,It moves {n}.,{n % 3}" for n in range(30)]
    (file := tmp_path / "more.csv").write_text("\n".join(["left,right,verdict", *rows]))
    more = {
        "path": file,
        "columns": {"premise": "left", "hypothesis": "right", "label": "verdict"},
        "labels": toy.LABELS[::-1],
    }
    return [corpus / "train.jsonl", more]


def read(corpus, overrides, rules=None, recipe="text.yaml"):
    return read_recipe_pairs(load_recipe(corpus / recipe, overrides), rules or Rules())


def test_each_source_is_read_its_own_way_and_keeps_its_parses(corpus, sources):
    reading = read(corpus, {"data.train": sources})
    first, *_, last = reading.train
    assert (len(reading.train), reading.labels) == (toy.TRAINING_PAIRS + 30, toy.LABELS)
    assert first.premise_binary_parse == "( ( The dog ) ( runs . ) )"
    assert (last.premise, last.label) == ("A zebra 29 trots.", "entailment")


def test_a_weight_says_how_often_an_epoch_takes_a_pair(corpus, sources):
    mixture = [{"path": sources[0], "weight": 0.1}, sources[1]]
    recipe = load_recipe(corpus / "text.yaml", {"data.train": mixture, "data.train.1.weight": 2})
    batches = prepare_data(Plan(recipe, None, WORDS)).training_batches(WORDS, recipe.train, False)
    first, second = (np.bincount(np.concatenate(batches.shuffled(0, epoch))) for epoch in (0, 1))
    assert (first[:130].sum(), first[:130].max(), set(first[130:])) == (13, 1, {2})
    assert (first != second).any()
    assert len(batches) == len(batches.shuffled(0, 0)) == 5


def test_sources_with_other_classes_are_refused_and_the_advice_works(corpus, tmp_path):
    rows = [
        {"document": f"Text {n}.", "claim": "So.", "label": label}
        for n, label in enumerate(["supported", "unsupported"])
    ]
    claims, pairs = toy.write_jsonl(tmp_path / "claims.jsonl", rows), corpus / "train.jsonl"
    with pytest.raises(UserError, match=r"claims\.jsonl has the classes.*label_map"):
        read(corpus, {"data": {"train": [pairs, claims]}})
    merged = dict.fromkeys(["neutral", "contradiction"], "not_entailment")
    reading = read(corpus, {"data": {"train": [{"path": pairs, "label_map": merged}, claims]}})
    assert reading.labels == ["entailment", "not_entailment"]


def test_a_list_of_sources_is_not_taken_for_pairs(corpus, sources):
    for train in (sources, sources[1], [{"path": "a.csv", "wieght": 2}]):
        overrides = {"data.train": train}
        assert store_pairs_in_memory(corpus / "text.yaml", overrides) == overrides
    with pytest.raises(UserError, match=r"data\.train\.0\.wieght: unknown key.*'weight'"):
        load_recipe(corpus / "text.yaml", overrides)


def test_a_mixture_resumes_is_shared_and_names_a_changed_source(quick, sources, tmp_path):
    mixture = {"data.train": sources, "data.train.1.weight": 1.5, "train.epochs": 2}
    whole = keras_nli.fit(quick, mixture, out=tmp_path / "whole")
    for epochs in (1, 2):
        run = keras_nli.fit(
            quick, {**mixture, "train.epochs": epochs}, out=tmp_path / "run", resume=True
        )
    assert toy.identical(toy.final_variables(run), toy.final_variables(whole))

    shared = keras_nli.export(run, tmp_path / "shared", format="run")
    assert str(tmp_path.parent) not in (shared / "recipe.yaml").read_text()

    sources[1]["path"].write_text(sources[1]["path"].read_text().replace("zebra", "horse"))
    with pytest.raises(UserError, match=r"contents of data\.train\.1 are not"):
        keras_nli.fit(quick, mixture, out=run, resume=True)


@pytest.fixture
def linked(tmp_path):
    """Pairs and captions in which each photo's caption is also the next photo's negative."""
    (tmp_path / "photos").mkdir()
    for photo in range(40):
        (tmp_path / "photos" / f"{photo}.png").touch()
    captions = [{"image": f"{photo}.png", "caption": f"Scene {photo}."} for photo in range(40)]
    rows = [
        {"image": f"{photo}.png", "hypothesis": f"Scene {(photo + step) % 40}.", "label": label}
        for photo in range(40)
        for step, label in enumerate(["entailment", "not_entailment"])
    ]
    pairs = toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    return {
        "data": {"train": pairs, "premise": False},
        "images.folder": tmp_path / "photos",
        "images.captions": toy.write_jsonl(tmp_path / "captions.jsonl", captions),
        "train.distillation.unlabelled": pairs,
    }


def leaked(reading):
    seen = {pair.hypothesis for pair in reading.train + reading.captions + reading.unlabelled}
    return [pair for pair in reading.validation if pair.hypothesis in seen]


def test_no_held_out_sentence_is_learned_as_a_pair_or_as_a_caption(corpus, linked):
    reading = read(corpus, linked, recipe="photo.yaml")
    assert (len(reading.validation), leaked(reading)) == (8, [])
    assert len(reading.train) > 60 and len(reading.captions) > 30


def test_an_old_run_keeps_its_split_and_its_numbers_however_often_it_resumes(
    corpus, linked, tmp_path
):
    run = RunFolder(tmp_path / "run")
    run.path.mkdir()
    numbers = {"0": "entailment", "1": "not_entailment"}
    old = {"format": 2, "labels": ["a", "b"], "data": {}, "numbered_labels": numbers}
    run.manifest_file.write_text(json.dumps(old))
    run.write_recipe(load_recipe(corpus / "photo.yaml"))
    run.write_manifest(run.manifest().model_copy(update={"format": 3}))

    rules = resuming.rules_of(run)
    reading = read(corpus, linked, rules, "photo.yaml")
    assert (len(reading.train), len(reading.validation), len(reading.captions)) == (72, 8, 36)

    rows = [{"document": f"Text {n}.", "claim": f"So {n}.", "label": n % 2} for n in range(20)]
    claims = {"data": {"train": toy.write_jsonl(tmp_path / "claims.jsonl", rows)}}
    assert read(corpus, claims, rules).numbered_labels == numbers
    assert read(corpus, claims).numbered_labels != numbers
