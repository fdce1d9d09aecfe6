"""Asks a teacher for the soft labels that a student learns from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from keras_nli import storage
from keras_nli.data.labels import meaning
from keras_nli.data.pair import Pair
from keras_nli.data.photos import photo_checksum, photo_of
from keras_nli.errors import UserError
from keras_nli.inference.calibration import scale
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of, load
from keras_nli.recipe.schema import Recipe
from keras_nli.storage.cache import built
from keras_nli.storage.rows import remembered_rows
from keras_nli.training.dataset.preparation import NONE, Corpus

_PAIRS_PER_CACHE_FILE = 2048


def with_soft_labels(recipe: Recipe, corpus: Corpus) -> Corpus:
    """The corpus with the teacher's targets. A pair with no gold label gets the teacher's too."""
    settings, checksum = recipe.train.distillation, corpus.checksums["train.teacher"]

    def ask(file: Path) -> None:
        teacher = engine_of(load(str(recipe.train.teacher), cache_photos=True))
        order = _class_order(teacher.labels, corpus.labels)
        pairs = list(corpus.pairs("train"))
        teacher.warn_if_unsuited(pairs)
        np.save(file, soft_labels(teacher, checksum, pairs, recipe.images.folder)[:, order])

    # With the whole corpus's answers in one entry, resuming does not even load the teacher.
    key = storage.fingerprint([corpus.folder.name, corpus.checksums, recipe.images.folder])
    answers = np.load(built(storage.writable_cache("soft_labels") / f"{key[:24]}.npy", key, ask))
    train, targets = corpus.train, scale(answers.astype(float), settings.temperature)
    given = train.gold != NONE
    targets[given] += settings.gold_weight * (train.targets[given] - targets[given])
    taught = replace(train, gold=np.where(given, train.gold, targets.argmax(1)), targets=targets)
    return replace(corpus, splits={**corpus.splits, "train": taught})


def _class_order(theirs: list[str], ours: list[str]) -> list[int]:
    """The position of each of our classes among the teacher's."""
    meanings = list(map(meaning, theirs))
    if sorted(meanings) != sorted(map(meaning, ours)):
        raise UserError(f"train.teacher answers {theirs}, but the labels are {ours}.")
    return [meanings.index(meaning(label)) for label in ours]


def soft_labels(
    teacher: Engine, checksum: str, pairs: Sequence[Pair], images: str | None
) -> np.ndarray:
    """The teacher's probabilities, cached for each pair so that no run computes them again."""
    pairs = list(map(teacher.as_scored, teacher.find_photos(pairs, images, by_premise=True)))
    return remembered_rows(
        storage.writable_cache("soft_labels", checksum[:24]),
        _cache_keys(pairs),
        lambda rows: teacher.probabilities([pairs[row] for row in rows]),
        title="Asking the teacher",
        at_once=_PAIRS_PER_CACHE_FILE,
        length=lambda row: len(pairs[row].premise) + len(pairs[row].hypothesis),
    )


def _cache_keys(pairs: Sequence[Pair]) -> list[str]:
    """A hash of each pair's sentences and of its photo's content."""
    checksums = {photo: photo and photo_checksum(photo) for photo in set(map(photo_of, pairs))}
    contents = ([pair.premise, pair.hypothesis, checksums[photo_of(pair)]] for pair in pairs)
    return [storage.fingerprint(content)[:32] for content in contents]
