"""Scores a row's run pair by pair, and caches the result in the run folder."""

import random
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from keras_nli import storage
from keras_nli.data import corpora
from keras_nli.evaluation.test_sets import PhotoMode, TestSet, read_test_sets
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of, load
from keras_nli.recipe.loading import members_of
from keras_nli.recipe.schema import File
from keras_nli.runs.folder import RunFolder

VALIDATION = "validation"
SHUFFLED_PREMISES, SHUFFLED_PHOTOS = CONTROLS = ("shuffled premises", "shuffled photos")

_SHUFFLED_PREMISE_PAIRS = 2000

Answers = dict[str, list[int]]


def main_set(names: Iterable[str]) -> str:
    """The name of the first test set, which is a paper's main one, or else of validation."""
    return next((name for name in names if name not in (VALIDATION, *CONTROLS)), VALIDATION)


def answers(run: RunFolder) -> dict[str, dict[str, np.ndarray]]:
    """For each set and control, the `gold` labels and whether each answer is `right`."""
    recipes = members_of(run.recipe())
    data = recipes[0].data
    files = {**({VALIDATION: data.validation} if data.validation else {}), **data.test}
    if not files:
        return {}
    wanted = [*files]
    if VALIDATION in files:
        wanted.append(SHUFFLED_PREMISES)
    # A run trained as the shuffled-photo control is already tested with shuffled photos.
    members = zip(run.members(), recipes, strict=True)
    if any(member.backbone.exists() and not own.images.shuffle for member, own in members):
        wanted.append(SHUFFLED_PHOTOS)

    sources = [
        *(member.model_file for member in run.members()),
        *(corpora.resolve(str(file)) for file in files.values()),
    ]
    key = storage.fingerprint([list(files), *map(storage.checksum, sources)])
    path, sets = run.path / "answers.json", {}
    if path.exists() and (stored := storage.read_json(path))["key"] == key:
        sets = stored["sets"]
    if missing := [name for name in wanted if name not in sets]:
        # A table's rows are tested on the same photos, whose features are cached as in training.
        sets |= _score(engine_of(load(run.path, cache_photos=True)), files, missing)
        storage.write_json(path, {"key": key, "sets": sets})
    return {name: {part: np.array(x) for part, x in sets[name].items()} for name in wanted}


def _score(engine: Engine, files: dict[str, str | File], names: list[str]) -> dict[str, Answers]:
    """Score the named sets and controls. A file that two sets share is read and scored once."""
    based_on = {SHUFFLED_PREMISES: VALIDATION, SHUFFLED_PHOTOS: main_set(files)}
    sources = {name: files[based_on.get(name, name)] for name in names}
    scored: dict[str, Answers] = {}
    for first, source in sources.items():
        if first in scored:
            continue
        (as_read,) = read_test_sets(engine, source)
        test = as_read.with_photos(engine)
        of_this_file = [name for name in names if sources[name] == source]
        if plain := [name for name in of_this_file if name not in CONTROLS]:
            scored |= dict.fromkeys(plain, _score_set(engine, test))
        if SHUFFLED_PREMISES in of_this_file:
            scored[SHUFFLED_PREMISES] = _score_set(engine, _with_shuffled_premises(test))
        if SHUFFLED_PHOTOS in of_this_file:
            scored[SHUFFLED_PHOTOS] = _score_set(engine, test, "shuffled")
    return scored


def _with_shuffled_premises(test: TestSet) -> TestSet:
    """Shuffle the first pairs' premises. A model that uses its premise must lose accuracy."""
    pairs = test.pairs[:_SHUFFLED_PREMISE_PAIRS]
    premises = random.Random(0).sample([pair.premise for pair in pairs], len(pairs))
    swapped = [replace(pair, premise=p) for pair, p in zip(pairs, premises, strict=True)]
    return replace(test, pairs=swapped)


def _score_set(engine: Engine, test: TestSet, photos: PhotoMode = "true") -> Answers:
    """Each pair's gold class, and whether the model's answer is right."""
    gold = test.gold
    right = test.probabilities(engine, photos).argmax(1) == gold
    return {"gold": gold.tolist(), "right": right.astype(int).tolist()}
