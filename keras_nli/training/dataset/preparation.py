"""Reads, splits and encodes a recipe's pairs, and caches the result."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli import console, storage
from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.labels import THREE_CLASSES
from keras_nli.data.pair import Pair
from keras_nli.data.photos import PhotoFolder
from keras_nli.data.reader import PairReader
from keras_nli.data.split import hold_out
from keras_nli.encoders.checkpoint import Checkpoint
from keras_nli.encoders.tokenizers import with_pieces
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Data, Recipe
from keras_nli.runs.readers import numbers_to_keep, reader_for, training_reader
from keras_nli.storage.cache import built
from keras_nli.text.encoded import Encoded, Encoder
from keras_nli.text.features import features_of
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.tables import Tables, learn_tables
from keras_nli.training.dataset import input_files
from keras_nli.training.dataset.distillation import distil
from keras_nli.training.dataset.photo_selection import PhotoSelection

# Part of the cache's key. Raise it when the same recipe and files would be prepared differently.
_CACHE_FORMAT = 3
# An unexpected class with a smaller share of the pairs than this is treated as a mistake.
_RARE = 0.01
_SAMPLES = 3
_NOTHING: dict[str, Any] = {}


@dataclass(frozen=True)
class Split:
    """The encoded training or validation pairs.

    `gold` holds each pair's class index. `targets` holds the distribution to learn: the one-hot
    gold label, or a teacher's soft labels.
    """

    encoded: Encoded
    gold: np.ndarray
    targets: np.ndarray
    photo_names: list[str | None]


@dataclass(frozen=True)
class Captions:
    """Captions, encoded as the input `hypothesis_words`, and the name of each one's photo."""

    encoded: Encoded
    photo_names: list[str]


@dataclass(frozen=True)
class Corpus:
    """The prepared text and labels of a recipe.

    Attributes:
        numbered_labels: The class of each integer label in the training file.
        vectors: The initial embedding of each word in `tables.words`.
        samples: A few validation pairs, keyed by row, for TensorBoard's pictures.
        photo_links: The photo of each training premise, as in `PhotoFolder.links`.
        checksums: The checksums of the files that were read, keyed by recipe key.
    """

    labels: list[str]
    numbered_labels: dict[str, str]
    tables: Tables
    vectors: np.ndarray
    train: Split
    validation: Split
    samples: dict[int, Pair]
    photo_links: dict[str, str | None]
    checksums: dict[str, str]
    captions: Captions | None = None


def prepare(recipe: Recipe, inputs: Sequence[str], earlier: Tables | None = None) -> Corpus:
    """Load the corpus from the cache, first encoding it for the model's `inputs` if necessary.

    `earlier` holds the tables of the `train.init_from` run, whose vocabulary is extended.
    """
    data, inputs = recipe.data, sorted(set(inputs) - {"image"})
    checksums = input_files.checksums(recipe)
    tests = [storage.checksum(corpora.resolve(file)) for file in data.test.values()]
    parts = {"seed": True, "data": True, "text": True, "train": {"distillation"}}
    settings = [recipe.model_dump(include=parts), inputs]  # type: ignore[arg-type]
    selection = PhotoSelection(recipe).fingerprint()
    key = storage.fingerprint(
        [_CACHE_FORMAT, checksums, tests, settings, selection, earlier and vars(earlier)]
    )

    folder = storage.cache_folder("prepared") / key[:24]
    folder = built(folder, key, lambda new: _prepare(new, recipe, inputs, earlier, checksums))

    about = storage.read_json(folder / "about.json")
    for note in about["notes"]:
        notice(note)
    splits = {
        name: Split(
            Encoded.load(folder / name, inputs),
            np.load(folder / name / "gold.npy"),
            np.load(folder / name / "targets.npy", mmap_mode="r"),
            names,
        )
        for name, names in about["photo_names"].items()
    }
    captions = None
    if names := about["caption_photos"]:
        captions = Captions(Encoded.load(folder / "captions", ["hypothesis_words"]), names)
    return Corpus(
        captions=captions,
        labels=about["labels"],
        numbered_labels=about["numbered_labels"],
        tables=Tables.load(folder / "tables.json"),
        vectors=np.load(folder / "vectors.npy"),
        samples={row: Pair(premise, hypothesis) for row, premise, hypothesis in about["samples"]},
        photo_links=about["photo_links"],
        checksums=checksums,
        **splits,
    )


def _prepare(
    folder: Path,
    recipe: Recipe,
    inputs: list[str],
    earlier: Tables | None,
    checksums: dict[str, str],
) -> None:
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

    features = features_of(inputs)
    captioned = [Pair("", caption.text) for caption in captions]
    tables, vectors, remarks = learn_tables(
        train + captioned, recipe.text, features, recipe.seed, earlier, input_files.find_vectors
    )
    if recipe.text.encoder:
        tables = with_pieces(tables, Checkpoint(recipe.text.encoder))
    tables.save(folder / "tables.json")
    np.save(folder / "vectors.npy", vectors)

    encoder = Encoder(Preprocessor(tables, features))
    for name, pairs in splits.items():
        encoder(pairs, given_parses=name == "train").save(folder / name)
        gold = np.array([labels.index(str(pair.label)) for pair in pairs])
        np.save(folder / name / "gold.npy", gold)
        one_hot = gold[:, None] == np.arange(len(labels))
        np.save(folder / name / "targets.npy", targets.get(name, one_hot))
    if encoder.truncated:
        notes.append(f"Sentences cut to {tables.max_tokens} tokens: {encoder.truncated:,}.")
    if captioned:
        Encoder(Preprocessor(tables, ["words"]))(captioned).save(folder / "captions")

    photos = PhotoFolder(Path())
    for pair in train:
        photos.learn(pair)
    rows = np.random.default_rng(0).permutation(len(validation))[:_SAMPLES].tolist()
    about: dict[str, Any] = {
        "labels": labels,
        "numbered_labels": numbered_labels,
        "notes": notes + remarks,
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
        pairs = [replace(pair, extra=_NOTHING) for pair in reader]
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
    labels = data.labels or sorted(counts, key=lambda c: ([*THREE_CLASSES, c].index(c), c))
    if not recipe.train.class_weights and max(counts.values()) > 4 * min(counts.values()):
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
    photos: dict[int, set[str | None]] = {}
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
