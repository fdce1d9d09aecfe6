"""Checks the classes of a zero-shot task, and defines a `Text` that has them."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from keras_nli.classification.defaults import TEMPLATE
from keras_nli.data.cells import checked_text
from keras_nli.errors import UserError

# A list of names, or the description of each name.
Classes = Iterable[str] | Mapping[str, str | None]

MAX_CLASSES = 10_000
# Of a name, a description or the template. A longer one would leave the model no room for the text.
MAX_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Text:
    """A text to classify, with the description of each of its classes."""

    id: str
    text: str
    classes: Mapping[str, str]

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()


def check_template(template: Any) -> None:
    if _short_text(template, "The template").count("{}") != 1:
        raise UserError(f"The template needs one {{}} where the class goes, as in '{TEMPLATE}'")


def describe_classes(classes: Any) -> dict[str, str]:
    """What fills the template for each class: its description, or else its name."""
    if isinstance(classes, str | bytes) or not isinstance(classes, Iterable):
        raise UserError(
            "The classes must be a list of names, or a mapping from name to description, not "
            f"{reprlib.repr(classes)}."
        )
    if isinstance(classes, Mapping):
        return described(classes.items())
    return described((name, None) for name in classes)


def described(classes: Iterable[tuple[Any, Any]]) -> dict[str, str]:
    """The same, from pairs of a name and a description."""
    descriptions: dict[str, str] = {}
    for name, description in classes:
        if not _short_text(name, "A class's name").strip():
            raise UserError("A class's name is blank.")
        if name in descriptions:
            raise UserError(f"The class '{name}' is given twice.")
        if len(descriptions) == MAX_CLASSES:
            raise UserError(f"There are more classes than the limit of {MAX_CLASSES:,}.")
        if description is not None:
            _short_text(description, f"The description of '{name}'")
        descriptions[str(name)] = description if description and description.strip() else name
    if not descriptions:
        raise UserError("There are no classes.")
    return descriptions


def _short_text(value: Any, name: str) -> str:
    if len(checked_text(value, name)) > MAX_CHARACTERS:
        raise UserError(f"{name} is over the limit of {MAX_CHARACTERS:,} characters.")
    return value
