"""Defines what every format's reader gives, and words the messages about a source."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ROW_CHARACTERS, MAX_TITLE_ROWS

# The number of a row, and its cells by column.
NamedCells = tuple[int, dict[str, Any]]
# Starts a new pass over the rows of a source.
Table = Callable[[], Iterator[NamedCells]]
Numbered = TypeVar("Numbered", bound=tuple[int, Any])

_HEAD_ROWS = 4 * MAX_TITLE_ROWS


class Origin:
    """Where rows come from, named at the start of every error and notice about them.

    Attributes:
        unit: What the numbers of rows count. The format's reader sets it, if not to lines.
        class_names: The class names of integer labels, by column, if the format stores them.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.unit = path, "line"
        self.class_names: dict[str, list[str]] = {}
        self._told: set[str] = set()

    def error(self, number: int | None, problem: str) -> UserError:
        place = "" if number is None else f", {self.unit} {number}"
        return UserError(f"{self.path}{place}: {problem}")

    def tell(self, assumption: str) -> None:
        """Give a notice, once however often the rows are read."""
        if assumption not in self._told:
            self._told.add(assumption)
            notice(f"{self.path}: {assumption}")


def head_of(rows: Iterable[Numbered]) -> list[Numbered]:
    """The first rows, from which a table's layout is judged. Of long rows, fewer are taken."""
    head: list[Numbered] = []
    size = 0
    for row in rows:
        head.append(row)
        size += len(str(row[1]))
        if len(head) == _HEAD_ROWS or size > MAX_ROW_CHARACTERS:
            break
    return head
