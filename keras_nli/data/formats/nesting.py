"""Finds the rows in JSON that is not a plain list of flat objects."""

from typing import Any

from keras_nli.data import conventions
from keras_nli.data.columns import Columns

_MAX_DEPTH = 3


def flattened(row: dict[str, Any], columns: Columns) -> dict[str, Any]:
    """The row, with the keys of a nested object moved to the top if it holds the sentences."""
    if dict not in map(type, row.values()):
        return row
    inner = [key for key, value in row.items() if type(value) is dict and columns.is_header(value)]
    if len(inner) != 1 or columns.is_header(row):
        return row
    outer = {key: value for key, value in row.items() if key != inner[0]}
    return outer | row[inner[0]] | conventions.label_studio_label(row)


def tables_in(value: Any, columns: Columns, keys: tuple[str, ...] = ()) -> dict[str, list[Any]]:
    """Each list of rows inside a JSON value, by the keys that lead to it."""
    if rows := _as_rows(value, columns):
        return {repr(".".join(keys)): rows}
    tables: dict[str, list[Any]] = {}
    if isinstance(value, dict) and len(keys) < _MAX_DEPTH and not columns.is_header(value):
        for key, inner in value.items():
            tables |= tables_in(inner, columns, (*keys, key))
    return tables


def _as_rows(value: Any, columns: Columns) -> list[Any]:
    """The rows of a list of objects or of one of pandas' layouts. Anything else has none."""
    if isinstance(value, list):
        return value if any(_is_row(item, columns) for item in value[:10]) else []
    if not isinstance(value, dict):
        return []
    if columns.is_header(value):
        return _transposed(value, columns)
    if all(_is_row(item, columns) for item in value.values()):
        return [{"index": key, **row} for key, row in value.items()]
    names, data = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(data, list):
        is_grid = all(isinstance(cells, list) and len(cells) == len(names) for cells in data)
        return [dict(zip(map(str, names), cells, strict=True)) for cells in data] if is_grid else []
    return conventions.caption_rows(value)


def _is_row(value: Any, columns: Columns) -> bool:
    if not isinstance(value, dict):
        return False
    return columns.is_header(flattened(value, columns)) and not _transposed(value, columns)


def _transposed(table: dict[str, Any], columns: Columns) -> list[dict[str, Any]]:
    """The rows of an object that holds whole columns, each a list or an object keyed by row."""
    found = columns.match(table)
    needed = [table[found[field]] for field in columns.required if field in found]
    if needed and all(isinstance(column, dict) for column in needed):
        keyed = {name: column for name, column in table.items() if isinstance(column, dict)}
        keys = dict.fromkeys(key for column in needed for key in column)
        return [{name: column.get(key) for name, column in keyed.items()} for key in keys]
    if needed and all(isinstance(column, list) for column in needed):
        # Lists of different lengths cannot be lined up, and are refused later as cells.
        size = len(needed[0])
        listed = {name: column for name, column in table.items() if isinstance(column, list)}
        if all(len(listed[name]) == size for name in found.values() if name in listed):
            whole = {name: column for name, column in listed.items() if len(column) == size}
            return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]
    return []
