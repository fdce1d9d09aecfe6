"""Defines `Source`: where rows come from, and how to read them."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import click

from keras_nli.data.labels import SKIP, check_label_list, fold_label
from keras_nli.errors import UserError, check_mappings

Setting = Literal["columns", "label_map", "labels", "encoding"]

# How each setting is written: as an option, an argument, an override, and in a recipe's source.
_SPELLINGS = {
    "columns": ("--column {0}={1}", "columns={{'{0}': '{1}'}}", ".{0}={1}", "{{{0}: {1}}}"),
    "label_map": ("--label-map {0}={1}", "label_map={{'{0}': '{1}'}}", ".{0}={1}", "{{{0}: {1}}}"),
    "labels": ("--labels A,B,...", "labels=[...]", "=[A,B,...]", "[A, B, ...]"),
    "encoding": ("--encoding NAME", "encoding='NAME'", "=NAME", "NAME"),
}


@dataclass(frozen=True)
class Source:
    """A file or rows in memory, with the user's settings for reading them.

    Attributes:
        path: A file, a named corpus such as `snli:dev`, `-` for standard input, or rows in memory.
            It is None in a record that only carries settings.
        columns: The column of each field that is not found by its usual name.
        labels: The class names, in the order of integer labels. Any other label is an error.
        label_map: The class of each value that needs one. The class `-` means no gold label.
        encoding: The encoding of a text file. By default it is detected.
        weight: How much a training source counts beside the others.
        name: What messages call rows in memory.
        key: Where the user gives these settings, for advice: the key of a recipe, "" for a
            command's options or a function's arguments, or None if there is no such place.
        defaults: The settings of a run's training file, which apply only where they fit: columns
            that this file has, labels and a label map unless it stores its own class names, and an
            encoding unless it is in Unicode.
    """

    path: Any
    columns: Mapping[str, str] | None = None
    labels: Sequence[str] | None = None
    label_map: Mapping[Any, str] | None = None
    encoding: str | None = None
    weight: float = 1.0
    name: str = ""
    key: str | None = ""
    defaults: "Source | None" = field(default=None, repr=False)

    def __post_init__(self) -> None:
        check_mappings(columns=self.columns, label_map=self.label_map)
        check_label_list(self.labels)
        if self.labels is not None:  # They may be an array.
            object.__setattr__(self, "labels", list(self.labels))

    @property
    def in_memory(self) -> bool:
        return not isinstance(self.path, str | os.PathLike)

    @cached_property
    def folded_map(self) -> dict[str, str]:
        """`label_map`, with its values and classes as `fold_label` spells them."""
        folded: dict[str, str] = {}
        for value, name in (self.label_map or {}).items():
            name = fold_label(name) or SKIP
            if folded.setdefault(fold_label(value), name) != name:
                raise UserError(f"The label map gives '{value}' two classes.")
        return folded

    def how_to(self, setting: Setting, item: str = "VALUE", value: str = "") -> str:
        """How whoever is reading this source gives it a setting, such as `--column text=NAME`."""
        value = value or ("NAME" if setting == "columns" else "CLASS")
        option, argument, override, yaml = (s.format(item, value) for s in _SPELLINGS[setting])
        if self.key == "data":
            return f"data.{setting}{override}"
        if self.key:
            return f"{{path: FILE, {setting}: {yaml}}} in {self.key}"
        return option if _in_command() else argument


def how_to_map(label_map: Mapping[str, str]) -> str:
    """The options, or in Python the argument, that give this label map."""
    options = ("--label-map " + shlex.quote(f"{value}={name}") for value, name in label_map.items())
    return " ".join(options) if _in_command() else f"label_map={dict(label_map)}"


def _in_command() -> bool:
    return click.get_current_context(silent=True) is not None
