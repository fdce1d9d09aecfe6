"""Reads the file that describes a run folder or an ONNX folder."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from keras_nli import storage
from keras_nli.errors import UserError, refuse
from keras_nli.recipe.loading import validate
from keras_nli.version import VERSION

Schema = TypeVar("Schema", bound=BaseModel)


def read_manifest(file: Path, schema: type[Schema], kind: str, newest_format: int) -> Schema:
    """The file's content. A format past `newest_format` is refused as too new, not as damaged."""
    values = storage.read_json(file)
    found = values.get("format") if isinstance(values, dict) else None
    if isinstance(found, int) and found > newest_format:
        raise UserError(
            f"{file.parent} has {kind} format {found}, and keras-nli {VERSION} reads formats up to "
            f"{newest_format}. Upgrade keras-nli to open it."
        )
    problems: list[str] = []
    manifest = validate(schema, values, problems)
    refuse(f"{file} is damaged:", problems)
    return manifest
