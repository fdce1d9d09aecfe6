"""Defines `Block`, which every format is read into, and makes blocks of lines and of table rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from keras_nli.inference.pausing import pausing

Kind = Literal["heading", "text", "item", "row"]

# Text that was wrapped for display has lines of about this many characters.
_WRAPPED_LINE = range(50, 131)
_BULLET = re.compile(r"(?:[•◦▪‣●○■·・]\s*|(?:[-*–—]|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.)\s+)(?=\S)")
_CLOSED_LINE = re.compile(r"[.!?:。！？：][*_\"”)]*$")
_COLUMN_GAP = re.compile(r"\t| \| | {3,}")
_MAX_ROW_CHARACTERS, _MAX_NAME_CHARACTERS = 250, 80


@dataclass(frozen=True, slots=True)
class Block:
    """A run of text that a reader sees as one thing.

    Attributes:
        kind: What it is.
        text: Its text. For a row, that is each value after its header.
        level: A heading's level, or else the number of lists that hold the block.
        span: Its offsets in the source, or None if it was extracted from markup.
        opens_paragraph: Whether it is set apart from the block before it.
    """

    kind: Kind
    text: str
    level: int = 0
    span: tuple[int, int] | None = None
    opens_paragraph: bool = True


def paragraph_blocks(
    source: str, lines: Sequence[tuple[int, int]], kind: Kind, level: int
) -> Iterator[Block]:
    """The blocks of a paragraph, whose `lines` are spans of `source`.

    Plain text has structure that no markup declares. A line stands alone unless it was wrapped, a
    bullet starts an item, and lines with the same number of columns are a table.
    """
    cells = [_COLUMN_GAP.split(source[start:end]) for start, end in lines]
    if len(lines) > 1 and len(cells[0]) > 2 and all(len(row) == len(cells[0]) for row in cells):
        for row, span in zip(cells[1:], lines[1:], strict=True):
            yield from row_blocks(zip(cells[0], row, strict=True), level, span)
        return
    for place, (start, end) in pausing(enumerate(_unwrapped(source, lines))):
        if kind != "heading" and (bullet := _BULLET.match(source, start, end)):
            yield Block(
                "item", source[bullet.end() : end], level + 1, (bullet.end(), end), not place
            )
        else:
            own_kind: Kind = "text" if place and kind == "item" else kind
            yield Block(own_kind, source[start:end], level, (start, end), not place)


def row_blocks(
    cells: Iterable[tuple[str, str]], level: int = 0, span: tuple[int, int] | None = None
) -> Iterator[Block]:
    """A row's headers and values, as "Plan: Team; Seats: 25".

    A wide row gives several blocks, which all start with the first cell, since that names the row.
    """
    named = [
        f"{header[:_MAX_NAME_CHARACTERS]}: {value}" if header else value
        for header, value in cells
        if value
    ]
    part, size = named[:1], 0
    for cell in named[1:]:
        if size and size + len(cell) > _MAX_ROW_CHARACTERS:
            yield Block("row", "; ".join(part), level, span)
            part, size = [named[0][:_MAX_NAME_CHARACTERS]], 0
        part.append(cell)
        size += len(cell) + 2
    if part:
        yield Block("row", "; ".join(part), level, span)


def _unwrapped(source: str, lines: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    before = ""
    for start, end in lines:
        line = source[start:end]
        was_wrapped = len(before) in _WRAPPED_LINE or line[:1].islower()
        if before and was_wrapped and not (_CLOSED_LINE.search(before[-4:]) or _BULLET.match(line)):
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
        before = line
    return joined
