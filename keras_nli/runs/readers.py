"""Builds `PairReader`s that apply a recipe's `data` settings, to its own files and to others."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from keras_nli import console, storage
from keras_nli.data import corpora
from keras_nli.data.labels import THREE_CLASSES, TWO_CLASSES, fold_label, is_number
from keras_nli.data.reader import Defaults, PairReader
from keras_nli.errors import UserError
from keras_nli.recipe.loading import members_of
from keras_nli.recipe.schema import Data
from keras_nli.runs.folder import RunFolder


def training_reader(
    source: str | Path,
    data: Data,
    accepted: Sequence[str] | None = None,
    needs_premise: bool = True,
    numbered_labels: Mapping[str, str] | None = None,
) -> PairReader:
    """A reader of a recipe's training or validation file, to which all of `data` applies.

    For a validation file, `accepted` and `numbered_labels` are those of the training file.
    """
    return PairReader(
        source,
        columns={str(field): name for field, name in data.columns.items()},
        labels=data.labels,
        label_map=data.label_map,
        accepted=accepted,
        needs_premise=needs_premise,
        defaults=Defaults(label_map=numbered_labels or {}, encoding=data.encoding),
    )


def reader_for(
    source: str | Path,
    data: Data,
    classes: Sequence[str] | None,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    *,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
    needs_premise: bool = True,
    numbered_labels: Mapping[str, str] | None = None,
) -> PairReader:
    """A reader of labelled pairs of those `classes` or, given `None`, of every row.

    The recipe's `data` and the run's `numbered_labels` are defaults, used where they fit the file.
    `columns`, `labels`, `label_map` and `encoding` are the user's settings for this file, and take
    precedence.
    """
    # A three-class model can be scored on a two-class set.
    merged = list(TWO_CLASSES[1:]) if set(classes or ()) == set(THREE_CLASSES) else []
    order = labels or (data.labels and [*data.labels, *merged])
    trained_map = {
        value: name
        for value, name in {**(numbered_labels or {}), **data.label_map}.items()
        if classes and not (labels and is_number(fold_label(value)))
    }
    trained_columns = {str(field): name for field, name in data.columns.items()}
    return PairReader(
        source,
        columns=columns,
        labels=order if classes else None,
        label_map=label_map,
        encoding=encoding,
        accepted=classes and [*classes, *merged],
        labelled=bool(classes),
        needs_premise=needs_premise,
        defaults=Defaults(trained_columns, trained_map, data.encoding),
    )


def numbers_to_keep(reader: PairReader, data: Data) -> dict[str, str]:
    """The class of each integer label in the training file, or nothing if `data.labels` is set."""
    return {} if data.labels else dict(sorted(reader.numbers.items()))


def numbered_labels_of(run: RunFolder) -> dict[str, str]:
    """The class of each integer label in the file that a run was trained on.

    Format 1 did not record this, so it is read again from that file, if that is still the same.
    """
    member = run.members()[0]
    manifest = member.manifest()
    if manifest.numbered_labels is not None:
        return manifest.numbered_labels
    data, checksum = members_of(member.recipe())[0].data, manifest.data.get("data.train")
    if checksum and not corpora.is_named(data.train) and Path(data.train).expanduser().is_file():
        with console.recording(), suppress(UserError):
            reader = training_reader(data.train, data, needs_premise=data.premise)
            for _ in reader:
                if not reader.numbers:
                    break
            if reader.numbers and storage.checksum(reader.path) == checksum:
                return numbers_to_keep(reader, data)
    return {}
