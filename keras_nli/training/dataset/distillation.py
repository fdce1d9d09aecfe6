"""Prepares distillation data: extra pairs, and a teacher's soft labels for all the pairs."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from keras_nli import storage
from keras_nli.console import notice, progress
from keras_nli.data.pair import Pair
from keras_nli.data.photos import photo_checksum, photo_of
from keras_nli.errors import UserError
from keras_nli.inference.calibration import scale
from keras_nli.inference.loading import load
from keras_nli.inference.predictor import Predictor
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.readers import reader_for
from keras_nli.training.dataset.augmentation import PairMaker

_PAIRS_PER_CACHE_FILE = 2048


def distil(
    recipe: Recipe, train: list[Pair], labels: list[str], checksum: str
) -> tuple[list[Pair], np.ndarray, str]:
    """The pairs to train on, a target distribution for each, and a note for the user.

    A pair with no gold label gets the teacher's answer as its label. `checksum` is the teacher's.
    """
    settings, source = recipe.train.distillation, str(recipe.train.teacher)
    teacher = load(source, cache_photos=True)
    if set(teacher.labels) != set(labels):
        raise UserError(f"train.teacher answers {teacher.labels}, but the labels are {labels}.")
    teacher.warn_if_unsuited(train)

    added = {"unlabelled": [p for file in settings.unlabelled for p in _unlabelled(file, recipe)]}
    if settings.re_paired or settings.substituted or settings.swapped:
        maker = PairMaker(train, recipe.seed)
        added["re-paired"] = maker.re_paired(round(settings.re_paired * len(train)))
        added["substituted"] = maker.substituted(round(settings.substituted * len(train)))
        added["swapped"] = maker.swapped(round(settings.swapped * len(train)))
    extra = [pair for pairs in added.values() for pair in pairs]

    probabilities = soft_labels(teacher, checksum, train + extra, recipe.images.folder)
    in_our_order = probabilities[:, list(map(teacher.labels.index, labels))].astype(float)
    targets = scale(in_our_order, settings.temperature)
    gold = np.eye(len(labels))[[labels.index(str(pair.label)) for pair in train]]
    targets[: len(train)] += settings.gold_weight * (gold - targets[: len(train)])
    answers = targets[len(train) :].argmax(1)
    extra = [replace(pair, label=labels[i]) for pair, i in zip(extra, answers, strict=True)]
    counts = "".join(f", {len(pairs):,} {kind}" for kind, pairs in added.items() if pairs)
    return train + extra, targets, f"Pairs labelled by {source}: {len(train):,} given{counts}."


def soft_labels(
    teacher: Predictor, checksum: str, pairs: Sequence[Pair], images: str | None
) -> np.ndarray:
    """The teacher's probabilities, cached for each pair so that no run computes them again."""
    pairs = list(map(teacher.as_scored, teacher.find_photos(pairs, images, by_premise=True)))
    keys = _cache_keys(pairs)
    folder = storage.cache_folder("soft_labels", checksum[:24])
    with storage.locked(folder):
        known = _read_cache(folder)
        # A pair that occurs several times is scored once.
        missing = list({key: row for row, key in enumerate(keys) if key not in known}.values())
        missing.sort(key=lambda row: len(pairs[row].premise) + len(pairs[row].hypothesis))
        with progress("Asking the teacher", len(pairs), len(pairs) - len(missing)) as advance:
            for start in range(0, len(missing), _PAIRS_PER_CACHE_FILE):
                rows = missing[start : start + _PAIRS_PER_CACHE_FILE]
                scores = teacher.probabilities([pairs[row] for row in rows]).astype(np.float32)
                new_keys = [keys[row] for row in rows]
                with storage.atomic(folder / f"{new_keys[0]}.npz") as scratch:
                    np.savez(scratch, pairs=np.array(new_keys, "S"), scores=scores)
                known.update(zip(new_keys, scores, strict=True))
                advance(len(rows))
    return np.stack([known[key] for key in keys])


def _cache_keys(pairs: Sequence[Pair]) -> list[str]:
    """A hash of each pair's sentences and of its photo's content."""
    checksums = {photo: photo and photo_checksum(photo) for photo in set(map(photo_of, pairs))}
    contents = ([pair.premise, pair.hypothesis, checksums[photo_of(pair)]] for pair in pairs)
    return [storage.fingerprint(content)[:32] for content in contents]


def _read_cache(folder: Path) -> dict[str, np.ndarray]:
    storage.remove_partial(folder)
    known: dict[str, np.ndarray] = {}
    for path in folder.glob("*.npz"):
        try:
            with path.open("rb") as file, np.load(file) as saved:
                known.update(zip(saved["pairs"].astype(str).tolist(), saved["scores"], strict=True))
        except (ValueError, EOFError, KeyError, zipfile.BadZipFile):
            notice(f"{path} is damaged. Asking the teacher again.")
            path.unlink()
    return known


def _unlabelled(source: str, recipe: Recipe) -> list[Pair]:
    needs_premise = recipe.data.premise
    pairs = list(reader_for(source, recipe.data, None, needs_premise=needs_premise))
    usable = [pair for pair in pairs if pair.hypothesis and (pair.premise or not needs_premise)]
    if len(usable) < len(pairs):
        notice(f"{source}: skipped {len(pairs) - len(usable):,} (an empty sentence).")
    return usable
