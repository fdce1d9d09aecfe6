"""Reads the pairs of a request, in TensorFlow Serving's row form or column form.

What TensorFlow Serving refuses is refused here too, so a client of this server works with that one.
"""

import base64
import re
from typing import Any

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.server.responses import check_limit

SIGNATURE = "serving_default"

_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_QUOTATION = 40


def read_request(content: dict[str, Any], inputs: list[str], max_rows: int) -> list[Pair]:
    """The pairs of a `:predict` request to a model whose signature has these `inputs`."""
    if content.get("signature_name", "") not in ("", SIGNATURE):
        raise UserError(f"The only signature_name is '{SIGNATURE}'.")
    if ("instances" in content) == ("inputs" in content):
        raise UserError("Give either 'instances' (row form) or 'inputs' (column form).")
    if "instances" in content:
        return _read_row_form(content["instances"], inputs, max_rows)
    return _read_column_form(content["inputs"], inputs, max_rows)


def read_row(row: Any, inputs: list[str], place: str) -> Pair:
    """The pair in one JSON object. `place` names the object in messages."""
    if not isinstance(row, dict):
        raise UserError(f"{place} must be an object with the keys {', '.join(inputs)}.")
    for key in row:
        if key not in inputs:
            raise UserError(
                f"{place} has the key '{key[:_LONGEST_QUOTATION]}', "
                f"but the model's inputs are {', '.join(inputs)}."
            )
    _check_complete(row, inputs, place)
    return Pair(
        _sentence(row.get("premise", ""), f"{place}: premise"),
        _sentence(row["hypothesis"], f"{place}: hypothesis"),
        image=_photo(row.get("image", ""), f"{place}: image"),
    )


def row_name(content: dict[str, Any], index: int) -> str:
    """How messages refer to a row of this request."""
    return f"instances[{index}]" if "instances" in content else f"inputs, row {index}"


def valid_unicode(text: str) -> str:
    r"""The text with U+FFFD for each lone surrogate, which JSON can spell as `\ud800`."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _read_row_form(rows: Any, inputs: list[str], max_rows: int) -> list[Pair]:
    if not isinstance(rows, list) or not rows:
        raise UserError("'instances' must be a list of at least one row.")
    check_limit(len(rows), max_rows, "rows")
    if len(inputs) == 1 and not _is_named(rows[0]):
        rows = [{inputs[0]: value} for value in rows]
    return [read_row(row, inputs, f"instances[{index}]") for index, row in enumerate(rows)]


def _read_column_form(columns: Any, inputs: list[str], max_rows: int) -> list[Pair]:
    """In this form, TensorFlow Serving ignores keys that are not inputs of the model."""
    if len(inputs) == 1 and not _is_named(columns):
        columns = {inputs[0]: columns}
    if not isinstance(columns, dict):
        raise UserError(f"'inputs' must be an object with a list for each of {', '.join(inputs)}.")
    _check_complete(columns, inputs, "'inputs'")
    for name in inputs:
        if not isinstance(columns[name], list):
            raise UserError(f"inputs: {name} must be a list, with a value for each row.")
        check_limit(len(columns[name]), max_rows, "rows")
    if len({len(columns[name]) for name in inputs}) > 1:
        lengths = ", ".join(f"{name} has {len(columns[name])}" for name in inputs)
        raise UserError(f"The inputs differ in length: {lengths}.")
    return [
        read_row({name: columns[name][index] for name in inputs}, inputs, f"inputs, row {index}")
        for index in range(len(columns["hypothesis"]))
    ]


def _check_complete(given: dict[str, Any], inputs: list[str], place: str) -> None:
    for name in inputs:
        if name not in given:
            hint = ' For no photo, send "".' if name == "image" else ""
            raise UserError(f"{place} has no '{name}'.{hint}")


def _is_base64(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("b64"), str)


def _is_named(value: Any) -> bool:
    """Whether the value maps input names to values. A model of one input may leave the name out."""
    return isinstance(value, dict) and not _is_base64(value)


def _sentence(value: Any, place: str) -> str:
    if isinstance(value, str):
        return valid_unicode(value)
    if _is_base64(value):
        return _decode(value["b64"], place).decode(errors="replace")
    raise UserError(f"{place} must be a string.")


def _photo(value: Any, place: str) -> bytes | None:
    """A photo's bytes. It is never a string, which a `Predictor` would take for a file's name."""
    if value == "":
        return None
    if _is_base64(value):
        return _decode(value["b64"], place) or None
    raise UserError(
        f'{place} must be a photo\'s bytes as {{"b64": "..."}}, or "" for no photo. '
        "The server reads no path and no address."
    )


def _decode(encoded: str, place: str) -> bytes:
    """Decode standard base64. Its line breaks and its padding are optional."""
    digits = "".join(encoded.split())
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise UserError(f"{place} is not standard base64.") from None
