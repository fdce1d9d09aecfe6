"""Reads pairs that a Python caller holds in memory.

They may be an iterable of `Pair`s, tuples or mappings; a mapping of columns; a pandas DataFrame;
or a Hugging Face dataset. pandas and `datasets` are recognised by their methods, never imported.
"""

import os
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from keras_nli.data.cells import CellError, cell_text
from keras_nli.data.columns import SENTENCES, Columns
from keras_nli.data.conventions import PHOTO_NAME, photo_name
from keras_nli.data.formats.source import Origin, Row, Table
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError

Pairs = Iterable[Any]

_TUPLE_FIELDS = (*SENTENCES, "label")
_KINDS = "a Pair, a (premise, hypothesis) or (premise, hypothesis, label) tuple, or a mapping"


class PairRow(dict[str, Any]):
    """The row of a `Pair`, which keeps the pair so that none of its other fields is lost."""

    def __init__(self, pair: Pair) -> None:
        super().__init__(
            premise=pair.premise, hypothesis=pair.hypothesis, label=pair.label, image=pair.image
        )
        self.pair = pair


class InMemory(Origin):
    """Pairs in memory, as a source for `PairReader`. An iterator is read once and kept.

    Args:
        pairs: The pairs, in any of the forms that this module reads.
        name: What to call them in messages.
    """

    def __init__(self, pairs: Pairs, name: str = "pairs") -> None:
        super().__init__(Path(name))
        rows = _rows_of(pairs, name)
        self._rows = list(rows) if isinstance(rows, Iterator) else rows
        features = pairs.features if _is_dataset(pairs) else None  # type: ignore[attr-defined]
        self._class_names = {
            column: [str(label) for label in feature.names]
            for column, feature in (features or {}).items()
            if hasattr(feature, "names")
        }

    def table(self, columns: Columns) -> Table:
        def rows() -> Iterator[Row]:
            return _numbered_rows(self._rows, columns, self)

        return Table(rows, "row", self._class_names, holds_photos=True)


def is_in_memory(value: Any) -> bool:
    """Whether an argument holds pairs, rather than naming files or giving test sets by name."""
    if value is None or _is_path(value):
        return False
    if isinstance(value, Mapping):
        return Columns(needs_premise=False).is_header(map(str, value))
    if isinstance(value, list | tuple):
        return not all(map(_is_path, value))
    return True


def stream_pairs(pairs: Pairs, needs_premise: bool = True) -> Iterator[Pair]:
    """Yield one `Pair` for each row, in one pass and constant memory. Labels are not read."""
    # Not itself a generator, so that an argument of the wrong kind is refused at the call.
    return _pairs_of(_rows_of(pairs, "pairs"), Columns(needs_premise=needs_premise))


def _pairs_of(rows: Iterable[Any], columns: Columns) -> Iterator[Pair]:
    origin = Origin(Path("pairs"))
    for number, row in _numbered_rows(rows, columns, origin):
        if isinstance(row, PairRow):
            yield row.pair
            continue
        fields: dict[str, Any] = {"premise": "", "hypothesis": "", "id": str(number)}
        try:
            for field, column in columns.match(row).items():
                if field == "image":
                    fields[field] = photo_in(row[column], column)
                elif field != "label" and (text := cell_text(row[column], column)):
                    fields[field] = text
        except CellError as error:
            raise origin.error(number, str(error), "row") from None
        yield Pair(**fields)


def photo_in(value: Any, column: str) -> Any:
    """The photo that a cell holds, as a path, bytes or a Pillow image; or else its name or None."""
    if isinstance(value, Mapping) and value.get("bytes"):  # Hugging Face's undecoded Image
        value = value["bytes"]
    if isinstance(value, Path | bytes | Image.Image):
        return value
    name = cell_text(value, column)
    return photo_name(name, column) if name else None


def check_sentence(value: Any, field: str) -> None:
    """Refuse anything but a string, since `None`, NaN or a number is a mistake upstream."""
    if not isinstance(value, str):
        raise UserError(f"The {field} must be text, not {reprlib.repr(value)}.")


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_dataset(pairs: Any) -> bool:
    return hasattr(pairs, "with_format") and hasattr(pairs, "features")


def _rows_of(pairs: Any, name: str) -> Iterable[Any]:
    if _is_path(pairs):
        raise UserError(f"{name} must be pairs, not a path. keras_nli.read_pairs reads a file.")
    if _is_dataset(pairs):
        return pairs.with_format(None)
    if hasattr(pairs, "itertuples"):
        if not pairs.columns.is_unique:
            raise UserError(f"{name} has two columns of the same name.")
        return pairs.astype(object).where(pairs.notna(), np.nan).to_dict("records")
    if isinstance(pairs, Mapping):
        return _rows_of_columns(pairs, name)
    if isinstance(pairs, bytes) or not isinstance(pairs, Iterable):
        raise UserError(
            f"{name} must be a list of pairs, a DataFrame or a dataset, not {reprlib.repr(pairs)}."
        )
    return pairs


def _rows_of_columns(columns: Mapping[Any, Any], name: str) -> list[dict[str, Any]]:
    if any(_is_dataset(split) or hasattr(split, "itertuples") for split in columns.values()):
        raise UserError(f"{name} holds several splits. Give one of {', '.join(map(str, columns))}.")
    for key, column in columns.items():
        if isinstance(column, str | bytes) or not isinstance(column, Collection):
            raise UserError(f"'{key}' in {name} is not a column. Put a single pair in a list.")
    lengths = {key: len(column) for key, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise UserError(f"The columns of {name} differ in length: {lengths}.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _numbered_rows(items: Iterable[Any], columns: Columns, origin: Origin) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        try:
            row = _named(item)
            _check_sentences(row, columns)
        except CellError as error:
            raise origin.error(number, str(error), "row") from None
        yield number, row


def _named(item: Any) -> dict[str, Any]:
    """One row's values, by column name."""
    if isinstance(item, Pair):
        return PairRow(item)
    if hasattr(item, "_asdict"):  # A named tuple
        item = item._asdict()
    if isinstance(item, Mapping):
        return {str(column): value for column, value in item.items()}
    if isinstance(item, np.ndarray):
        item = item.tolist()
    if not isinstance(item, tuple | list) or len(item) not in (2, 3):
        raise CellError(f"each row must be {_KINDS}, not {reprlib.repr(item)}.")
    if len(item) == 3 and _looks_like_photo(item[2]):
        raise CellError("a tuple's third item is its label. Give a photo as a mapping's 'image'.")
    return dict(zip(_TUPLE_FIELDS, item, strict=False))


def _looks_like_photo(value: Any) -> bool:
    if isinstance(value, str):
        return bool(PHOTO_NAME.fullmatch(value))
    return isinstance(value, bytes | os.PathLike | Image.Image)


def _check_sentences(row: dict[str, Any], columns: Columns) -> None:
    found = columns.match(row)
    for field in columns.required:
        if field not in found:
            raise CellError(columns.no_column_message(field, row))
        value = row[found[field]]
        if not isinstance(value, str):
            raise CellError(f"the {field} must be text, not {reprlib.repr(value)}.")
