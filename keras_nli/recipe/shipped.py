"""Finds the recipes that ship with the package."""

from pathlib import Path

from keras_nli.errors import UserError, did_you_mean

_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel; beside it in a clone.
FOLDER = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"
TABLES = FOLDER / "tables"


def shipped(folder: Path = FOLDER) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def locate(name: str | Path, beside: Path = Path(), folder: Path = FOLDER) -> Path:
    """The file for a path or a shipped recipe's name. An existing path takes precedence."""
    try:
        for candidate in (beside / name, folder / name, folder / f"{name}.yaml"):
            if candidate.is_file():
                return candidate
    except (OSError, ValueError):
        pass  # Not a possible file name: reported below.
    hint = did_you_mean(Path(name).stem, shipped(folder))
    listing = "recipes list" if folder == FOLDER else "reproduce --help"
    raise UserError(
        f"'{name}' is neither a file nor a shipped name.{hint} See `keras-nli {listing}`."
    )


def purpose(path: Path) -> str:
    """The first line of a recipe's opening comment."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("#").strip()
