"""Reads test sets, and maps a run's probabilities to each set's classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.labels import TWO_CLASSES
from keras_nli.data.pair import Pair
from keras_nli.data.photos import PhotoFolder, shuffled
from keras_nli.errors import UserError
from keras_nli.inference.predictor import Predictor
from keras_nli.runs.readers import numbered_labels_of, reader_for

Files = str | Path | Sequence[str | Path] | Mapping[str, str | Path] | None
Photos = Literal["true", "shuffled", "blank"]


@dataclass(frozen=True)
class TestSet:
    """Labelled pairs, each with its photo, and the classes in which they are scored.

    `assumed_numbers` holds the class of each integer label, unless the user gave it for this file.
    """

    name: str
    source: str | Path
    pairs: list[Pair]
    photos: list[Path | None]
    labels: list[str]
    skipped: int
    assumed_numbers: Mapping[str, str] = field(default_factory=dict)

    @property
    def gold(self) -> np.ndarray:
        return np.array([self.labels.index(str(pair.label)) for pair in self.pairs])

    def raw_scores(
        self, predictor: Predictor, photos: Photos = "true", given_parses: bool = False
    ) -> np.ndarray:
        """The predictor's probabilities, for its own classes."""
        # A run trained on shuffled photos, as a control, is also tested on shuffled photos.
        if photos == "shuffled" or (photos == "true" and predictor.recipe.images.shuffle):
            shown = shuffled(self.photos, predictor.recipe.seed)
        else:
            shown = [None] * len(self.pairs) if photos == "blank" else self.photos
        return predictor.probabilities(self.pairs, shown, given_parses)

    def score(self, predictor: Predictor, photos: Photos = "true") -> np.ndarray:
        """The predictor's probabilities, for this set's classes."""
        return self.in_classes(self.raw_scores(predictor, photos), predictor.labels)

    def in_classes(self, probabilities: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        if set(labels) == set(self.labels):
            return probabilities[:, [labels.index(label) for label in self.labels]]
        if "entailment" not in labels or self.labels != list(TWO_CLASSES):
            raise UserError(f"A run with the labels {labels} cannot be scored on {self.labels}.")
        entailment = probabilities[:, labels.index("entailment")]
        return np.stack([entailment, 1 - entailment], axis=1)


def read_test_sets(
    predictor: Predictor,
    files: Files = None,
    images: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Iterator[TestSet]:
    recipe, numbered_labels = predictor.recipe, numbered_labels_of(predictor.run)
    for name, source in _named(predictor, files).items():
        reader = reader_for(
            source,
            recipe.data,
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
        if recipe.images.required:
            pairs = _photo_folder(images or recipe.images.folder).keep_with_photo(pairs, source)
        photos = predictor.find_photos(pairs, images, by_premise=True)
        assumed = {} if labels or label_map else reader.numbers
        yield TestSet(name, source, pairs, photos, classes, reader.skipped.total(), assumed)


def _photo_folder(source: str | Path | None) -> PhotoFolder:
    if problem := corpora.obstacle(source or "."):
        raise UserError(f"{problem} Name the folder of photos with --images.")
    return PhotoFolder(corpora.resolve(source or "."))


def _classes(found: set[str], known: list[str], path: Path) -> list[str]:
    if not found:
        raise UserError(f"{path} holds no labelled pairs.")
    if found <= set(known):
        return known
    if not found <= set(TWO_CLASSES):
        raise UserError(f"{path} mixes not_entailment with neutral or contradiction.")
    notice(f"{path} has two classes, so neutral and contradiction count as not_entailment.")
    return list(TWO_CLASSES)


def _named(predictor: Predictor, files: Files) -> Mapping[str, str | Path]:
    if isinstance(files, str | Path):
        files = [files]
    if files:
        return files if isinstance(files, Mapping) else {str(file): file for file in files}
    data = predictor.recipe.data
    if data.test:
        return data.test
    if not data.validation:
        raise UserError(f"{predictor.run.path} names no test set. Give a file to evaluate it on.")
    notice("The recipe names no test set. This is its validation set, which chose the model.")
    return {"validation": data.validation}
