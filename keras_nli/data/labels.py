"""The vocabulary of labels: the usual classes, and the ways in which files write them."""

import re
import reprlib
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from keras_nli.errors import UserError

THREE_CLASSES = ("entailment", "neutral", "contradiction")
TWO_CLASSES = ("entailment", "not_entailment")
INITIALS = dict(zip("enc", THREE_CLASSES, strict=True))
# As a class in a label map, this skips the rows.
SKIP = "-"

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
# Other names of the two classes. Unlike a synonym, such a name is kept as the name of its class.
_CLAIM_CLASSES = {
    "supported": "entailment",
    **dict.fromkeys(("unsupported", "not_supported", "not supported"), "not_entailment"),
}
# What else a file of claims may call a claim that its document supports, and one that it does not.
_SUPPORTED = "1 true yes entailment supports consistent faithful"
_UNSUPPORTED = (
    "0 false no not_entailment neutral contradiction not_supported partially_supported "
    "contradicted refuted refutes not_enough_info inconsistent unfaithful hallucinated"
)
_IS_SUPPORTED = dict.fromkeys(_SUPPORTED.split(), True) | dict.fromkeys(_UNSUPPORTED.split(), False)
_INTEGER = re.compile(r"([-+]?[0-9]{1,9})(?:[.,]0+)?(?:e[-+]?0+)?")
_LIST_OF_ONE = re.compile(r"""\[ ?(?:'([^']*)'|"([^"]*)"|([-+]?[0-9]*)) ?\]""")


@lru_cache(maxsize=256)
def fold_name(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold())


def fold_label(value: Any) -> str:
    """A label without case or stray spaces.

    pandas writes 1 as 1.0, NumPy as 1.0e+00, and annotation tools write a label as a list of one.
    """
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    if value is None or value != value:
        return ""
    text = unicodedata.normalize("NFC", " ".join(str(value).split()).lower())
    if listed := _LIST_OF_ONE.fullmatch(text):
        text = "".join(listed.groups("")).strip()
    # A usual class typed with a full stop or in full-width letters is not another class.
    plain = unicodedata.normalize("NFKC", text).rstrip(".。")
    if plain in _SYNONYMS or plain in THREE_CLASSES or plain in _CLAIM_CLASSES:
        return plain
    integer = _INTEGER.fullmatch(plain.replace("−", "-"))
    return str(int(integer[1])) if integer else text


def class_name(label: Any) -> str:
    """The normalised label, with a synonym such as `entails` replaced by the usual class name."""
    folded = fold_label(label)
    return _SYNONYMS.get(folded, folded)


def meaning(label: Any) -> str:
    """The usual class that a label stands for, `supported` included, or else its own name."""
    name = class_name(label)
    return _CLAIM_CLASSES.get(name, name)


def is_supported(label: Any) -> bool | None:
    """Whether the label of a claim says that it is supported, or None if the label is unknown."""
    return _IS_SUPPORTED.get(re.sub(r"(?<=\w)[ -]", "_", meaning(label)))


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
    if labels is not None and len(set(map(fold_label, labels))) < len(labels):
        raise UserError(f"The labels name a class twice: {', '.join(map(str, labels))}.")
