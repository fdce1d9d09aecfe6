"""Defines the usual NLI classes, and normalises the ways in which files write them."""

import re
import reprlib
import unicodedata
from collections.abc import Collection
from typing import Any

from keras_nli.errors import UserError

THREE_CLASSES = ("entailment", "neutral", "contradiction")
TWO_CLASSES = ("entailment", "not_entailment")
INITIALS = dict(zip("enc", THREE_CLASSES, strict=True))

# What a spreadsheet shows for a formula that failed.
FORMULA_ERRORS = frozenset(
    {"#N/A", "#NAME?", "#DIV/0!", "#GETTING_DATA"}
    | {f"#{name}!" for name in ("REF", "VALUE", "NUM", "NULL", "SPILL", "CALC", "ERROR")}
    | {f"#{name}!" for name in ("FIELD", "BLOCKED", "CONNECT", "BUSY", "UNKNOWN")}
)
# How R, pandas, Python and databases write a missing value. Any of them could also be a class.
MISSING_WORDS = frozenset({"na", "n/a", "<na>", "nan", "none", "null", "\\n"})
NO_GOLD = frozenset({"", "-", "–", "—", "-1", *MISSING_WORDS, *map(str.lower, FORMULA_ERRORS)})

_SYNONYMS = {
    "entails": "entailment",
    "contradictory": "contradiction",
    "contradicts": "contradiction",
    **{
        f"{negation}{joint}entailment": "not_entailment"
        for negation in ("not", "non", "no")
        for joint in ("_", "-", " ", "")
    },
}
_INTEGER = re.compile(r"([-+]?[0-9]{1,9})(?:[.,]0+)?(?:e[-+]?0+)?")
_LIST_OF_ONE = re.compile(r"""\[ ?(?:'([^']*)'|"([^"]*)"|([-+]?[0-9]*)) ?\]""")


def fold_label(value: Any) -> str:
    """A label without case or stray spaces.

    pandas writes 1 as 1.0, NumPy as 1.0e+00, and annotation tools write a label as a list of one.
    """
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    if value is None or value != value:
        return ""
    text = " ".join(str(value).split()).lower()
    if listed := _LIST_OF_ONE.fullmatch(text):
        text = "".join(listed.groups("")).strip()
    # A usual class typed with a full stop or in full-width letters is not another class.
    plain = unicodedata.normalize("NFKC", text).rstrip(".。")
    if plain in _SYNONYMS or plain in THREE_CLASSES:
        return plain
    integer = _INTEGER.fullmatch(plain.replace("−", "-"))
    return str(int(integer[1])) if integer else text


def meaning(label: Any) -> str:
    """The normalised label, with a synonym such as `entails` replaced by the usual class name."""
    folded = fold_label(label)
    return _SYNONYMS.get(folded, folded)


def is_number(folded: str) -> bool:
    return bool(_INTEGER.fullmatch(folded))


def is_class_word(label: Any) -> bool:
    """Whether this is one of the usual classes, written out."""
    return meaning(label) in (*THREE_CLASSES, *TWO_CLASSES)


def looks_like_label(cell: str) -> bool:
    """Whether a cell holds a usual class, as a name, an initial or a number, or a missing label."""
    text = fold_label(cell)
    return is_class_word(text) or text in NO_GOLD or text in INITIALS or text in ("0", "1", "2")


def check_label_list(labels: object) -> None:
    """Refuse anything but a collection of names. One string would be taken letter by letter."""
    if isinstance(labels, str | bytes):
        names = [name.strip() for name in str(labels).split(",")]
        raise UserError(f"labels must be a list of class names, such as {names}, not a string.")
    if labels is not None and not isinstance(labels, Collection):
        raise UserError(f"labels must be a list of class names, not {reprlib.repr(labels)}.")
