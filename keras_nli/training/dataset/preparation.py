"""Reads, splits and vectorizes a recipe's pairs, and caches the result."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli import console, storage
from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.labels import THREE_CLASSES
from keras_nli.data.pair import Pair, PhotoInput
from keras_nli.data.photos import PhotoFolder
from keras_nli.data.reader import PairReader
from keras_nli.data.split import hold_out
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Data, Recipe
from keras_nli.runs.readers import numbers_to_keep, reader_for, training_reader
from keras_nli.storage.cache import built
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import features_of
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.vectorizer import Vectorizer
from keras_nli.training.dataset import input_files
from keras_nli.training.dataset.distillation import distil
from keras_nli.training.dataset.photo_selection import PhotoSelection
from keras_nli.training.dataset.text_learning import learn_text
from keras_nli.training.plan import Plan
from keras_nli.training.warm_start import EarlierRun

# Part of the cache's key. Raise it when the same recipe and files would be prepared differently.
_CACHE_FORMAT = 4
# An unexpected class with a smaller share of the pairs than this is treated as a mistake.
_RARE = 0.01
# The labels are skewed if the commonest class has over this many times the pairs of the rarest.
_SKEW = 4
_SAMPLES = 3
# Training drops a file's other columns. All pairs share this one empty mapping, to save memory.
_NO_EXTRA: dict[str, Any] = {}


@dataclass(frozen=True)
class Split:
    """The training or the validation pairs, as a model's inputs.

    `gold` holds each pair's class index. `targets` holds the distribution to learn: the one-hot
    gold label, or a teacher's soft labels.
    """

    inputs: RaggedInputs
    gold: np.ndarray
    targets: np.ndarray
    photo_names: list[str | None]


@dataclass(frozen=True)
class Captions:
    """Captions, as the input `hypothesis_words`, and the name of each one's photo."""

    inputs: RaggedInputs
    photo_names: list[str]


@dataclass(frozen=True)
class Corpus:
    """The prepared text and labels of a recipe.

    Attributes:
        numbered_labels: The class of each integer label in the training file.
        vectors: The initial embedding of each word in `assets.words`.
        samples: A few validation pairs, keyed by row, for TensorBoard's pictures.
        photo_links: The photo of each training premise, as in `PhotoFolder.links`.
        checksums: The checksums of the files that were read, keyed by recipe key.
    """

    labels: list[str]
    numbered_labels: dict[str, str]
    assets: TextAssets
    vectors: np.ndarray
    train: Split
    validation: Split
    samples: dict[int, Pair]
    photo_links: dict[str, str | None]
    checksums: dict[str, str]
    captions: Captions | None = None


def prepare(plan: Plan, earlier: EarlierRun | None = None) -> Corpus:
    """Load the corpus from the cache, first preparing it for the model's inputs if necessary."""
    inputs = sorted(set(plan.inputs) - {"image"})
    checksums = input_files.checksums(plan.recipe)
    key = _cache_key(plan.recipe, inputs, earlier, checksums)
    folder = built(
        storage.cache_folder("prepared") / key[:24],
        key,
        lambda new: _write(new, plan, earlier, checksums),
    )
    return _load(folder, inputs, checksums)


def is_skewed(class_counts: Iterable[int]) -> bool:
    counts = list(class_counts)
    return max(counts) > _SKEW * min(counts)


def in_usual_order(labels: Iterable[str]) -> list[str]:
    """Sort distinct labels: entailment, neutral and contradiction, then others alphabetically."""
    distinct = set(labels)
    usual = [label for label in THREE_CLASSES if label in distinct]
    return usual + sorted(distinct - set(usual))


def _cache_key(
    recipe: Recipe, inputs: list[str], earlier: EarlierRun | None, checksums: dict[str, str]
) -> str:
    return storage.fingerprint(
        {
            "format": _CACHE_FORMAT,
            "files": checksums,
            "tests": [storage.checksum(corpora.resolve(x)) for x in recipe.data.test.values()],
            "settings": recipe.model_dump(include={"seed", "data", "text"}),
            "distillation": recipe.train.distillation.model_dump(),
            "inputs": inputs,
            "photos": PhotoSelection(recipe).fingerprint(),
            "earlier": earlier.fingerprint() if earlier else None,
        }
    )


def _load(folder: Path, inputs: list[str], checksums: dict[str, str]) -> Corpus:
    about = storage.read_json(folder / "about.json")
    for note in about["notes"]:
        notice(note)
    splits = {
        name: Split(
            RaggedInputs.load(folder / name, inputs),
            np.load(folder / name / "gold.npy"),
            np.load(folder / name / "targets.npy", mmap_mode="r"),
            names,
        )
        for name, names in about["photo_names"].items()
    }
    captions = None
    if names := about["caption_photos"]:
        captions = Captions(RaggedInputs.load(folder / "captions", ["hypothesis_words"]), names)
    return Corpus(
        captions=captions,
        labels=about["labels"],
        numbered_labels=about["numbered_labels"],
        assets=TextAssets.load(folder / "tables.json"),
        vectors=np.load(folder / "vectors.npy"),
        samples={row: Pair(premise, hypothesis) for row, premise, hypothesis in about["samples"]},
        photo_links=about["photo_links"],
        checksums=checksums,
        **splits,
    )


