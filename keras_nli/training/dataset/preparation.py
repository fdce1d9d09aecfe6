"""Turns a recipe's pairs into a model's inputs, and caches the result."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keras_nli import console, storage
from keras_nli.console import notice, stage
from keras_nli.data import corpora
from keras_nli.data.pair import Pair
from keras_nli.data.photos import PhotoFolder
from keras_nli.runs.readers import test_sources, training_sources
from keras_nli.storage.cache import built
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import features_of
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.sentence_vectors import POLARITY, VECTOR, EncodedSentences
from keras_nli.text.vectorizer import Vectorizer
from keras_nli.training.dataset import input_files
from keras_nli.training.dataset.augmentation import augmented
from keras_nli.training.dataset.photo_selection import PhotoSelection
from keras_nli.training.dataset.reading import SOURCE, Rules, read_recipe_pairs
from keras_nli.training.dataset.text_learning import learn_text
from keras_nli.training.plan import Plan
from keras_nli.training.warm_start import EarlierRun

# Part of the cache's key. Raise it when the same recipe and files would be prepared differently.
_CACHE_FORMAT = 5
# The class index of a pair with no gold label, and the source of one that is not in `data.train`.
NONE = -1


class PairPhoto(NamedTuple):
    """A pair's photo, and the file of its features."""

    file: Path
    features: Path


class Draw(NamedTuple):
    """The rows that came from one source, and how many of them an epoch takes."""

    rows: np.ndarray
    size: int


@dataclass(frozen=True)
class Split:
    """The training pairs, the validation pairs or the captions, as a model's inputs.

    Attributes:
        gold: Each pair's class index.
        targets: The distribution to learn: the one-hot gold label, or a teacher's soft labels.
        photos: Each pair's photo or None, for a model that reads photos.
        draws: What an epoch takes from each source. If empty, it takes every pair once.
        sentences: The hypotheses' vectors, for a model that reads those of its backbone.
    """

    inputs: RaggedInputs
    gold: np.ndarray
    targets: np.ndarray
    photos: Sequence[PairPhoto | None] = ()
    draws: Sequence[Draw] = ()
    sentences: EncodedSentences | None = None

    def class_counts(self) -> np.ndarray:
        """How many pairs of each class an epoch takes, on average."""
        repeats = np.ones(len(self.gold))
        for rows, size in self.draws:
            repeats[rows] = size / len(rows)
        return np.bincount(self.gold, repeats, minlength=self.targets.shape[1])


@dataclass(frozen=True)
class Corpus:
    """The prepared text and labels of a recipe.

    Attributes:
        folder: Its entry in the cache.
        numbered_labels: The class of each integer label in the training files.
        vectors: The initial embedding of each word in `assets.words`.
        splits: "train", "validation" and any "captions".
        photo_links: The photo of each training premise, as in `PhotoFolder.links`.
        checksums: The checksums of all that was read, keyed by recipe key.
    """

    folder: Path
    labels: list[str]
    numbered_labels: dict[str, str]
    assets: TextAssets
    vectors: np.ndarray
    splits: dict[str, Split]
    photo_links: dict[str, str | None]
    checksums: dict[str, str]

    @property
    def train(self) -> Split:
        return self.splits["train"]

    @property
    def validation(self) -> Split:
        return self.splits["validation"]

    def pairs(self, split: str) -> Iterator[Pair]:
        """The sentences of a split's pairs, and the names of their photos."""
        with (self.folder / split / "pairs.jsonl").open(encoding="ascii") as lines:
            for premise, hypothesis, image in map(json.loads, lines):
                yield Pair(premise, hypothesis, image=image)


