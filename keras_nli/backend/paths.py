"""Works around TensorFlow reading the path of a SavedModel's variables as a glob pattern."""

from pathlib import Path

from keras_nli import storage

_GLOB_CHARACTERS = frozenset("*?[\\")


def literal_path(folder: Path) -> Path:
    """A path to `folder` that has no glob characters: its own, or else a symbolic link.

    Escaping would not do, since TensorFlow both matches the path and opens it. A link lasts until
    the process ends, because a loaded SavedModel goes on referring to its assets by path.
    """
    if _GLOB_CHARACTERS.isdisjoint(str(folder)):
        return folder
    link = storage.scratch_for(literal_path) / "link"
    link.symlink_to(folder.resolve(), target_is_directory=True)
    return link
