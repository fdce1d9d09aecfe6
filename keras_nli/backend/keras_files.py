"""Writes `.keras` files, and loads those that may be damaged or untrusted."""

import zipfile
import zlib
from pathlib import Path

import keras

from keras_nli import storage
from keras_nli.errors import UserError


def save_keras_file(model: keras.Model, path: Path) -> None:
    """Write what `model.save` would, but without first copying every weight in memory."""
    with storage.atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        model.save(parts := scratch.with_name("parts"), zipped=False)
        for file in filter(Path.is_file, parts.rglob("*")):
            archive.write(file, file.relative_to(parts))


def load_keras_file(path: Path) -> keras.Model:
    """Load a model in safe mode, which runs no Python from the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is missing, truncated or damaged: {error}") from None
    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except (ValueError, TypeError, LookupError, ImportError) as error:
        reason = str(error).strip().rpartition("Exception encountered:")[2][:300]
        raise UserError(
            f"{path} cannot be loaded. If it holds layers of your own, pass --plugin MODULE. "
            f"{reason}"
        ) from None