def prepare(plan: Plan, rules: Rules, earlier: EarlierRun | None = None) -> Corpus:
    """Load the corpus from the cache, first preparing it for the model's inputs if necessary."""
    recipe, checksums = plan.recipe, input_files.checksums(plan.recipe)
    tensors = sorted(set(plan.tensors) - {"image", VECTOR, POLARITY})
    tests = test_sources(recipe.data).values()
    key = storage.fingerprint(
        {
            "format": _CACHE_FORMAT,
            "files": {key: each for key, each in checksums.items() if key != "train.teacher"},
            "tests": [storage.checksum(corpora.resolve(source.path)) for source in tests],
            "settings": recipe.model_dump(include={"seed", "data", "text"}),
            "added": recipe.train.distillation.model_dump(exclude={"temperature", "gold_weight"}),
            "rules": asdict(rules),
            "tensors": tensors,
            "photos": PhotoSelection(recipe).fingerprint(),
            "earlier": earlier.fingerprint() if earlier else None,
        }
    )
    folder = built(
        storage.cache_folder("prepared") / key[:24],
        key,
        lambda new: _write(new, plan, rules, earlier),
    )

    about = storage.read_json(folder / "about.json")
    for note in about["notes"]:
        notice(note)
    labels, weights = about["labels"], [source.weight for source in training_sources(recipe.data)]
    splits = {
        "train": _load(folder / "train", tensors, len(labels), weights),
        "validation": _load(folder / "validation", tensors, len(labels)),
    }
    if (folder / "captions").is_dir():
        splits["captions"] = _load(folder / "captions", ["hypothesis_words"], len(labels))
    return Corpus(
        folder,
        labels,
        about["numbered_labels"],
        TextAssets.load(folder / "tables.json"),
        np.load(folder / "vectors.npy"),
        splits,
        about["photo_links"],
        checksums,
    )


def linked_photos(train: Sequence[Pair]) -> PhotoFolder:
    """Names the photo of a pair that has none, if a training pair with its premise has one."""
    photos = PhotoFolder(Path())
    for pair in train:
        photos.learn(pair)
    return photos


def class_indices(pairs: Sequence[Pair], labels: Sequence[str]) -> np.ndarray:
    index: dict[str | None, int] = {label: place for place, label in enumerate(labels)}
    return np.array([index.get(pair.label, NONE) for pair in pairs], np.int32)


def _load(folder: Path, tensors: list[str], classes: int, weights: Sequence[float] = ()) -> Split:
    gold, draws = np.load(folder / "gold.npy"), []
    if any(weight != 1 for weight in weights):
        sources = np.load(folder / "sources.npy")
        for source, weight in [*enumerate(weights), (NONE, 1)]:
            if len(rows := np.flatnonzero(sources == source)):
                draws.append(Draw(rows, max(round(weight * len(rows)), 1)))
    one_hot = gold[:, None] == np.arange(classes)
    return Split(RaggedInputs.load(folder, tensors), gold, one_hot, draws=draws)


def _write(folder: Path, plan: Plan, rules: Rules, earlier: EarlierRun | None) -> None:
    recipe, features = plan.recipe, features_of(plan.tensors)
    # Notices, such as an assumed label order, are stored and shown to each run that uses the cache.
    with stage("Reading the pairs"), console.recording() as notes:
        reading = read_recipe_pairs(recipe, rules)
        added = augmented(reading.train, reading.unlabelled, recipe.train.distillation, recipe.seed)
    train = reading.train + added
    assets, vectors, text_notes = learn_text(
        train + reading.captions, recipe.text, features, recipe.seed, plan.encoder, earlier
    )
    assets.save(folder / "tables.json")
    np.save(folder / "vectors.npy", vectors)
    photos = linked_photos(train)

    def save(name: str, pairs: list[Pair], vectorizer: Vectorizer) -> int:
        """Write a split, and return how many of its pairs were cut."""
        with stage(f"Tokenizing the {name} pairs"):
            inputs, was_cut = vectorizer(pairs, given_parses=name == "train")
        inputs.save(folder / name)
        np.save(folder / name / "gold.npy", class_indices(pairs, reading.labels))
        np.save(folder / name / "sources.npy", [pair.extra.get(SOURCE, NONE) for pair in pairs])
        with (folder / name / "pairs.jsonl").open("w", encoding="ascii") as file:
            for pair in pairs:
                print(json.dumps([pair.premise, pair.hypothesis, photos.name(pair)]), file=file)
        return int(was_cut.sum())

    vectorizer = Vectorizer(assets, features)
    if cut := save("train", train, vectorizer) + save("validation", reading.validation, vectorizer):
        notes.append(f"Pairs cut to {assets.limit}: {cut:,}.")
    if reading.captions:
        save("captions", reading.captions, Vectorizer(assets, ["words"]))
    about = {
        "labels": reading.labels,
        "numbered_labels": reading.numbered_labels,
        "notes": notes + text_notes,
        "photo_links": {premise: name for premise, name in photos.links.items() if name},
    }
    (folder / "about.json").write_text(json.dumps(about), encoding="utf-8")
