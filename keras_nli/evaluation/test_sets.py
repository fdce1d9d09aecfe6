"""Reads test sets, and maps a model's probabilities to each set's classes."""

from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from keras_nli.console import notice
from keras_nli.data.in_memory import InMemory, Pairs, is_in_memory
from keras_nli.data.labels import TWO_CLASSES, check_label_list
from keras_nli.data.pair import Pair
from keras_nli.data.photos import UnusablePhoto, as_photo, shuffled
from keras_nli.errors import UserError, check_mappings
from keras_nli.inference.photo_search import open_folder
from keras_nli.inference.predictor import Predictor
from keras_nli.runs.readers import reader_for

# A file, a named corpus, or pairs in memory.
Source = str | Path | Pairs
Sources = Source | Sequence[str | Path] | Mapping[str, Source] | None
PhotoMode = Literal["true", "shuffled", "blank"]


@dataclass(frozen=True)
class TestSet:
    """Labelled pairs, and the classes in which they are scored.

    Attributes:
        name: The set's name in the results.
        source: The file or named corpus, or None for pairs in memory.
        skipped: How many rows were left out.
        assumed_numbers: The class of each integer label, unless the user gave it for this set.
    """

    name: str
    source: str | Path | None
    pairs: list[Pair]
    labels: list[str]
    skipped: int
    assumed_numbers: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def gold(self) -> np.ndarray:
        return np.array([self.labels.index(str(pair.label)) for pair in self.pairs])

    def with_photos(self, predictor: Predictor, images: str | Path | None = None) -> "TestSet":
        """This set, ready to be scored by that predictor: each pair holds its photo, or None."""
        pairs = predictor.find_photos(self.pairs, images, by_premise=True)
        return replace(self, pairs=list(map(self._with_encoded_photo, pairs)))

    def pairs_for(self, predictor: Predictor, photos: PhotoMode) -> list[Pair]:
        """The pairs with their own photos, with one another's, or with none."""
        provenance = predictor.provenance
        if photos == "blank":
            return [replace(pair, image=None) for pair in self.pairs]
        # A run trained on shuffled photos, as a control, is also tested on shuffled photos.
        if photos == "shuffled" or provenance.images.shuffle:
            others = zip(self.pairs, shuffled(self.pairs, provenance.seed), strict=True)
            return [replace(pair, image=other.image) for pair, other in others]
        return self.pairs

    def probabilities(self, predictor: Predictor, photos: PhotoMode = "true") -> np.ndarray:
        """The predictor's probabilities, for this set's classes."""
        probabilities = predictor.probabilities(self.pairs_for(predictor, photos))
        return self.in_classes(probabilities, predictor.labels)

    def in_classes(self, probabilities: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        """Reorder or merge the probabilities of a model's `labels` into this set's classes."""
        if set(labels) == set(self.labels):
            return probabilities[:, [labels.index(label) for label in self.labels]]
        if "entailment" not in labels or self.labels != list(TWO_CLASSES):
            raise UserError(f"A run with the labels {labels} cannot be scored on {self.labels}.")
        entailment = probabilities[:, labels.index("entailment")]
        return np.stack([entailment, 1 - entailment], axis=1)

    def _with_encoded_photo(self, pair: Pair) -> Pair:
        """A set is scored several times, so a Pillow image is encoded once beforehand."""
        if not isinstance(pair.image, Image.Image):
            return pair
        try:
            return replace(pair, image=as_photo(pair.image))
        except UnusablePhoto as error:
            raise UserError(f"{self.name}, pair {pair.id}: {error}") from None


def read_test_sets(
    predictor: Predictor,
    sources: Sources = None,
    images: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Iterator[TestSet]:
    """Read each set as the model's training file was read. The arguments are `evaluate`'s."""
    check_mappings(columns=columns, label_map=label_map)
    check_label_list(labels)
    labels = None if labels is None else list(labels)
    provenance = predictor.provenance
    numbered_labels = provenance.numbered_labels()
    for name, source in _by_name(predictor, sources, columns or {}).items():
        file = source if isinstance(source, str | Path) else None
        reader = reader_for(
            InMemory(source, name) if file is None else file,  # type: ignore[arg-type]
            provenance.data,
            predictor.labels,
            columns,
            labels,
            label_map=label_map,
            encoding=encoding,
            needs_premise=predictor.uses_premise,
            numbered_labels=numbered_labels,
        )
        pairs = list(reader)
        reader.tell_skipped()
        classes = _classes({str(pair.label) for pair in pairs}, predictor.labels, reader.path)
        if provenance.images.required:
            folder = open_folder(images or provenance.images.folder, links=None)
            pairs = folder.keep_with_photo(pairs, file or name)
        assumed = {} if labels or label_map else reader.numbers
        yield TestSet(name, file, pairs, classes, reader.skipped.total(), assumed)


def _classes(found: set[str], known: list[str], path: Path) -> list[str]:
    if not found:
        raise UserError(f"{path} holds no labelled pairs.")
    if found <= set(known):
        return known
    if not found <= set(TWO_CLASSES):
        raise UserError(f"{path} mixes not_entailment with neutral or contradiction.")
    notice(f"{path} has two classes, so neutral and contradiction count as not_entailment.")
    return list(TWO_CLASSES)


def _by_name(predictor: Predictor, sources: Any, columns: Mapping[str, str]) -> Mapping[str, Any]:
    if isinstance(sources, str | Path):
        sources = [sources]
    elif isinstance(sources, Iterator | Set | ValuesView):
        sources = list(sources)  # Only its items show whether it holds files or pairs.
    holds_named_columns = isinstance(sources, Mapping) and sources.keys() & columns.values()
    if is_in_memory(sources) or holds_named_columns:
        return {"pairs": sources}
    if isinstance(sources, Mapping) and sources:
        return sources
    if sources:
        return {str(file): file for file in sources}

    data = predictor.provenance.data
    if data.test:
        return data.test
    if not data.validation:
        raise UserError(f"{predictor.name} names no test set. Give a file to evaluate it on.")
    notice("The recipe names no test set. This is its validation set, which chose the model.")
    return {"validation": data.validation}
