"""Writes the pairs that `fit` is given in memory to files in the cache, named by their content.

From there on they are ordinary files: the run records their paths and checksums, and the same
pairs give the same files again, so a run can be resumed and a sweep prepares its data once.
"""

import hashlib
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

from keras_nli import console, storage
from keras_nli.data.labels import fold_label
from keras_nli.data.pair import Pair
from keras_nli.data.reader import PairReader, is_in_memory
from keras_nli.data.source import Source
from keras_nli.data.texts import TextRows
from keras_nli.errors import UserError
from keras_nli.recipe.loading import load_recipe, members_of
from keras_nli.recipe.resolving import Overrides
from keras_nli.recipe.schema import Data, File
from keras_nli.storage.cache import built

_FOLDER = "pairs_in_memory"
_SPLITS = ("train", "validation")
_TEXT_FIELDS = (
    "id",
    "premise",
    "hypothesis",
    "image",
    "premise_parse",
    "hypothesis_parse",
    "premise_binary_parse",
    "hypothesis_binary_parse",
)


def store_pairs_in_memory(recipe: str | Path, overrides: Overrides) -> Overrides:
    """Return the overrides with a file in place of each set of pairs in memory."""
    if not isinstance(overrides, Mapping):
        return overrides
    overrides = dict(_with_dotted_splits(overrides))
    keys = [key for split in _SPLITS if _holds_pairs(overrides.get(key := f"data.{split}"))]
    if not keys:
        return overrides

    # The recipe says how the pairs are read, and can be checked only once they have a name.
    members = members_of(load_recipe(recipe, overrides | {key: key for key in keys}))
    photos = _PhotoStore(keep=any(member.images.backbone for member in members))
    for key in keys:
        data, given = members[0].data, overrides[key]
        rows = _texts(given, key, data) if data.single_texts else _rows(given, key, data, photos)
        overrides[key] = _write(key, "".join(json.dumps(row) + "\n" for row in rows))
    if photos.stored and photos.named:
        raise UserError(
            f"Some pairs hold their photo, and others only name it, such as '{photos.named}'. "
            "Give every photo as a pathlib.Path, bytes or a Pillow image, or else every photo as "
            "a name in images.folder."
        )
    if photos.stored:
        overrides["images.folder"] = photos.folder
    return overrides


def is_stored(path: Any) -> bool:
    """Whether a recipe's value is a file or folder that this module wrote, in any cache."""
    return isinstance(path, str) and _FOLDER in Path(path).parts[-3:]


def _holds_pairs(value: Any) -> bool:
    """Whether a split is given as pairs, and not as one or several files with their settings."""

    def names_file(item: Any) -> bool:
        if isinstance(item, Mapping):  # A row may have a column named "path", for its photo.
            return "path" in item and (
                item.keys() <= File.model_fields.keys() or not is_in_memory(item)
            )
        return isinstance(item, str | Path)

    items = value if isinstance(value, list | tuple) else [value]
    return is_in_memory(value) and not all(map(names_file, items))


def _with_dotted_splits(overrides: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Move any pairs in a whole `data` section to dotted keys of their own."""
    for key, value in overrides.items():
        if key == "data" and isinstance(value, Mapping):
            splits = [split for split in _SPLITS if _holds_pairs(value.get(split))]
            yield key, {name: each for name, each in value.items() if name not in splits}
            yield from ((f"data.{split}", value[split]) for split in splits)
        else:
            yield key, value


class _PhotoStore:
    """Names each photo in memory by its content, and writes it to `folder` if `keep` is true."""

    def __init__(self, keep: bool) -> None:
        self.keep, self.folder = keep, storage.cache_path(_FOLDER, "photos").absolute()
        self.stored = False
        self.named: str | None = None

    def name(self, photo: Any, place: str) -> str | None:
        if photo is None or isinstance(photo, str):
            self.named = self.named or photo
            return photo
        try:
            content = _encoded(photo)
        except OSError as error:
            raise UserError(f"{place}: its photo cannot be read: {error}") from None
        name = hashlib.sha256(content).hexdigest()[:32]
        if self.keep:
            self.stored, file = True, self.folder / name
            if not file.is_file() or file.stat().st_size != len(content):
                storage.write_bytes(file, content)
        return name


def _encoded(photo: Path | bytes | Image.Image) -> bytes:
    if isinstance(photo, Image.Image):
        photo.convert("RGB").save(buffer := io.BytesIO(), "PNG", compress_level=1)
        return buffer.getvalue()
    return photo.read_bytes() if isinstance(photo, Path) else photo


def _rows(pairs: Any, key: str, data: Data, photos: _PhotoStore) -> Iterator[dict[str, Any]]:
    """One JSON row for each pair, which the recipe's `data` settings read as they would the pair.

    Labels are written as they were given, since `data.label_map` must be applied only once.
    """
    given = {str(field): name for field, name in data.columns.items()}
    source = Source(pairs, given, name=key, key="data")
    row = None
    with console.recording():  # Any notices are given when the file is read.
        for pair, row in PairReader(source, labelled=False, inputs=data.inputs).with_rows():
            image = photos.name(pair.image, f"{key}, {row.place}")
            cells = _text_columns(replace(pair, image=image), given)
            if "label" in row.found:
                cells[row.found["label"]] = _label(row["label"], row.class_names, data)
            yield cells
    if not row:
        raise UserError(f"{key} holds no pairs.")


def _texts(texts: Any, key: str, data: Data) -> Iterator[dict[str, Any]]:
    """The same for a classifier's texts, whose label may be a list, or a column for each class."""
    columns = {str(field): name for field, name in data.columns.items()}
    for row in TextRows(Source(texts, columns, name=key, key="data")):
        cells: dict[str, Any] = {
            name: fold_label(row.cells[name]) for name in data.labels or [] if name in row.cells
        }
        cells[row.found["text"]], label = row["text"], row["label"]
        if isinstance(label, list):
            cells[row.found["label"]] = [_class_of(each, row.class_names) for each in label]
        elif "label" in row.found:
            cells[row.found["label"]] = _class_of(label, row.class_names)
        yield cells


def _class_of(value: Any, class_names: Sequence[str]) -> Any:
    if isinstance(value, str | Mapping):
        return value
    number = fold_label(value)
    is_index = number.isdecimal() and int(number) < len(class_names)
    return class_names[int(number)] if is_index else number


def _text_columns(pair: Pair, column_names: Mapping[str, str]) -> dict[str, Any]:
    values = {field: getattr(pair, field) for field in _TEXT_FIELDS}
    return {
        column_names.get(field, field): value
        for field, value in values.items()
        if value is not None or field in column_names
    }


def _label(value: Any, class_names: Sequence[str], data: Data) -> str:
    """A label as text. A dataset's integer becomes the name that the dataset gives it."""
    label = fold_label(value)
    is_mapped = label in map(fold_label, data.label_map)
    if label.isdecimal() and int(label) < len(class_names) and not is_mapped:
        return class_names[int(label)]
    return label


def _write(key: str, text: str) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        (folder / f"{key}.jsonl").write_text(text, encoding="ascii", newline="")

    checksum = hashlib.sha256(f"{key} {text}".encode()).hexdigest()
    folder = built(storage.cache_folder(_FOLDER) / checksum[:24], checksum, write)
    return folder.absolute() / f"{key}.jsonl"
