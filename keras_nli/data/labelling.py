"""Maps the labels of one file, however it writes them, to class names."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from keras_nli.data import conventions
from keras_nli.data.cells import CellError, cell_text
from keras_nli.data.formats.source import Origin
from keras_nli.data.labels import (
    INITIALS,
    MISSING_WORDS,
    NO_GOLD,
    THREE_CLASSES,
    TWO_CLASSES,
    check_label_list,
    fold_label,
    is_number,
    meaning,
)
from keras_nli.errors import UserError
from keras_nli.limits import MAX_LABELS

HOW_TO_LIST = "--labels, or data.labels in a recipe"
HOW_TO_MAP = "--label-map VALUE=CLASS, or data.label_map in a recipe"
_HOW_TO_NUMBER = f"give the order with {HOW_TO_LIST}, or each value's class with {HOW_TO_MAP}"
# As a class in a label map, this skips the rows.
_SKIP = "-"
# A list or an object, as JSON or Python writes it. `[unsure]` is only a name.
_JSON = re.compile(r"""[\[{](?=.*[,:'"]).*[\]}]|\{\}""")


class Labeller:
    """Gives the class name of each label in one file.

    An integer label takes its class from the first of these that defines one: `label_map`, the
    class names stored in the file, `default_map`, `order`, and the usual order.

    Args:
        source: The file, for notices.
        order: The user's class names, in the order of integer labels.
        accepted: The only classes allowed, in no order.
        label_map: The user's class for each value.
        default_map: The class of each value in the file that a run was trained on.
        survey: Returns the file's distinct labels, normalised by `fold_label`. It costs a pass over
            the file, so it is called only for a label whose meaning depends on the others.

    Attributes:
        numbers: The class of each integer label met so far, unless the number is the class name.
    """

    def __init__(
        self,
        source: Origin,
        order: Sequence[str] | None,
        accepted: Collection[str] | None,
        label_map: Mapping[Any, str],
        default_map: Mapping[Any, str],
        survey: Callable[[], set[str]],
    ) -> None:
        check_label_list(order)
        if order is not None and len(set(map(fold_label, order))) < len(order):
            raise UserError(f"The labels name a class twice: {', '.join(map(str, order))}.")
        self.numbers: dict[str, str] = {}
        self._source, self._survey = source, survey
        self._order = None if order is None else [str(name) for name in order]
        self._accepted = None if accepted is None else sorted(accepted)
        self._given = {fold_label(name) for name in (*(order or ()), *(accepted or ()))}
        self._label_map, self._default_map = _folded(label_map), _folded(default_map)
        self._known: dict[tuple[str, int], str | None] = {}
        self._classes: set[str] = set()

    def name(self, value: Any, stated: Sequence[str] = ()) -> str | None:
        """The class, or None for no gold label. `stated` is the file's own names for integers."""
        key = (repr(value), id(stated))
        if key not in self._known:
            if len(self._known) > 10 * MAX_LABELS:
                self._known.clear()
            self._known[key] = self._decide(value, stated)
        return self._known[key]

    def _decide(self, value: Any, stated: Sequence[str]) -> str | None:
        text = fold_label(value)
        is_json = isinstance(value, bytes) or _JSON.fullmatch(text)
        if is_json and text not in self._given and text not in self._label_map:
            raise CellError(f"the label must be one name or number, not {str(value)[:60]}.")
        cell_text(text, "label")
        name = self._translate(text, stated)
        if name is None:
            return None
        if self._order is None and self._accepted is None:
            name = meaning(name)
        for allowed in (self._order, self._accepted):
            if allowed is not None:
                name = _spelling(name, text, allowed)
        if name not in self._classes and len(self._classes) == MAX_LABELS:
            raise CellError(f"there are over {MAX_LABELS:,} different labels.")
        self._classes.add(name)
        if is_number(text) and name != text:
            self.numbers[text] = name
        return name

    def _translate(self, text: str, stated: Sequence[str]) -> str | None:
        # If the classes are themselves named by numbers, a number is never an index into them.
        is_position = (
            is_number(text) and int(text) >= 0 and not any(map(str.isdecimal, self._given))
        )
        if is_position and text not in self._label_map and self._follows(stated):
            text = fold_label(stated[int(text)]) if int(text) < len(stated) else text
            is_position = False
        for mapping in (self._label_map, self._default_map):
            if text in mapping:
                if is_number(text) and mapping is self._default_map:
                    numbered = {key: name for key, name in mapping.items() if is_number(key)}
                    self._tell_numbers(
                        "reading", dict(sorted(numbered.items())), ", as in training"
                    )
                return None if mapping[text] == _SKIP else mapping[text]
            if is_position and any(is_number(key) and mapping[key] != _SKIP for key in mapping):
                raise CellError(
                    f"the label '{text}' is not one of {', '.join(mapping)}. "
                    f"Give each value's class with {HOW_TO_MAP}."
                )
        if is_position:
            order = self._order or self._usual_order
            return fold_label(order[int(text)]) if int(text) < len(order) else text
        if text in NO_GOLD and text not in self._given:
            self._tell_skipped(text)
            return None
        if text in INITIALS and text not in self._given and self._all <= INITIALS.keys():
            return INITIALS[text]
        if text == "neutral" and self._neutral_is_negative():
            return "not_entailment"
        return text

    def _follows(self, stated: Sequence[str]) -> bool:
        """Whether to use the class names stored in the file.

        They take precedence over the order given by the user or by training, unless that order has
        other names, which means that the classes are being renamed.
        """
        names = {self._label_map.get(name, name) for name in map(fold_label, stated)}
        names = {self._default_map.get(name, name) for name in names} - {_SKIP}
        if self._order:
            return bool(stated) and _meanings(names) <= _meanings(self._order)
        if any(map(is_number, self._default_map)):
            return bool(stated) and _meanings(names) <= _meanings(self._given)
        return bool(stated)

    @cached_property
    def _usual_order(self) -> Sequence[str]:
        if not self._all <= {"0", "1", "2"}:
            self._source.tell(f"numbers are kept as class names. To name them, {_HOW_TO_NUMBER}.")
            return ()
        accepted = _meanings(self._accepted or TWO_CLASSES)
        two = "2" not in self._all and "not_entailment" in accepted
        order = TWO_CLASSES if two else THREE_CLASSES
        self._tell_numbers("assuming", dict(enumerate(order)), "")
        return order

    def _tell_numbers(self, verb: str, classes: Mapping[Any, str], reason: str) -> None:
        listing = ", ".join(f"{number} = {name}" for number, name in classes.items())
        self._source.tell(f"{verb} {listing}{reason}. If that is wrong, {_HOW_TO_NUMBER}.")

    def _tell_skipped(self, text: str) -> None:
        if text in MISSING_WORDS:
            self._source.tell(
                f"the label '{text}' is taken as missing. If it is a class, list the classes "
                f"with {HOW_TO_LIST}."
            )
        elif text == "-1" and self._all in ({"0", "1"}, {"1"}):
            self._source.tell(
                "the label -1 is taken as missing. If it is a class, give each value's class "
                f"with {HOW_TO_MAP}."
            )

    def _neutral_is_negative(self) -> bool:
        given = _meanings(self._given)
        if given == {"entailment", "neutral"} or not self._all <= {
            "entails",
            "entailment",
            "neutral",
        }:
            return False
        if conventions.is_scitail(self._source.path, self._all):
            self._source.tell("this looks like SciTail, so 'neutral' is read as not_entailment.")
            return True
        if given == set(TWO_CLASSES):
            self._source.tell("there are two classes, so 'neutral' is read as not_entailment.")
        return given == set(TWO_CLASSES)

    @cached_property
    def _all(self) -> set[str]:
        """The file's labels that are neither missing nor mapped."""
        return self._survey() - NO_GOLD - self._label_map.keys() - self._default_map.keys()


def _folded(label_map: Mapping[Any, str]) -> dict[str, str]:
    folded: dict[str, str] = {}
    for value, name in label_map.items():
        name = fold_label(name) or _SKIP
        if folded.setdefault(fold_label(value), name) != name:
            raise UserError(f"The label map gives '{value}' two classes.")
    return folded


def _meanings(names: Collection[str]) -> set[str]:
    return set(map(meaning, names))


def _spelling(name: str, written: str, allowed: list[str]) -> str:
    for same in (fold_label, meaning):
        for candidate in allowed:
            if same(candidate) == same(name):
                return candidate
    read_as = "" if name == written else f" (read as '{name}')"
    raise CellError(
        f"the label '{written[:60]}'{read_as} is not one of {', '.join(allowed)}. "
        f"Give each value's class with {HOW_TO_MAP}."
    )
