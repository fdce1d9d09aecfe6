"""Reads the gold label of a text that is classified, or of a claim that is verified."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from keras_nli.data.cells import CellError, written_structure
from keras_nli.data.labels import NO_GOLD, fold_label, is_number, is_supported
from keras_nli.data.rows import Row
from keras_nli.data.source import Source

_FLAGS = {"1": True, "true": True, "0": False, "false": False}
_SEPARATOR = re.compile("[,;|]")
# These mean a missing label beside NLI's classes, but are common classes of single texts.
_NO_CLASS = NO_GOLD - {"none", "-1"}


def support_of(row: Row, source: Source) -> bool | None:
    """Whether the claim is supported, or None for no label. An unknown one is a `CellError`."""
    label = _translated(row["label"], row, source)
    if label in NO_GOLD:
        return None
    if (supported := is_supported(label)) is None:
        how = source.how_to("label_map", "VALUE", "supported")
        raise CellError(
            f"the label '{label[:60]}' is not known. Say whether each value means supported or "
            f"unsupported, as in {how}."
        )
    return supported


def classes_of(
    row: Row, classes: Collection[str], source: Source, multi_label: bool = False
) -> set[str] | None:
    """The text's classes, or None for no label. An unknown one is a `CellError`.

    A label is a class's name, a list of names, or a flag for each class: in a mapping, in columns
    named after the classes, or in a list in the order of `classes`. With `multi_label` it may also
    be text such as `a, b` or `a|b`.
    """
    cell = row["label"]
    if "label" not in row.found and all(_is_flag(row.cells.get(name)) for name in classes):
        cell = {name: row.cells[name] for name in classes}
    if not isinstance(cell, list | Mapping) and (name := _class_named(cell, classes, row, source)):
        return {name}
    listed = _listed(cell)
    if listed is None and _translated(cell, row, source) in NO_GOLD:
        return None
    if listed is None:
        listed = _split(str(cell)) if multi_label else [cell]
    # Of two classes, [0, 1] could be flags or both numbers. It is numbers if those have names.
    is_numbered = len(listed) == 2 and (row.class_names or "0" in source.folded_map)
    labels = _flagged(listed, [] if is_numbered else list(row.class_names or classes))
    names = {_class_named(label, classes, row, source) for label in labels}
    if None in names:
        unknown = next(x for x in labels if _class_named(x, classes, row, source) is None)
        advice = f"Give a label its class with {source.how_to('label_map')}."
        if len(listed) > 2 and all(map(_is_flag, listed)):
            unknown = cell
            advice = f"A list of flags needs one for each of the {len(classes)} classes, in order."
        raise CellError(f"the label '{str(unknown)[:60]}' is not one of the classes. {advice}")
    if len(names) > 1 and not multi_label:
        raise CellError(f"the label '{str(cell)[:60]}' names several classes: use multi-label.")
    return {name for name in names if name} if names or multi_label else None


def classes_in(rows: Sequence[Row], source: Source, may_be_several: bool) -> list[str]:
    """The classes that the rows' labels name, each as it is first written.

    Text such as `a, b` is a list only if some such text has a `|`, or names a class that is also
    a label by itself. Otherwise the comma is part of a name.
    """
    plain = {fold_label(row["label"]) for row in rows}
    texts = [row["label"] for row in rows if isinstance(row["label"], str)]
    is_split = may_be_several and any(
        "|" in text or not plain.isdisjoint(filter(None, map(fold_label, _split(text))))
        for text in texts
        if _SEPARATOR.search(text) and _listed(text) is None
    )
    mapped = {fold_label(name): str(name) for name in (source.label_map or {}).values()}
    classes: dict[str, str] = {}
    for row in rows:
        cell = row["label"]
        if (listed := _listed(cell)) is None:
            listed = _split(cell) if is_split and isinstance(cell, str) else [cell]
        spellings = {fold_label(name): name for name in row.class_names} | mapped
        for label in _flagged(listed, list(row.class_names)):
            if isinstance(label, list | Mapping):
                raise CellError(
                    f"{row.place}: the label '{str(cell)[:60]}' does not name its classes. List "
                    f"them, in order, with {source.how_to('labels')}."
                )
            name = _translated(label, row, source)
            if name not in _NO_CLASS:
                as_written = name if is_number(name) else " ".join(str(label).split())
                classes.setdefault(_loose(name), spellings.get(name, as_written))
    return list(classes.values())


def _is_flag(cell: Any) -> bool:
    return fold_label(cell) in _FLAGS


def _split(text: str) -> list[str]:
    """The names in text such as `a|b`, or in a tuple or a set as Python or a database writes it."""
    inside = text[1:-1] if text[:1] + text[-1:] in ("[]", "()", "{}") else text
    return [name.strip("'\" ") for name in _SEPARATOR.split(inside)]


def _listed(cell: Any) -> list[Any] | Mapping[Any, Any] | None:
    if isinstance(cell, str):
        numbers = re.fullmatch(r"\[([\d.\s]+)\]", cell.strip())  # As NumPy writes them
        return [x.rstrip(".") for x in numbers[1].split()] if numbers else written_structure(cell)
    return cell if isinstance(cell, list | Mapping) else None


def _flagged(listed: list[Any] | Mapping[Any, Any], classes: list[str]) -> list[Any]:
    """The classes whose flag is set, if these are flags, and otherwise the labels themselves."""
    cells = listed.values() if isinstance(listed, Mapping) else listed
    flags = [_FLAGS.get(fold_label(cell)) for cell in cells]
    if isinstance(listed, Mapping):
        names = list(listed)
        return [listed] if None in flags else [x for x, on in zip(names, flags, strict=True) if on]
    if flags and len(flags) == len(classes) and None not in flags:
        return [name for name, on in zip(classes, flags, strict=True) if on]
    if len(flags) > 2 and None not in flags:  # Flags for other classes must not be read as numbers.
        return [listed]
    return [label for label in listed if fold_label(label)]


def _class_named(label: Any, classes: Collection[str], row: Row, source: Source) -> str | None:
    """The class that a label names, exactly or else loosely."""
    if fold_label(label) not in source.folded_map and not row.class_names and str(label) in classes:
        return str(label)
    wanted = _translated(label, row, source)
    same, alike = _spellings(tuple(classes))
    return same.get(wanted) or alike.get(_loose(wanted))


@lru_cache(maxsize=1)
def _spellings(classes: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    same = {fold_label(name): name for name in reversed(classes)}
    return same, {_loose(folded): name for folded, name in same.items()}


def _loose(folded: str) -> str:
    """Without full-width letters, a final full stop, or underscores for spaces."""
    return unicodedata.normalize("NFKC", folded).replace("_", " ").rstrip(".。")


def _translated(label: Any, row: Row, source: Source) -> str:
    """The label after the user's map, and the names that the source stores for its numbers."""
    text, label_map = fold_label(label), source.folded_map
    if text not in label_map and text.isdecimal() and int(text[:9]) < len(row.class_names):
        text = fold_label(row.class_names[int(text)])
    return label_map.get(text, text)
