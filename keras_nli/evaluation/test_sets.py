"""Reads test sets, and maps a model's probabilities to each set's classes."""

from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from keras_nli.console import notice
from keras_nli.data.labels import TWO_CLASSES, meaning
from keras_nli.data.pair import Pair
from keras_nli.data.photos import UnusablePhoto, as_photo, shuffled
from keras_nli.data.reader import Pairs, is_in_memory
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.inference.engine import Engine
from keras_nli.inference.photo_search import open_folder
from keras_nli.recipe.schema import File
from keras_nli.runs.readers import reader_for, test_sources

# A file, a named corpus, or pairs in memory.
Labelled = str | Path | Pairs | Source | File
Sources = Labelled | Sequence[str | Path] | Mapping[str, Labelled] | None
PhotoMode = Literal["true", "shuffled", "blank"]

_SETTINGS = ("columns", "labels", "label_map", "encoding")


@dataclass(frozen=True)
class TestSet:
    """Labelled pairs, and the classes in which they are scored.

    Attributes:
        name: The set's name in the results.
        source: The file or named corpus, or None for pairs in memory.
        skipped: How many rows were left out.
        assumed_numbers: The class of each integer label, unless the user gave it for this set.
        missing_photos: The positions of the pairs that name a photo which is not there.
    """

    name: str
    source: str | Path | None
    pairs: list[Pair]
    labels: list[str]
    skipped: int
    assumed_numbers: Mapping[str, str] = field(default_factory=dict)
    missing_photos: frozenset[int] = frozenset()

    @cached_property
    def gold(self) -> np.ndarray:
        return np.array([self.labels.index(str(pair.label)) for pair in self.pairs])

    def with_photos(self, engine: Engine, images: str | Path | None = None) -> "TestSet":
        """This set, ready to be scored by that engine: each pair holds its photo, or None."""
        pairs = engine.find_photos(self.pairs, images, by_premise=True)
        missing = frozenset(
            row
            for row, (named, found) in enumerate(zip(self.pairs, pairs, strict=True))
            if engine.uses_photos and named.image and not found.image
        )
        return replace(
            self, pairs=list(map(self._with_encoded_photo, pairs)), missing_photos=missing
        )

    def answerable_by(self, engine: Engine, images: str | Path | None) -> "TestSet":
        """This set without the pairs that have no photo, if the photo is that model's premise."""
        if engine.uses_premise or not engine.uses_photos:
            return self
        found = engine.find_photos(self.pairs, images, by_premise=True)
        kept = [pair for pair, located in zip(self.pairs, found, strict=True) if located.image]
        reason = f"no photo, which is the premise of {engine.name}"
        if not kept:
            raise UserError(
                f"Every pair of {self.name} has {reason}. Name the folder with --images."
            )
        if left_out := len(self.pairs) - len(kept):
            notice(f"{self.name}: left out {left_out:,} of {len(self.pairs):,} pairs for {reason}.")
        return replace(self, pairs=kept, skipped=self.skipped + left_out)

    def pairs_for(self, engine: Engine, photos: PhotoMode) -> list[Pair]:
        """The pairs with their own photos, with one another's, or with none."""
        provenance = engine.provenance
        if photos == "blank":
            return [replace(pair, image=None) for pair in self.pairs]
        # A run trained on shuffled photos, as a control, is also tested on shuffled photos.
        if photos == "shuffled" or provenance.images.shuffle:
            others = zip(self.pairs, shuffled(self.pairs, provenance.seed), strict=True)
            return [replace(pair, image=other.image) for pair, other in others]
        return self.pairs

    def probabilities(self, engine: Engine, photos: PhotoMode = "true") -> np.ndarray:
        """The engine's probabilities, for this set's classes."""
        probabilities = engine.probabilities(self.pairs_for(engine, photos))
        return self.in_classes(probabilities, engine.labels)

    def in_classes(self, probabilities: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        """Reorder or merge the probabilities of a model's `labels` into this set's classes."""
        if set(labels) == set(self.labels):
            return probabilities[:, [labels.index(label) for label in self.labels]]
        theirs, ours = list(map(meaning, labels)), list(map(meaning, self.labels))
        if "entailment" not in theirs or set(ours) != set(TWO_CLASSES):
            raise UserError(f"A run with the labels {labels} cannot be scored on {self.labels}.")
        entailment = probabilities[:, theirs.index("entailment")]
        return np.stack([entailment if x == "entailment" else 1 - entailment for x in ours], axis=1)

    def _with_encoded_photo(self, pair: Pair) -> Pair:
        """A set is scored several times, so a Pillow image is encoded once beforehand."""
        if not isinstance(pair.image, Image.Image):
            return pair
        try:
            return replace(pair, image=as_photo(pair.image))
        except UnusablePhoto as error:
            raise UserError(f"{self.name}, pair {pair.id}: {error}") from None


def read_test_sets(
    engine: Engine,
    sources: Sources = None,
    images: str | Path | None = None,
    reading: Source | None = None,
) -> Iterator[TestSet]:
    """Read each set as the model's training file was read, but for the settings in `reading`."""
    provenance = engine.provenance
    settings, numbers = provenance.settings, provenance.numbered_labels()
    for name, source in sources_by_name(engine, sources, reading).items():
        reader = reader_for(
            source, settings, engine.labels, inputs=engine.inputs, numbered_labels=numbers
        )
        pairs = list(reader)
        reader.tell_skipped()
        file = None if source.in_memory else source.path
        classes = _classes({str(pair.label) for pair in pairs}, engine.labels, reader.path)
        rows = len(pairs) + reader.skipped.total()
        if provenance.images.required:
            folder = open_folder(images or provenance.images.folder, links=None)
            pairs = folder.keep_with_photo(pairs, file or name)
        assumed = {} if source.labels or source.label_map else reader.numbers
        test = TestSet(name, file, pairs, classes, rows - len(pairs), assumed)
        yield test.answerable_by(engine, images)


def sources_by_name(engine: Engine, sources: Any, reading: Source | None) -> dict[str, Source]:
    """The sets that `evaluate`'s argument `files` stands for, each with the user's settings."""
    given = {key: value for key in _SETTINGS if (value := getattr(reading, key, None))}
    if reading:
        given["key"] = reading.key
    named = {}
    for name, each in _by_name(engine, sources, given.get("columns", {})).items():
        if isinstance(each, File):
            each = Source(**each.model_dump())
        source = each if isinstance(each, Source) else Source(each)
        named[name] = replace(source, name=name, **given)
    return named


def _classes(found: set[str], known: list[str], path: Path) -> list[str]:
    if not found:
        raise UserError(f"{path} holds no labelled pairs.")
    if found <= set(known):
        return known
    if not found <= set(TWO_CLASSES):
        raise UserError(f"{path} mixes not_entailment with neutral or contradiction.")
    notice(f"{path} has two classes, so neutral and contradiction count as not_entailment.")
    return list(TWO_CLASSES)


def _by_name(engine: Engine, sources: Any, columns: Mapping[str, str]) -> Mapping[str, Any]:
    if isinstance(sources, Source | File):
        return {str(sources.path): sources}
    if isinstance(sources, str | Path):
        sources = [sources]
    elif isinstance(sources, Iterator | Set | ValuesView):
        sources = list(sources)  # Only its items show whether it holds files or pairs.
    holds_named_columns = isinstance(sources, Mapping) and sources.keys() & columns.values()
    holds_texts = engine.reads_texts and isinstance(sources, Mapping) and "text" in sources
    if is_in_memory(sources) or holds_texts or holds_named_columns:
        return {"pairs": sources}
    if isinstance(sources, Mapping) and sources:
        return sources
    if sources:
        return {str(file): file for file in sources}

    data = engine.provenance.data
    if data and data.test:
        return test_sources(data)
    if not data or not data.validation:
        raise UserError(f"{engine.name} names no test set. Give a file to evaluate it on.")
    notice("The recipe names no test set. This is its validation set, which chose the model.")
    return {"validation": data.validation}
