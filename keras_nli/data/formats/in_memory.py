"""Reads rows that a Python caller holds in memory.

They may be an iterable of strings, tuples, mappings or `Pair`s; a mapping of columns; a pandas
DataFrame; or a Hugging Face dataset. pandas and `datasets` are recognised by their methods, never
imported.
"""

import os
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from PIL import Image

from keras_nli.data.cells import CellError, cell_text, exact_text
from keras_nli.data.columns import Columns
from keras_nli.data.conventions import PHOTO_NAME
from keras_nli.data.formats.origin import NamedCells, Origin, Table
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError


class PairCells(dict[str, Any]):
    """The cells of a `Pair`, with the pair itself so that none of its other fields is lost."""

    def __init__(self, pair: Pair) -> None:
        super().__init__(
            premise=pair.premise, hypothesis=pair.hypothesis, label=pair.label, image=pair.image
        )
        self.pair = pair


def memory_table(items: Any, origin: Origin, columns: Columns) -> Table:
    features = (items.features or {}) if _is_dataset(items) else {}
    # A cell is one label, or a list of them.
    labels = {column: getattr(each, "feature", each) for column, each in features.items()}
    named = {column: list(map(str, x.names)) for column, x in labels.items() if hasattr(x, "names")}
    origin.unit, origin.class_names = "row", named
    items = _items(items, str(origin.path), columns)

    def rows() -> Iterator[NamedCells]:
        for number, item in enumerate(items, 1):
            try:
                yield number, _checked(_named(item, columns), columns)
            except CellError as error:
                raise origin.error(number, str(error)) from None

    return rows


def _is_dataset(items: Any) -> bool:
    return hasattr(items, "with_format") and hasattr(items, "features")


def _items(items: Any, name: str, columns: Columns) -> Iterable[Any]:
    if _is_dataset(items):
        return items.with_format(None)
    if hasattr(items, "itertuples"):
        if not items.columns.is_unique:
            raise UserError(f"{name} has two columns of the same name.")
        return items.astype(object).where(items.notna(), np.nan).to_dict("records")
    if isinstance(items, Mapping):
        return _rows_of_columns(items, name, columns)
    if isinstance(items, bytes) or not isinstance(items, Iterable):
        raise UserError(
            f"{name} must be a list, a DataFrame or a dataset, not {reprlib.repr(items)}."
        )
    return items


def _rows_of_columns(table: Mapping[Any, Any], name: str, columns: Columns) -> list[Any]:
    if any(_is_dataset(split) or hasattr(split, "itertuples") for split in table.values()):
        raise UserError(f"{name} holds several splits. Give one of {', '.join(map(str, table))}.")
    for key, column in table.items():
        if isinstance(column, str | bytes) or not isinstance(column, Collection):
            raise UserError(f"'{key}' in {name} is not a column. Put a single row in a list.")
    keyed = [column for column in table.values() if isinstance(column, Mapping)]
    if keyed and not columns.is_header(map(str, table)) and columns.is_header(map(str, keyed[0])):
        return [{"index": key, **row} for key, row in table.items()]  # pandas' to_dict("index")
    # pandas' to_dict() keys each column's cells by the index.
    index = dict.fromkeys(key for column in keyed for key in column)
    cells = [list(map(x.get, index)) if isinstance(x, Mapping) else x for x in table.values()]
    lengths = dict(zip(table, map(len, cells), strict=True))
    if len(set(lengths.values())) > 1:
        raise UserError(f"The columns of {name} differ in length: {lengths}.")
    return [dict(zip(table, row, strict=True)) for row in zip(*cells, strict=True)]


def _named(item: Any, columns: Columns) -> dict[str, Any]:
    """One row's values, by column name."""
    if isinstance(item, Pair):
        return PairCells(item)
    if hasattr(item, "_asdict"):  # A named tuple
        item = item._asdict()
    if isinstance(item, Mapping):
        return {str(column): value for column, value in item.items()}
    if isinstance(item, np.ndarray):
        item = item.tolist()
    # The tuple of a pair starts with its premise, even for a model that reads none.
    names = [name for name in columns.fields if name in ("premise", *columns.required)]
    if len(names) == 1 and not isinstance(item, tuple | list):
        item = [item]
    if not isinstance(item, tuple | list) or len(item) - len(names) not in (0, 1):
        kinds = f"a mapping, or a tuple of {', '.join(names)} and perhaps label"
        raise CellError(f"each row must be {kinds}, not {reprlib.repr(item)}.")
    if len(item) > len(names) and _looks_like_photo(item[-1]):
        raise CellError("a tuple's last item is its label. Give a photo as a mapping's 'image'.")
    return dict(zip([*names, "label"], item, strict=False))


def _looks_like_photo(value: Any) -> bool:
    if isinstance(value, str):
        return bool(PHOTO_NAME.fullmatch(value))
    return isinstance(value, bytes | os.PathLike | Image.Image)


def _checked(cells: dict[str, Any], columns: Columns) -> dict[str, Any]:
    """Refuse `None`, NaN or a number in place of a text, since that is a mistake upstream."""
    columns.require(cells)
    for name, column in columns.match(cells).items():
        field, value = columns.fields[name], cells[column]
        if field.required and field.read in (cell_text, exact_text) and not isinstance(value, str):
            raise CellError(f"the {name} must be text, not {reprlib.repr(value)}.")
    return cells
