"""Maps the labels of one file, however it writes them, to class names."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from keras_nli.data import conventions
from keras_nli.data.cells import CellError, cell_text
from keras_nli.data.labels import (
    INITIALS,
    MISSING_WORDS,
    NO_GOLD,
    SKIP,
    THREE_CLASSES,
    TWO_CLASSES,
    class_name,
    fold_label,
    is_class_word,
    is_number,
    is_supported,
    meaning,
)
from keras_nli.data.pair_columns import is_claim
from keras_nli.data.rows import Row, RowReader
from keras_nli.data.source import Source
from keras_nli.limits import MAX_LABELS

# A list or an object, as JSON or Python writes it. `[unsure]` is only a name.
_JSON = re.compile(r"""[\[{](?=.*[,:'"]).*[\]}]|\{\}""")


class Labeller:
    """Gives the class name of each label in one file.

    An integer label takes its class from the first of these that defines one: the label map, the
    class names stored in the file, the training file's map, the source's `labels`, and the usual
    order.

    Args:
        rows: The source's rows. Its labels are surveyed, which costs a pass over them, only for
            one whose meaning depends on the others.
        accepted: The only classes allowed, in no order.

    Attributes:
        numbers: The class of each integer label met so far, unless the number is the class name.
    """

    def __init__(self, rows: RowReader, accepted: Collection[str] | None) -> None:
        source, trained = rows.source, rows.source.defaults or Source(None)
        order = source.labels or trained.labels
        self.numbers: dict[str, str] = {}
        self._rows = rows
        self._order = None if order is None else [str(name) for name in order]
        self._accepted = None if accepted is None else sorted(accepted)
        self._given = {fold_label(name) for name in (*(order or ()), *(accepted or ()))}
        self._label_map = source.folded_map
        self._default_map = trained.folded_map
        self._known: dict[tuple[str, int], str | None] = {}
        self._classes: set[str] = set()
        self._advice = "" if source.key is None else f" with {source.how_to('label_map')}"

    def name(self, row: Row) -> str | None:
        """The row's class, or None for no gold label."""
        value, stated = row["label"], row.class_names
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
            name = class_name(name)
        for allowed in (self._order, self._accepted):
            if allowed is not None:
                name = self._spelling(name, text, allowed)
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
        if is_position and text in ("0", "1") and self._one_is_supported:
            classes = {"0": "not_entailment", "1": "entailment"}
            self._tell_numbers("assuming", classes, ", since these are claims")
            return classes[text]
        for mapping in (self._label_map, self._default_map):
            if text in mapping:
                if is_number(text) and mapping is self._default_map:
                    numbered = {key: name for key, name in mapping.items() if is_number(key)}
                    self._tell_numbers(
                        "reading", dict(sorted(numbered.items())), ", as in training"
                    )
                return None if mapping[text] == SKIP else mapping[text]
            if is_position and any(is_number(key) and mapping[key] != SKIP for key in mapping):
                raise CellError(
                    f"the label '{text}' is not one of {', '.join(mapping)}. "
                    f"Give each value's class{self._advice}."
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
        names = {self._default_map.get(name, name) for name in names} - {SKIP}
        if self._order:
            return bool(stated) and _meanings(names) <= _meanings(self._order)
        if any(map(is_number, self._default_map)):
            return bool(stated) and _meanings(names) <= _meanings(self._given)
        return bool(stated)

    @cached_property
    def _one_is_supported(self) -> bool:
        """Whether the labels are 1 and 0 as `verify` reads them. GLUE's RTE has the other order.

        The user's own numbering comes first, and so does a run's, if it too has two numbers.
        """
        if self._rows.source.labels or any(self._label_map.get(n) for n in ("0", "1")):
            return False
        trained = [x for x, name in self._default_map.items() if is_number(x) and name != SKIP]
        if len(trained or self._order or ()) in (1, 2) or not self._holds_claims:
            return False
        return self._survey - NO_GOLD - self._label_map.keys() <= {"0", "1"}

    @cached_property
    def _usual_order(self) -> Sequence[str]:
        if not self._all <= {"0", "1", "2"}:
            self._rows.tell(f"numbers are kept as class names. Give each a class{self._advice}.")
            return ()
        accepted = _meanings(self._accepted or TWO_CLASSES)
        two = "2" not in self._all and "not_entailment" in accepted
        order = TWO_CLASSES if two else THREE_CLASSES
        self._tell_numbers("assuming", dict(enumerate(order)), "")
        return order

    def _tell_numbers(self, verb: str, classes: Mapping[Any, str], reason: str) -> None:
        listing = ", ".join(f"{number} = {name}" for number, name in classes.items())
        self._rows.tell(f"{verb} {listing}{reason}. If not, give each value's class{self._advice}.")

    def _tell_skipped(self, text: str) -> None:
        if text in MISSING_WORDS or (text == "-1" and self._all in ({"0", "1"}, {"1"})):
            self._rows.tell(
                f"the label '{text}' is taken as missing. If it is a class, give each value's class"
                f"{self._advice}."
            )

    def _neutral_is_negative(self) -> bool:
        given = _meanings(self._given)
        has_no_other = self._all <= {"entails", "entailment", "neutral"}
        if given == {"entailment", "neutral"} or not has_no_other:
            return False
        if conventions.is_scitail(self._rows.path, self._all):
            self._rows.tell("this looks like SciTail, so 'neutral' is read as not_entailment.")
            return True
        if given == set(TWO_CLASSES):
            self._rows.tell("there are two classes, so 'neutral' is read as not_entailment.")
        return given == set(TWO_CLASSES)

    @cached_property
    def _all(self) -> set[str]:
        """The file's labels that are neither missing nor mapped."""
        return self._survey - NO_GOLD - self._label_map.keys() - self._default_map.keys()

    @cached_property
    def _survey(self) -> set[str]:
        seen: set[str] = set()
        for label in self._rows.cells_of("label"):
            seen.add(fold_label(label))
            # Stop early: either finding rules out numbered labels, initials and SciTail.
            if "contradiction" in seen or len(seen) > MAX_LABELS:
                break
        return seen

    @cached_property
    def _first(self) -> Row:
        return next(row for row in self._rows if "label" in row.found)

    @cached_property
    def _holds_claims(self) -> bool:
        """Whether the columns or the classes are named as those of claims are."""
        found = self._first.found
        is_named_so = "supported" in (fold_label(found["label"]), *self._given)
        return is_named_so or is_claim(found.get("hypothesis", ""))

    def _spelling(self, name: str, written: str, allowed: list[str]) -> str:
        """The allowed class that is the same as `name`."""
        for same in (fold_label, meaning):
            for candidate in allowed:
                if same(candidate) == same(name):
                    return candidate
        # A label of claims such as `true` or `hallucinated` means what it does to `verify`.
        supported = None if is_number(name) or is_class_word(name) else is_supported(name)
        if supported is not None and self._holds_claims and _meanings(allowed) >= set(TWO_CLASSES):
            return self._spelling(TWO_CLASSES[not supported], written, allowed)
        read_as = "" if name == written else f" (read as '{name}')"
        raise CellError(
            f"the label '{written[:60]}'{read_as} is not one of {', '.join(allowed)}. "
            f"Give each value's class{self._advice}."
        )


def _meanings(names: Collection[str]) -> set[str]:
    return set(map(meaning, names))
