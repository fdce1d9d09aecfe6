"""Readers for a recipe's files, and for further files that are read the same way."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from keras_nli.data.columns import SENTENCES, fold_name
from keras_nli.data.labels import THREE_CLASSES, TWO_CLASSES
from keras_nli.data.reader import PairReader
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Data


def training_reader(
    source: str | Path,
    data: Data,
    accepted: Sequence[str] | None = None,
    needs_premise: bool = True,
) -> PairReader:
    """A reader of a recipe's training or validation file, to which all of `data` applies."""
    return PairReader(
        source,
        columns={str(field): name for field, name in data.columns.items()},
        labels=data.labels,
        accepted=accepted,
        needs_premise=needs_premise,
    )


def reader_for(
    source: str | Path,
    data: Data,
    classes: Sequence[str] | None,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    *,
    needs_premise: bool = True,
) -> PairReader:
    """A reader of labelled pairs of those `classes` or, given `None`, of every row.

    The recipe's `data.columns` apply where the file has them; `columns` and `labels` win.
    """
    # A three-class model can be scored on a two-class set.
    merged = list(TWO_CLASSES[1:]) if set(classes or ()) == set(THREE_CLASSES) else []
    order = labels or (data.labels and [*data.labels, *merged])
    return PairReader(
        source,
        columns=columns or _columns_present(source, data, needs_premise),
        labels=order if classes else None,
        accepted=classes and [*classes, *merged],
        labelled=bool(classes),
        needs_premise=needs_premise,
    )


def _columns_present(source: str | Path, data: Data, needs_premise: bool) -> dict[str, str]:
    given = {str(field): name for field, name in data.columns.items()}
    sentences = {field: name for field, name in given.items() if field in SENTENCES}
    for columns in (sentences, None) if given else ():
        with suppress(UserError, StopIteration):  # The real pass reports what is wrong.
            reader = PairReader(
                source, columns=columns, labelled=False, needs_premise=needs_premise
            )
            _, row = next(reader.rows())
            header = set(map(fold_name, row))
            return {field: name for field, name in given.items() if fold_name(name) in header}
    return {}
