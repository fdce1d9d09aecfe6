"""Reads a classifier's training texts, and works out its classes."""

from collections.abc import Sequence
from dataclasses import dataclass

from keras_nli.console import notice
from keras_nli.data.cells import CellError
from keras_nli.data.gold import classes_in
from keras_nli.data.rows import Row
from keras_nli.data.source import Source
from keras_nli.data.texts import TextRows
from keras_nli.errors import UserError, did_you_mean
from keras_nli.limits import MAX_LABELS
from keras_nli.models import ClassifierOptions
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.readers import training_sources

_CLASSES_TOLD = 12


@dataclass(frozen=True)
class Example:
    """A text, with its classes unless the teacher is to give them, and its source's weight."""

    text: str
    gold: set[str] | None
    weight: float = 1.0


@dataclass(frozen=True)
class Texts:
    """All that a classifier learns from.

    Attributes:
        classes: The description of each class, or else its name.
    """

    classes: dict[str, str]
    multi_label: bool
    labelled: list[Example]
    unlabelled: list[Example]


def read_texts(recipe: Recipe) -> Texts:
    options, teacher = ClassifierOptions(**recipe.model.options), recipe.train.teacher
    files = [TextRows(source) for source in training_sources(recipe.data)]
    rows = [list(file) for file in files]
    may_be_several = options.multi_label is not False
    names = recipe.data.labels or _classes(files, rows, may_be_several)
    _check_classes(names, options, bool(teacher))

    examples = []
    for file, own_rows in zip(files, rows, strict=True):
        own = [
            Example(row["text"], file.gold(row, names, may_be_several), file.source.weight)
            for row in own_rows
            if row["text"]
        ]
        blank, without = len(own_rows) - len(own), sum(x.gold is None for x in own)
        notice(
            f"{file.source.path}: {len(own) - without:,} labelled texts"
            + (f", and {without:,} with no label" if without else "")
            + (", which are skipped" if without and not teacher else "")
            + (f"; skipped {blank:,} (blank text)." if blank else ".")
        )
        examples += own
    for path in recipe.train.distillation.unlabelled:
        more = TextRows(Source(path, key=None, defaults=Source(None, **recipe.data.reading)))
        examples += [Example(row["text"], None) for row in more if row["text"]]

    multi_label = options.multi_label or any(len(x.gold or ()) > 1 for x in examples)
    labelled = [x for x in examples if x.gold or (multi_label and x.gold is not None)]
    unlabelled = [x for x in examples if x.gold is None] if teacher else []
    if not labelled and not unlabelled:
        raise UserError(f"data.train holds no labelled texts. {_ASK_A_TEACHER}")
    listed = ", ".join(names[:_CLASSES_TOLD]) + (" and others" if names[_CLASSES_TOLD:] else "")
    notice(f"{len(names):,} classes, {'any number' if multi_label else 'one'} a text: {listed}.")
    classes = {name: options.descriptions.get(name, name) for name in names}
    return Texts(classes, multi_label, labelled, unlabelled)


_ASK_A_TEACHER = (
    "If a column holds the labels, name it with data.columns.label=NAME. To learn from texts "
    "alone, give data.labels=[A,B,...] and an NLI model as train.teacher."
)


def _classes(files: Sequence[TextRows], rows: Sequence[list[Row]], several: bool) -> list[str]:
    """The classes of all the files. One that they spell differently has its first spelling."""
    found: dict[str, str] = {}
    for file, own_rows in zip(files, rows, strict=True):
        try:
            for name in classes_in(own_rows, file.source, several):
                found.setdefault(name.casefold(), name)
        except CellError as error:
            raise UserError(f"{file.path}, {error}") from None
    return sorted(found.values(), key=str.casefold)


def _check_classes(names: Sequence[str], options: ClassifierOptions, has_teacher: bool) -> None:
    if not names:
        if has_teacher:
            raise UserError("Name the classes for train.teacher, with data.labels=[A,B,...].")
        raise UserError(f"data.train holds no labelled texts. {_ASK_A_TEACHER}")
    if len(names) == 1:
        raise UserError(f"data.train has only the label '{names[0]}'. It takes two to learn.")
    if len(names) > MAX_LABELS:
        raise UserError(
            f"data.train has over {MAX_LABELS:,} different labels. If another column holds the "
            "classes, name it with data.columns.label=NAME."
        )
    for name in options.descriptions:
        if name not in names:
            raise UserError(
                f"model.descriptions has '{name}', which is not a class.{did_you_mean(name, names)}"
            )
