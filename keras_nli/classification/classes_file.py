"""Reads classes from a YAML or JSON mapping or list, a table, or a file of one name a line."""

import json
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from keras_nli.classification.classes import MAX_CLASSES, described
from keras_nli.data.columns import Field
from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.labels import MISSING_WORDS, fold_label, is_number
from keras_nli.data.rows import RowReader
from keras_nli.data.source import Source
from keras_nli.errors import UserError

_NAMES = "class label name category intent topic class_name label_name label_text"
_FIELDS = (
    Field("class", _NAMES, required=True),
    # A table that numbers its classes names them in a second column.
    Field("name", _NAMES),
    Field("description", "description definition label_description class_description text"),
)
_NUMBER_PREFIX = re.compile(r"^[a-z]+[ _-]?(?=\d+$)", re.IGNORECASE)  # As in LABEL_0
# How YAML, pandas, R and databases write a missing value.
_NO_DESCRIPTION = MISSING_WORDS | {"~"}

# A class's name and its description, as the file has them.
_Entry = tuple[Any, Any]


def read_classes(path: Path) -> dict[str, str]:
    """What fills the template for each class in the file."""
    source = Source(path, key=None)
    file = InputFile(source)
    if file.has_suffix(".json", ".yaml", ".yml"):
        entries = _structure_entries(file)
    else:
        entries = _table_entries(source)
    if len(entries) == 1 and "," in str(entries[0][0]):
        raise file.error(None, "put each class on a line of its own, without commas between them.")
    if _are_numbers(description for _, description in entries):
        raise file.error(
            None,
            "the descriptions are numbers, and would fill the template in place of the names. "
            "List the names alone, or describe each in words.",
        )
    try:
        return described(
            (_stripped(name), None if fold_label(text) in _NO_DESCRIPTION else _stripped(text))
            for name, text in entries
        )
    except UserError as error:
        raise file.error(None, str(error)) from None


def _structure_entries(file: InputFile) -> list[_Entry]:
    text, is_json = "".join(file.blocks()), file.has_suffix(".json")
    try:
        # Values stay text, so that a class may be called `no` or `2024`.
        content = json.loads(text, parse_int=str) if is_json else YAML(typ="base").load(text) or []
    except (ValueError, YAMLError, RecursionError) as error:
        problem = f"not valid {'JSON' if is_json else 'YAML'}: {' '.join(str(error).split())}"
        raise file.error(None, problem) from None
    if isinstance(content, dict):
        return list(content.items())
    if not isinstance(content, list):
        raise file.error(None, "give a list of names, or a mapping from name to description.")
    if any(isinstance(item, dict) for item in content):
        return _table_entries(Source(content, name=str(file.path), key=None))
    return [(name, None) for name in content]


def _table_entries(source: Source) -> list[_Entry]:
    reader = RowReader(source, _FIELDS)
    filled = (row for row in reader if row["class"] or row["description"])
    rows = list(islice(filled, MAX_CLASSES + 1))
    field = "class"
    if named := next((row for row in rows if row["name"]), None):
        if _are_numbers(_NUMBER_PREFIX.sub("", row["class"]) for row in rows):
            field = "name"
        elif not _are_numbers(row["name"] for row in rows):
            used, other = named.found.get("class"), named.found["name"]
            reader.tell(f"the classes are read from '{used}', not '{other}'.")
    return [(row[field], row["description"]) for row in rows]


def _are_numbers(cells: Iterable[Any]) -> bool:
    """Whether most of them are, so that one stray cell does not change how a file is read."""
    numbers = [is_number(fold_label(cell)) for cell in cells]
    return 2 * sum(numbers) > len(numbers)


def _stripped(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value
