"""Zero-shot classification: the text is the premise, and each class makes a hypothesis."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli.classification.class_scores import ClassScores
from keras_nli.classification.classes import Classes, check_template, describe_classes, read_classes
from keras_nli.classification.defaults import CLASS_THRESHOLD, SHORTLIST_ENCODER, TEMPLATE
from keras_nli.classification.shortlist import Encodes, Shortlister, open_shortlister
from keras_nli.data.pair import Pair
from keras_nli.data.text_rows import (
    RowFile,
    TextColumns,
    TextRow,
    check_threshold,
    one_for_each,
    rows_in_memory,
    with_progress,
)
from keras_nli.errors import UserError
from keras_nli.inference.judge import Judge
from keras_nli.inference.predictor import Predictor

_TEXT_COLUMN = {"text": "text sentence content body message review comment query premise document"}
_OTHER_COLUMNS = {
    "label": "labeltext goldlabel label labels class classes category intent topic",
    "id": "id uid guid idx index",
}
_TEXTS_SHORTLISTED_AT_ONCE = 128

# A row, and the description of each of its classes.
_Task = tuple[TextRow, Mapping[str, str]]


@dataclass(frozen=True)
class Classification:
    """The classes of one text.

    Attributes:
        id: The file's identifier of the text, or else its position, from 1.
        label: The class with the highest score, or None if the text is blank.
        scores: The score of each class, highest first. A class that the model did not score,
            because the shortlist left it out or the text is blank, has None.
        labels: With `multi_label`, every class whose score reaches the threshold. Otherwise None.
        truncated: Whether the text was too long for the model, which read only its start.
    """

    id: str
    label: str | None
    scores: dict[str, float | None]
    labels: list[str] | None = None
    truncated: bool = False

    def as_dict(self) -> dict[str, Any]:
        """The JSON object that the command prints."""
        fields: dict[str, Any] = {"id": self.id, "label": self.label}
        if self.labels is not None:
            fields["labels"] = self.labels
        fields["scores"] = self.scores
        if self.truncated:
            fields["truncated"] = True
        return fields


def classify(
    run: str | Path | Predictor,
    texts: str | Iterable[str] | Path,
    classes: Classes | Iterable[Classes] | Path,
    *,
    template: str = TEMPLATE,
    multi_label: bool = False,
    threshold: float = CLASS_THRESHOLD,
    shortlist: int | None = None,
    shortlist_encoder: str | Path | Encodes = SHORTLIST_ENCODER,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Any:
    """Sort texts into classes that the model was never trained on.

    Args:
        run: A `Predictor`, or anything that `load` accepts.
        texts: One string, any iterable of strings, or the `Path` of a file. A string is never
            taken for a file's name. For a file, progress is shown, and so is a score if it has
            labels.
        classes: A list of names, a mapping from name to description, or the `Path` of a file of
            them. A list of such lists or mappings gives each text its own classes.
        template: The hypothesis, with `{}` where a class's description, or else its name, goes.
        multi_label: Score each class by itself. Otherwise a text's scores sum to 1.
        threshold: With `multi_label`, the least score of a class in `labels`.
        shortlist: Score only this many classes for each text: those that a sentence encoder finds
            closest to it.
        shortlist_encoder: That encoder: a BERT with mean pooling, as `hf://OWNER/NAME` or a folder,
            or any object whose `encode` method turns a list of strings into an array of vectors.
        columns: For a file, the column of `text`, `label` or `id`, if it has an unusual name.
        label_map: For a file, the class of each label that is not a class's name.
        encoding: For a text file, its encoding. By default it is detected.

    Returns:
        A `Classification` for one string. Otherwise an iterator of them, one for each text and in
        order, which reads its input as it goes.

    Example:
        >>> model = keras_nli.load("hf://MoritzLaurer/deberta-v3-base-zeroshot-v2.0")
        >>> keras_nli.classify(model, "Shares fell by 4%.", ["sport", "business"]).label
        'business'
    """
    check_template(template)
    check_threshold(threshold)
    check_shortlist(shortlist)
    if not isinstance(multi_label, bool):
        raise UserError(f"multi_label must be true or false, not {reprlib.repr(multi_label)}.")
    rows: Iterable[TextRow]
    if isinstance(texts, os.PathLike):
        rows = RowFile(texts, TextColumns(_TEXT_COLUMN, _OTHER_COLUMNS, columns), encoding)
    else:
        rows = rows_in_memory("text", [texts] if isinstance(texts, str) else texts)
    tasks = with_classes(rows, classes)
    shortlister = open_shortlister(shortlist_encoder) if shortlist else None
    classifier = _Classifier(Judge(run), template, multi_label, threshold)
    results = classifier.classify(_with_candidates(tasks, shortlister, shortlist or 0))
    if isinstance(rows, RowFile):
        scores = ClassScores(rows.source, label_map or {}, multi_label)
        return with_progress(_scored(results, scores), "Classifying", rows)
    if isinstance(texts, str):
        [(_, result)] = results
        return result
    return (result for _, result in results)


def check_shortlist(shortlist: Any) -> None:
    if shortlist is not None and (type(shortlist) is not int or shortlist < 1):
        raise UserError(
            f"The shortlist must be a number of classes, from 1, not {reprlib.repr(shortlist)}."
        )


def with_classes(rows: Iterable[TextRow], classes: Any) -> Iterator[_Task]:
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


def _with_own_classes(rows: Iterable[TextRow], classes: Iterable[Any]) -> Iterator[_Task]:
    for row, own in one_for_each(rows, classes, "lists of classes"):
        try:
            yield row, describe_classes(own)
        except UserError as error:
            raise UserError(f"Text {row.id}: {error}") from None


def _with_candidates(
    tasks: Iterator[_Task], shortlister: Shortlister | None, size: int
) -> Iterator[tuple[_Task, Mapping[str, str]]]:
    """Each task, with those of its classes that the model is to score."""
    while chunk := list(islice(tasks, _TEXTS_SHORTLISTED_AT_ONCE if shortlister else 1)):
        candidates = [classes if row.texts["text"].strip() else {} for row, classes in chunk]
        if shortlister:
            candidates = shortlister.pick([row.texts["text"] for row, _ in chunk], candidates, size)
        yield from zip(chunk, candidates, strict=True)


def _scored(
    results: Iterable[tuple[TextRow, Classification]], scores: ClassScores
) -> Iterator[Classification]:
    for row, result in results:
        scores.add(row, result)
        yield result
    scores.tell()


@dataclass(frozen=True)
class _Classifier:
    judge: Judge
    template: str
    multi_label: bool
    threshold: float

    def classify(
        self, tasks: Iterable[tuple[_Task, Mapping[str, str]]]
    ) -> Iterator[tuple[TextRow, Classification]]:
        questions = (
            ((row, classes, candidates), self._pairs(row, candidates))
            for (row, classes), candidates in tasks
        )
        for (row, classes, candidates), answers in self.judge.answers(questions):
            scored = zip(candidates, self._scores(answers.logits), strict=True)
            ranked = dict(sorted(scored, key=lambda item: -item[1]))
            chosen = [name for name, score in ranked.items() if score >= self.threshold]
            result = Classification(
                id=row.id,
                label=next(iter(ranked), None),
                scores={name: ranked.get(name) for name in chain(ranked, classes)},
                labels=chosen if self.multi_label else None,
                truncated=answers.truncated,
            )
            yield row, result

    def _pairs(self, row: TextRow, classes: Mapping[str, str]) -> list[Pair]:
        hypotheses = (self.template.replace("{}", text) for text in classes.values())
        return [Pair(row.texts["text"], hypothesis, id=row.id) for hypothesis in hypotheses]

    def _scores(self, logits: np.ndarray) -> list[float]:
        """The arithmetic of Transformers' zero-shot pipeline.

        The classes compete through a softmax over their entailment logits. A class by itself gets
        a softmax over its own two logits, for entailment and for the opposite.
        """
        entailment = logits[:, self.judge.entailment]
        if self.multi_label or len(logits) < 2:
            total = np.logaddexp(entailment, logits[:, self.judge.opposite])
        else:
            total = np.logaddexp.reduce(entailment)
        return np.exp(entailment - total).tolist()
