"""`classify`, which reads texts and their classes, and yields the results."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from keras_nli.classification.classes import Classes, Text, describe_classes
from keras_nli.classification.classes_file import read_classes
from keras_nli.classification.defaults import CLASS_THRESHOLD, SHORTLIST_ENCODER, TEMPLATE
from keras_nli.classification.options import Options
from keras_nli.classification.result import Classification
from keras_nli.classification.shortlist import Encoder
from keras_nli.classification.sorters import (
    NO_CLASSES,
    Sorter,
    own_classes,
    rows_of,
    settings_of,
    sorter_of,
)
from keras_nli.classification.summary import Summary
from keras_nli.console import progress
from keras_nli.data.rows import Row, one_for_each
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.inference.loading import engine_of
from keras_nli.inference.predictor import Predictor

_Model = str | Path | Predictor
_AnyClasses = Classes | Iterable[Classes] | Path | None
# A row, and the description of each of its classes.
_Task = tuple[Row, Mapping[str, str]]


class Classifications(Iterator[Classification]):
    """The results of many texts, which are computed as they are read."""

    def __init__(self, results: Iterator[Classification], summary: Summary) -> None:
        self._results, self._summary = results, summary

    def __next__(self) -> Classification:
        return next(self._results)

    @property
    def metrics(self) -> dict[str, Any]:
        """The score of the results so far against their labels, in fractions from 0 to 1.

        `count` is the number of texts scored, and `unknown_labels` of those whose label is no
        class. Given any label, there are also `accuracy`, `micro_f1`, `macro_f1`, `recall` by
        class, `majority`, the score of always answering `commonest`, and with a shortlist
        `left_out`, the share of the right classes that it left out.
        """
        return self._summary.metrics()


class _Keywords(TypedDict, total=False):
    template: str
    multi_label: bool
    threshold: float
    shortlist: int | None
    shortlist_encoder: Encoder
    other: str | None
    columns: Mapping[str, str] | None
    label_map: Mapping[Any, str] | None
    encoding: str | None


@overload
def classify(
    run: _Model, texts: str, classes: _AnyClasses = None, **keywords: Unpack[_Keywords]
) -> Classification: ...
@overload
def classify(
    run: _Model,
    texts: Iterable[Any] | Path,
    classes: _AnyClasses = None,
    **keywords: Unpack[_Keywords],
) -> Classifications: ...
def classify(
    run: _Model,
    texts: str | Iterable[Any] | Path,
    classes: _AnyClasses = None,
    *,
    template: str = TEMPLATE,
    multi_label: bool = False,
    threshold: float = CLASS_THRESHOLD,
    shortlist: int | None = None,
    shortlist_encoder: Encoder = SHORTLIST_ENCODER,
    other: str | None = None,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Classification | Classifications:
    """Sort texts into classes: any that you name for an NLI model, or a classifier's own.

    Args:
        run: A `Predictor`, or anything that `load` accepts.
        texts: One string, any iterable of strings, a table such as a DataFrame, or the `Path` of
            a file. A string is never taken for a file's name. A table or file is scored if it has
            labels.
        classes: A list of names, a mapping from name to description, or the `Path` of a file of
            them. A list of such lists or mappings gives each text its own classes. A classifier
            that `fit` has trained needs none.
        template: The hypothesis, with `{}` where a class's description, or else its name, goes.
        multi_label: Score each class by itself. Otherwise a text's scores sum to 1.
        threshold: With `multi_label`, the least score of a class in `labels`. Otherwise, with
            `other`, the least `fit` of a text that gets a class.
        shortlist: Score only this many classes for each text: those that a sentence encoder finds
            closest to it.
        shortlist_encoder: That encoder, as `hf://OWNER/NAME` or a folder, or any object whose
            `encode` method turns a list of strings into an array of vectors.
        other: The label of a text that fits no class. An NLI model asks that encoder too.
        columns: For a table or file, the column of `text`, `label` or `id`, if it is unusual.
        label_map: The class of each label that is not a class's name.
        encoding: For a text file, its encoding. By default it is detected.

    Returns:
        A `Classification` for one string. Otherwise `Classifications`, an iterator with one for
        each text and in order, which reads its input as it goes.

    Example:
        >>> model = keras_nli.load("hf://MoritzLaurer/deberta-v3-base-zeroshot-v2.0")
        >>> keras_nli.classify(model, "Shares fell by 4%.", ["sport", "business"]).label
        'business'
    """
    options = Options(template, multi_label, threshold, shortlist, shortlist_encoder, other)
    given = [texts] if isinstance(texts, str) else texts
    source = Source(given, columns, label_map=label_map, encoding=encoding, name="texts")
    reader = rows_of(source, settings := settings_of(run))
    count = None if source.in_memory else reader.count()
    if classes is None and not settings.single_texts:
        raise UserError(NO_CLASSES)
    tasks = None if classes is None else _with_classes(reader, classes)
    sorter = sorter_of(engine_of(run), options)
    tasks = tasks or _with_classes(reader, own_classes(sorter.engine))
    summary = Summary(reader, sorter)
    results = _results(sorter, tasks, summary, count)
    if isinstance(texts, str):
        [result] = results
        return result
    return Classifications(results, summary)


def _results(
    sorter: Sorter, tasks: Iterator[_Task], summary: Summary, count: int | None
) -> Iterator[Classification]:
    """Classify the rows, with a progress bar if they have been counted."""
    asked, answered = tee(tasks)
    results = sorter.classify(Text(row.id, row["text"], classes) for row, classes in asked)
    with progress("Classifying", count, hidden=not count) as advance:
        for result, (row, classes) in zip(results, answered, strict=True):
            summary.add(row, classes, result)
            advance()
            yield result
    summary.tell()


def _with_classes(rows: Iterable[Row], classes: Any) -> Iterator[_Task]:
    """Each row with its classes, which are shared unless there is a list for each row."""
    if isinstance(classes, os.PathLike):
        classes = read_classes(Path(classes))
    elif isinstance(classes, Iterable) and not isinstance(classes, str | bytes | Mapping):
        remaining = iter(classes)
        first = list(islice(remaining, 1))
        classes = chain(first, remaining)
        if first and isinstance(first[0], Iterable) and not isinstance(first[0], str):
            return _with_own_classes(rows, classes)
    shared = describe_classes(classes)
    return ((row, shared) for row in rows)


def _with_own_classes(rows: Iterable[Row], classes: Iterable[Any]) -> Iterator[_Task]:
    for row, own in one_for_each(rows, classes, "lists of classes"):
        try:
            yield row, describe_classes(own)
        except UserError as error:
            raise UserError(f"Text {row.id}: {error}") from None
