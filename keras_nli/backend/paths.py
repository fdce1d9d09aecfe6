"""Works around TensorFlow reading the path of a SavedModel's variables as a glob pattern."""

import atexit
import shutil
import tempfile
from pathlib import Path

_GLOB_CHARACTERS = frozenset("*?[\\")


def literal_path(folder: Path) -> Path:
    """A path to `folder` that has no glob characters: its own, or else a symbolic link.

    Escaping would not do, since TensorFlow both matches the path and opens it. A link lasts until
    the process ends, because a loaded SavedModel goes on referring to its assets by path.
    """
    if _GLOB_CHARACTERS.isdisjoint(str(folder)):
        return folder
    link = Path(tempfile.mkdtemp(prefix="keras-nli-"), "link")
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    link.symlink_to(folder.resolve(), target_is_directory=True)
    return link
