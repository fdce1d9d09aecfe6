"""Defines `UserError`, which users see as a plain message, and helpers that word its messages."""

import difflib
import importlib
import reprlib
from collections.abc import Iterable, Mapping
from types import ModuleType

from keras_nli.escaping import visible


class UserError(Exception):
    """Something the user can put right: a file, a recipe, an argument, a missing download."""

    def __str__(self) -> str:
        return visible(super().__str__())  # Messages quote the user's files.


class DamagedModel(UserError):
    """The model fails, or its answer is not a number."""


def bulleted(heading: str, items: Iterable[str]) -> str:
    return "\n".join([heading, *("  - " + item.replace("\n", "\n    ") for item in items)])


def refuse(heading: str, problems: Iterable[str]) -> None:
    """Raise one error that lists every problem, if there is any."""
    if listed := list(problems):
        raise UserError(bulleted(heading, listed))


def check_mappings(**arguments: object) -> None:
    """Refuse any of these keyword arguments that is neither a mapping nor None."""
    for name, value in arguments.items():
        if value is not None and not isinstance(value, Mapping):
            raise UserError(f"{name} must be a mapping, such as a dict, not {reprlib.repr(value)}.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"This needs the '{extra}' extra ({error}). In a clone of keras-nli, run: "
            f'pip install ".[{extra}]"'
        ) from error
