"""Detects likely mistakes in a file's labels: misspelt classes, and columns that disagree."""

import difflib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from keras_nli.data.labels import (
    INITIALS,
    NO_GOLD,
    THREE_CLASSES,
    TWO_CLASSES,
    fold_name,
    is_class_word,
    is_number,
    meaning,
)


def comparable_columns(names: Sequence[str], head: Sequence[Mapping[str, Any]]) -> list[str]:
    """The label columns whose values are of the same kind as the first column's, preferred first.

    `gold` is preferred to `label`, which may hold a model's predictions. A `gold` column that holds
    something else, such as a true or false flag, is left out.
    """
    values = {name: {meaning(row.get(name)) for row in head} - NO_GOLD for name in names}

    def is_like_first(name: str) -> bool:
        both_usual = all(any(map(is_class_word, values[each])) for each in (name, names[0]))
        return name == names[0] or both_usual or bool(values[name] & values[names[0]])

    alike = [name for name in names if is_like_first(name)]
    return sorted(alike, key=lambda name: not fold_name(name).startswith("gold"))


def other_labellings(
    chosen: str, others: Sequence[str], compared: Sequence[str], head: Sequence[Mapping[str, Any]]
) -> list[str]:
    """Those of the other label columns that do not just give the chosen one's classes new names."""

    def differs(name: str) -> bool:
        both = {(meaning(row.get(chosen)), meaning(row.get(name))) for row in head}
        return len(both) > min(len({x for x, _ in both}), len({y for _, y in both}))

    return [name for name in others if name not in (chosen, *compared) and differs(name)]


def disagree(first: Any, second: Any) -> bool:
    return first != second and len({meaning(first), meaning(second)} - NO_GOLD) == 2


def stray_classes(counts: Counter[str]) -> list[str]:
    """The unexpected classes: extra ones beside a usual set, and misspellings of a usual class."""
    families = [THREE_CLASSES, TWO_CLASSES, tuple(INITIALS), ("0", "1", "2")]
    family = max(families, key=lambda names: sum(counts[name] for name in names))
    has_family = "entailment" in counts or sum(name in counts for name in family) > 1
    return [
        name
        for name in counts
        if name not in family
        and not (is_number(name) and "0" in family)
        and (has_family or intended_class(name))
    ]


def intended_class(name: str) -> str | None:
    """The usual class of which `name` seems to be a misspelling, or None."""
    near = difflib.get_close_matches(name[:60], {*THREE_CLASSES, *TWO_CLASSES}, 1, 0.8)
    return near[0] if near and near != [name] else None
