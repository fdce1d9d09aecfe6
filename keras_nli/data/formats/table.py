"""Defines what every format's reader returns, and words the messages about a source."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ROW_CHARACTERS, MAX_TITLE_ROWS

# The number of a row, and its cells by column.
NamedCells = tuple[int, dict[str, Any]]
Numbered = TypeVar("Numbered", bound=tuple[int, Any])

_HEAD_ROWS = 4 * MAX_TITLE_ROWS


@dataclass(frozen=True)
class Table:
    """The rows of a source, whatever its format.

    Attributes:
        rows: A function that starts a new pass over the numbered rows.
        unit: What the row numbers count in messages: "line", "row" or "item".
        class_names: The class names of integer labels, by column, if the source stores them.
    """

    rows: Callable[[], Iterator[NamedCells]]
    unit: str = "line"
    class_names: Mapping[str, list[str]] = field(default_factory=dict)


class Origin:
    """Where rows come from, named at the start of every error and notice about them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._told: set[str] = set()

    def error(self, number: int | None, problem: str, unit: str = "line") -> UserError:
        place = "" if number is None else f", {unit} {number}"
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