def _write(folder: Path, plan: Plan, earlier: EarlierRun | None, checksums: dict[str, str]) -> None:
    recipe = plan.recipe
    # Notices, such as an assumed label order, are stored and shown to each run that uses the cache.
    with console.recording() as notes:
        selection = PhotoSelection(recipe)
        labels, numbered_labels, splits = _read_splits(recipe, selection)
        captions = selection.captions(splits["validation"])
    targets = {}
    if teacher := checksums.get("train.teacher"):
        splits["train"], targets["train"], note = distil(recipe, splits["train"], labels, teacher)
        notes.append(note)
    train, validation = splits["train"], splits["validation"]
    notes += _overlaps(recipe.data, train, validation)

    features = features_of(plan.inputs)
    captioned = [Pair("", caption.text) for caption in captions]
    assets, vectors, text_notes = learn_text(
        train + captioned, recipe.text, features, recipe.seed, plan.encoder, earlier
    )
    assets.save(folder / "tables.json")
    np.save(folder / "vectors.npy", vectors)

    vectorizer, truncated = Vectorizer(assets, features), 0
    for name, pairs in splits.items():
        inputs, was_cut = vectorizer(pairs, given_parses=name == "train")
        inputs.save(folder / name)
        truncated += int(was_cut.sum())
        gold = np.array([labels.index(str(pair.label)) for pair in pairs])
        np.save(folder / name / "gold.npy", gold)
        one_hot = gold[:, None] == np.arange(len(labels))
        np.save(folder / name / "targets.npy", targets.get(name, one_hot))
    if truncated:
        notes.append(f"Pairs cut to {assets.limit}: {truncated:,}.")
    if captioned:
        caption_inputs, _ = Vectorizer(assets, ["words"])(captioned)
        caption_inputs.save(folder / "captions")

    photos = PhotoFolder(Path())
    for pair in train:
        photos.learn(pair)
    rows = np.random.default_rng(0).permutation(len(validation))[:_SAMPLES].tolist()
    about: dict[str, Any] = {
        "labels": labels,
        "numbered_labels": numbered_labels,
        "notes": notes + text_notes,
        "samples": [(row, validation[row].premise, validation[row].hypothesis) for row in rows],
        "photo_names": {name: list(map(photos.name, pairs)) for name, pairs in splits.items()},
        "caption_photos": [caption.image for caption in captions],
        "photo_links": {premise: name for premise, name in photos.links.items() if name},
    }
    (folder / "about.json").write_text(json.dumps(about), encoding="utf-8")


def _read_splits(
    recipe: Recipe, selection: PhotoSelection
) -> tuple[list[str], dict[str, str], dict[str, list[Pair]]]:
    """The classes, the class of each integer label, and the pairs of each split."""
    data = recipe.data

    def read(source: str, reader: PairReader) -> list[Pair]:
        pairs = [replace(pair, extra=_NO_EXTRA) for pair in reader]
        if not pairs:
            raise UserError(f"{reader.path} holds no labelled pairs.")
        skips = "".join(f"; skipped {rows:,} ({why})" for why, rows in reader.skipped.items())
        notice(f"{source}: {len(pairs):,} pairs{skips}.")
        return selection.required(pairs, source)

    reader = training_reader(data.train, data, needs_premise=data.premise)
    train = read(data.train, reader)
    counts = Counter(str(pair.label) for pair in train)
    _refuse_rare_strays(reader, counts)
    numbered = numbers_to_keep(reader, data)
    if len(counts) < 2:
        raise UserError(
            f"{data.train} has only the label '{train[0].label}'. It takes two to learn."
        )
    labels = data.labels or in_usual_order(counts)
    if not recipe.train.class_weights and is_skewed(counts.values()):
        notice(
            f"The labels are skewed: {dict(counts)}. "
            "train.class_weights=balanced and train.metric=macro_f1 may help."
        )
    if data.validation:
        reader = training_reader(data.validation, data, labels, data.premise, numbered)
        validation = read(data.validation, reader)
    else:
        train, validation = hold_out(train, data.validation_share, recipe.seed)
        notice(f"Held out {len(validation):,} pairs for validation.")
    splits = {"train": selection.disjoint(train, validation), "validation": validation}
    if not data.premise:
        splits = {name: list(map(_without_premise, pairs)) for name, pairs in splits.items()}
    return labels, numbered, splits


def _refuse_rare_strays(reader: PairReader, counts: Counter[str]) -> None:
    for name, place in reader.strays.items():
        if counts[name] == 1 or 0 < counts[name] < _RARE * counts.total():
            raise UserError(
                f"{reader.path}, {place}: '{name[:60]}' is not one of the usual classes, and is "
                f"the label of only {counts[name]:,} of {counts.total():,} pairs. Correct it, give "
                "its class in data.label_map ('-' skips it), or list every class in data.labels."
            )


def _without_premise(pair: Pair) -> Pair:
    return replace(pair, premise="", premise_parse=None, premise_binary_parse=None)


def _overlaps(data: Data, train: list[Pair], validation: list[Pair]) -> list[str]:
    """A warning for each validation or test set that shares pairs with the training set."""
    photos: dict[int, set[PhotoInput | None]] = {}
    for pair in train:
        photos.setdefault(_wording(pair, data), set()).add(pair.image)

    def seen_before(pair: Pair) -> bool:
        """Whether the pair is in the training set. With another photo, it is a different pair."""
        seen = photos.get(_wording(pair, data), set())
        return bool(seen) and (not pair.image or pair.image in seen or None in seen)

    others: dict[str, Iterable[Pair]] = {
        source: reader_for(source, data, None, needs_premise=data.premise)
        for source in data.test.values()
    }
    warnings = []
    for name, pairs in {data.validation or "The validation set": validation, **others}.items():
        shared = sum(map(seen_before, pairs))
        if shared:
            warnings.append(
                f"Warning: {name} shares {shared:,} of its pairs with the training set."
            )
    return warnings


def _wording(pair: Pair, data: Data) -> int:
    return hash((pair.premise.casefold() if data.premise else "", pair.hypothesis.casefold()))
