"""Keeps a command from writing over one of its own inputs."""

import os
from collections.abc import Iterable
from pathlib import Path

from keras_nli.errors import UserError
from keras_nli.storage.hub import without_labels
from keras_nli.storage.writing import is_stream

# No model is stored in such files, so a command's results may be kept in the model's folder.
_RESULT_SUFFIXES = {".jsonl", ".csv", ".xlsx", ".html", ".png", ".svg", ".resume"}


def check_output(
    out: Path, inputs: Iterable[str | Path | None], model: str | Path | None = None
) -> None:
    """Refuse an output that would replace an input, under whatever name or link.

    Args:
        out: The file or folder that is about to be written.
        inputs: Files and folders that are read, with `-` for standard input. Anything else, such
            as None or the name of a corpus, is ignored.
        model: The model that is read, which may be a folder.
    """
    target = Path(os.path.realpath(out))  # `new/../a.csv` does not exist, yet names a.csv.
    if not (target.is_file() or target.is_dir()):
        return
    names = ["/dev/stdin" if str(name) == "-" else name for name in inputs if name]
    # The readers expand a leading ~, as the shell does not inside quotes.
    read = [*map(Path, names), *map(Path, map(os.path.expanduser, names))]
    if model:
        folder = Path(without_labels(str(model)))
        files = (file for file in folder.rglob("*") if not file.is_dir())
        read += [file for file in files if file.suffix.lower() not in _RESULT_SUFFIXES]
    for path in read:
        # Unlike Path.exists, this does not raise for a name that is too long to be a file's.
        if os.path.exists(path) and _would_replace(target, path):  # noqa: PTH110
            raise UserError(
                f"Writing {out} would overwrite {path}, which this command reads. "
                "Choose another name for the output."
            )


def check_outside(out: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output inside an input folder, where a later job would take it for an input."""
    place = Path(os.path.realpath(out))
    for folder in filter(os.path.isdir, map(str, filter(None, inputs))):
        if place.is_relative_to(os.path.realpath(folder)) and not is_stream(out):
            raise UserError(
                f"{out} is inside {folder}, which this command reads, so a resumed or later job "
                "would read these results too. Write them outside that folder."
            )


def _would_replace(out: Path, read: Path) -> bool:
    if out.is_dir():
        return read.resolve().is_relative_to(out)
    return any(file.is_file() and out.samefile(file) for file in [read, *read.rglob("*")])
