"""The ways to read a cell, whatever type its format gave it. Each can be a `Field`'s `read`."""

import ast
import json
import re
import reprlib
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from keras_nli.data.conventions import photo_name
from keras_nli.data.labels import FORMULA_ERRORS
from keras_nli.errors import UserError

_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = re.compile(r"""(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")""", re.DOTALL)
_NUMPY_STRINGS = re.compile(rf"\[(?:\s*+{_STRING.pattern})++\s*\]", re.DOTALL)


class CellError(ValueError):
    """A cell that cannot be used. The reader adds the file and the line."""


def cell_text(value: Any, column: str) -> str:
    """The text without spaces around it. A missing value or a formula's error is blank."""
    if type(value) is not str:
        if isinstance(value, dict) and "path" in value:  # Hugging Face's Image feature
            value = value["path"]
        if isinstance(value, list | tuple | np.ndarray | dict | bytes):
            raise CellError(f"'{column}' must be text, not {str(value)[:60]}.")
        if value is None or value != value:
            return ""
        value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = value.strip()
    if not text.isascii() and _SURROGATE.search(text):
        raise CellError(f"'{column}' holds half of a Unicode character.")
    return "" if text[:1] == "#" and text in FORMULA_ERRORS else text


def exact_text(value: Any, column: str) -> str:
    """The text with the spaces around it, which offsets count."""
    text = cell_text(value, column)
    return value if text and isinstance(value, str) else text


def cell_value(value: Any, column: str) -> Any:
    """The cell as it is, except that an array or a tuple is a list."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def cell_structure(value: Any, column: str) -> str | list[Any] | dict[str, Any]:
    """A list or an object, even if a table holds it as text. Anything else is exact text."""
    value = cell_value(value, column)
    if isinstance(value, str):
        written = written_structure(value)
        # "[1]" is as likely to be a citation as a list.
        is_numbers = isinstance(written, list) and {int, float} & set(map(type, written))
        value = value if written is None or is_numbers else written
    if not isinstance(value, list | dict):
        return exact_text(value, column)
    cell_text(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True), column)
    return value


def cell_photo(value: Any, column: str) -> Any:
    """The photo that a cell holds, as a path, bytes or a Pillow image; or else its name or None."""
    if isinstance(value, Mapping) and value.get("bytes"):  # Hugging Face's undecoded Image
        value = value["bytes"]
    if isinstance(value, Path | bytes | Image.Image):
        return value
    return cell_photo_name(value, column)


def cell_photo_name(value: Any, column: str) -> str | None:
    name = cell_text(value, column)
    return photo_name(name, column) if name else None


def written_structure(text: str) -> list[Any] | dict[str, Any] | None:
    """The list or object that JSON, Python or NumPy writes as this text, or None."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    if _NUMPY_STRINGS.fullmatch(text):
        # NumPy writes no commas, without which Python would join the strings into one.
        text = _STRING.sub(r"\g<0>,", text)
    with (
        suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        value = ast.literal_eval(text)
        return value if isinstance(value, list | dict) else None
    return None


def is_blank(value: Any) -> bool:
    """Whether a cell holds nothing: no value, only spaces, or an empty list or object."""
    value = cell_value(value, "")
    if isinstance(value, str):
        return value.strip() in ("", "[]")
    return value is None or value != value or value in ([], {})


def checked_text(value: Any, name: str) -> str:
    """A Python caller's string. `None`, NaN or a number in its place is a mistake upstream."""
    if not isinstance(value, str):
        raise UserError(f"{name} must be text, not {reprlib.repr(value)}.")
    if not value.isascii() and _SURROGATE.search(value):
        raise UserError(f"{name} is not valid Unicode.")
    return value
