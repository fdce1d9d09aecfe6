"""Scores `classify` against a file's labels, beside always answering the commonest class."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from keras_nli.data.formats.source import Origin
from keras_nli.data.labels import NO_GOLD, fold_label
from keras_nli.data.text_rows import TextRow

if TYPE_CHECKING:
    from keras_nli.classification.classifying import Classification


class ClassScores:
    """Counts right answers as they come, and reports on them at the end.

    Args:
        origin: The file.
        label_map: The class of each label that is not a class's name, or "-" for no label.
        multi_label: Whether a row may have several classes.
    """

    def __init__(self, origin: Origin, label_map: Mapping[Any, str], multi_label: bool) -> None:
        self._origin, self._multi_label = origin, multi_label
        self._label_map = {fold_label(value): name for value, name in label_map.items()}
        self._gold: Counter[str] = Counter()
        self._rows = self._answers = self._right = self._left_out = 0
        self._blank = self._unknown = 0
        self._first_unknown = ""

    def add(self, row: TextRow, result: "Classification") -> None:
        self._blank += result.label is None
        gold = self._gold_classes(row, result.scores)
        if gold is None:
            return
        answers = [result.label] if result.labels is None else result.labels
        self._rows += 1
        self._gold.update(gold)
        self._answers += len(answers)
        self._right += len(gold.intersection(answers))
        if result.label is not None:
            self._left_out += sum(result.scores[name] is None for name in gold)

    def tell(self) -> None:
        tell = self._origin.tell
        if self._blank:
            tell(f"blank texts, which get no class: {self._blank:,}.")
        if self._unknown:
            tell(
                f"rows left out of the score, because their label is not one of the classes: "
                f"{self._unknown:,}. The first is {self._first_unknown}. Give a label its class "
                "with --label-map VALUE=CLASS."
            )
        if not self._gold:
            return
        [(commonest, count)], labels = self._gold.most_common(1), self._gold.total()
        # With one class and one answer for each row, micro-averaged F1 is accuracy.
        score = 2 * self._right / (self._answers + labels)
        baseline = 2 * count / (self._rows + labels)
        tell(
            f"{'micro-F1' if self._multi_label else 'accuracy'} {score:.1%} on {self._rows:,} "
            f"labelled texts. Always answering '{commonest}' scores {baseline:.1%}."
        )
        if self._left_out:
            tell(f"the shortlist left out {self._left_out / labels:.1%} of the right classes.")

    def _gold_classes(self, row: TextRow, classes: Collection[str]) -> set[str] | None:
        """The row's classes, or None if it has no label that can be used."""
        if row.label is None:
            return None
        if self._multi_label and row.label in ([], "[]"):
            return set()
        if name := self._class_of(row.label, classes):
            return {name}
        if self._mapped(row.label) in NO_GOLD:
            return None
        if self._multi_label:
            names = [self._class_of(label, classes) for label in _listed(row.label)]
            if all(names):
                return set(filter(None, names))
        self._unknown += 1
        self._first_unknown = self._first_unknown or f"'{str(row.label)[:60]}', in {row.place}"
        return None

    def _class_of(self, label: Any, classes: Collection[str]) -> str | None:
        """The class that a label names, regardless of case and of underscores for spaces."""
        if fold_label(label) not in self._label_map and str(label) in classes:
            return str(label)
        wanted = self._mapped(label).replace("_", " ")
        matches = (name for name in classes if fold_label(name).replace("_", " ") == wanted)
        return next(matches, None)

    def _mapped(self, label: Any) -> str:
        folded = fold_label(label)
        return fold_label(self._label_map.get(folded, folded))


def _listed(cell: Any) -> list[Any]:
    """The labels of a list, or of a cell such as `a, b`, `a|b` or `['a', 'b']`."""
    if isinstance(cell, list):
        return cell
    return [part.strip(" []'\"") for part in re.split("[,;|]", str(cell))]
