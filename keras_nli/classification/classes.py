"""Checks the classes of a zero-shot task, and reads them from a file."""

import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from keras_nli import storage
from keras_nli.classification.defaults import TEMPLATE
from keras_nli.data.text_rows import RowFile, TextColumns, checked_text
from keras_nli.errors import UserError

# A list of names, or the description of each name.
Classes = Iterable[str] | Mapping[str, str | None]

MAX_CLASSES = 10_000
# Of a name, a description or the template. A longer one would leave the model no room for the text.
MAX_CHARACTERS = 2000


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
        return _described(classes.items())
    return _described((name, None) for name in classes)


def read_classes(path: str | Path) -> dict[str, str]:
    """The classes in a YAML or JSON mapping, a .txt file, or a table of class and description."""
    listed = _mapping_or_list(Path(path))
    if listed is None:
        columns = TextColumns(
            {"class": "class label name category intent topic"},
            {"description": "description definition text"},
        )
        rows = RowFile(path, columns, encoding=None)
        cells = [(row.texts["class"].strip(), row.texts["description"].strip()) for row in rows]
    try:
        return _described(filter(any, cells)) if listed is None else describe_classes(listed)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _described(classes: Iterable[tuple[Any, Any]]) -> dict[str, str]:
    described: dict[str, str] = {}
    for name, description in classes:
        if not _short_text(name, "A class's name").strip():
            raise UserError("A class's name is blank.")
        if name in described:
            raise UserError(f"The class '{name}' is given twice.")
        if len(described) == MAX_CLASSES:
            raise UserError(f"There are more classes than the limit of {MAX_CLASSES:,}.")
        if description is not None:
            _short_text(description, f"The description of '{name}'")
        described[str(name)] = description if description and description.strip() else name
    if not described:
        raise UserError("There are no classes.")
    return described


def _short_text(value: Any, name: str) -> str:
    if len(checked_text(value, name)) > MAX_CHARACTERS:
        raise UserError(f"{name} is over the limit of {MAX_CHARACTERS:,} characters.")
    return value


def _mapping_or_list(path: Path) -> Any:
    """The content of a YAML or JSON file, unless it is a list of rows. Other files give None."""
    if path.suffix == ".json":
        content = storage.read_json(path)
    elif path.suffix in (".yaml", ".yml"):
        try:
            # Every value stays text, so that a class may be called `no` or `2024`.
            return YAML(typ="base").load(path) or []
        except (YAMLError, RecursionError) as error:
            raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    else:
        return None
    is_table = isinstance(content, list) and any(isinstance(item, dict) for item in content)
    return None if is_table else content
