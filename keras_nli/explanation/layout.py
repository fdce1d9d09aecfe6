"""Lays out text, shaded tokens and photos from the top of a picture down, so that none is clipped.

All lengths are in points.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import LoadFlags
from matplotlib.patches import Rectangle
from PIL import Image

from keras_nli.escaping import visible
from keras_nli.explanation.direction import direction, left_to_right
from keras_nli.pages.plotting import FONT, GREY, SHADES, ink_on

POINTS_PER_INCH = 72
_MARGIN = 2
_GAP = 3
_SMALL = 0.88  # The size of notes and labels, relative to the text's.
# Without these marks, an SVG's viewer would put a line's last full stop at its right.
_RIGHT_TO_LEFT = "\N{RIGHT-TO-LEFT EMBEDDING}{}\N{POP DIRECTIONAL FORMATTING}"


@dataclass(frozen=True)
class Panel:
    """A square photo over its title and a note, with a short badge in its corner."""

    photo: Image.Image
    title: str = ""
    note: str = ""
    badge: str = ""


class Sheet:
    """A column of a fixed width, which grows as things are added.

    Attributes:
        size: The font size.
        indent: The room at the left for each row's label.
    """

    def __init__(self, width: float, size: float, indent: float) -> None:
        self.width, self.size, self.indent = width, size, indent
        self.height: float = _MARGIN
        self._line = 1.24 * size
        self._right = width - _MARGIN
        self._drawing_steps: list[Callable[[Any], Any]] = []

    def paint(self, figure: Any, height: float) -> None:
        """Fill a figure or subfigure that is as wide as the sheet, and `height` high."""
        axes = figure.add_axes((0, 0, 1, 1))
        for draw in self._drawing_steps:
            draw(axes)
        axes.set(xlim=(0, self.width), ylim=(height, 0))
        axes.set_axis_off()

    def space(self) -> None:
        self.height += self._line / 2

    def note(self, text: str) -> None:
        for line in wrap(text, self._right - _MARGIN, _SMALL * self.size, max_lines=2):
            self._text(line, _MARGIN, self.height, size=_SMALL * self.size, color=GREY)
            self.height += _SMALL * self._line
        self.height += _GAP

    def paragraph(self, label: str, text: str, max_lines: int) -> None:
        self._label(label, self.height)
        is_right_to_left = direction([text]) == "rtl"
        for line in wrap(text, self._right - self.indent, self.size, max_lines):
            if is_right_to_left:
                self._text(_RIGHT_TO_LEFT.format(line), self._right, self.height, ha="right")
            else:
                self._text(line, self.indent, self.height)
            self.height += self._line

    def strip(self, label: str, tokens: Sequence[str], colors: Any, max_lines: int) -> None:
        """Tokens on their colours. An ellipsis stands for those past `max_lines`."""
        self._label(label, self.height + _GAP / 2)
        base = direction(tokens)
        room = self._right - self.indent - 2 * self.size  # This leaves room for the ellipsis.
        lines: list[list[tuple[str, float, Any]]] = [[]]
        for token, color in zip(tokens, colors, strict=True):
            text = shorten(token, room - 2 * _GAP, self.size)
            width = text_width(text, self.size) + 2 * _GAP
            if width + sum(taken + 1 for _, taken, _ in lines[-1]) > room:
                if len(lines) == max_lines:
                    lines[-1].append(("…", self.size, (1, 1, 1)))
                    break
                lines.append([])
            lines[-1].append((text, width, color))
        for line in lines:
            used = sum(width + 1 for _, width, _ in line)
            left = self._right - used if base == "rtl" else self.indent
            for i in left_to_right([text for text, _, _ in line], base):
                text, width, color = line[i]
                self._cell(text, left, width, color)
                left += width + 1
            self.height += self._line + _GAP + 1
        self.height += _GAP - 1

    def table(self, columns: Sequence[str], rows: dict[str, Sequence[float]]) -> None:
        """Probabilities, shaded from 0 to 1."""
        width = min((self._right - self.indent) / len(columns), 10 * self.size)
        lefts = self.indent + width * np.arange(len(columns))
        names = [wrap(column, width - _GAP, self.size, max_lines=4) for column in columns]
        self.height += self._line * max(map(len, names))
        for left, lines in zip(lefts, names, strict=True):
            top = self.height - len(lines) * self._line
            for i, line in enumerate(lines):
                self._text(line, left + width / 2, top + i * self._line, ha="center")
        self.height += 1
        for label, values in rows.items():
            self._label(label, self.height + _GAP / 2)
            for left, value in zip(lefts, values, strict=True):
                self._cell(f"{value:.2f}", left, width - 1, SHADES(value))
            self.height += self._line + _GAP + 1

    def matrix(
        self, rows: Sequence[str], columns: Sequence[str], values: np.ndarray, bottom: float
    ) -> None:
        """Values shaded from 0 to 1, which with their labels fill the sheet down to `bottom`."""
        order = left_to_right(columns)
        columns, values = [columns[i] for i in order], values[:, order]
        size = _SMALL * self.size
        room = 5 * size  # For the columns' labels, which slant at 45 degrees.
        top, foot = self.height, bottom - _MARGIN - 0.71 * (room + size)
        self._image(SHADES(values), (self.indent, self._right, foot, top), interpolation="none")
        for i, row in enumerate(rows):
            middle = top + (i + 0.5) * (foot - top) / len(rows)
            label = shorten(row, self.indent - _MARGIN - _GAP, size)
            self._text(label, self.indent - _GAP, middle - self._line / 2, size=size, ha="right")
        slant = {"size": size, "ha": "right", "rotation": 45, "rotation_mode": "anchor"}
        for i, column in enumerate(columns):
            middle = self.indent + (i + 0.5) * (self._right - self.indent) / len(columns)
            self._text(shorten(column, room, size), middle + _GAP, foot - _GAP, **slant)
        self.height = bottom

    def photos(self, panels: Sequence[Panel], columns: int) -> None:
        """One row, with room for `columns` panels."""
        side = (self._right - _MARGIN + _GAP) / columns - _GAP
        top, bottom = self.height + _GAP, self.height + _GAP + side
        small = _SMALL * self.size
        for column, panel in enumerate(panels):
            left = _MARGIN + column * (side + _GAP)
            centre = left + side / 2
            self._image(panel.photo, (left, left + side, bottom, top))
            self._text(shorten(panel.title, side, self.size), centre, bottom + 1, ha="center")
            note = shorten(panel.note, side + _GAP, small)
            self._text(note, centre, bottom + self._line, ha="center", size=small, color=GREY)
            if panel.badge:
                plate = {"color": "white", "alpha": 0.85, "pad": 1, "linewidth": 0}
                self._text(panel.badge, left + 1, top - 2, size=small, bbox=plate)
        self.height = bottom + 2 * self._line + 1

    def _image(self, image: Any, extent: tuple[float, ...], **style: Any) -> None:
        self._drawing_steps.append(
            lambda axes: axes.imshow(image, extent=extent, aspect="auto", **style)
        )

    def _label(self, label: str, top: float) -> None:
        size = _SMALL * self.size
        text = shorten(label, self.indent - _MARGIN - _GAP, size)
        self._text(text, _MARGIN, top, size=size, color=GREY)

    def _cell(self, text: str, left: float, width: float, color: Any) -> None:
        box = ((left, self.height), width, self._line + _GAP)
        self._drawing_steps.append(lambda axes: axes.add_artist(Rectangle(*box, color=color, lw=0)))
        self._text(text, left + width / 2, self.height + _GAP / 2, ha="center", color=ink_on(color))

    def _text(self, text: str, x: float, top: float, **style: Any) -> None:
        baseline, style = top + 0.95 * self.size, {"size": self.size, **style}
        self._drawing_steps.append(
            lambda axes: axes.text(x, baseline, text, in_layout=False, **style)
        )


def wrap(text: str, width: float, size: float, max_lines: int) -> list[str]:
    """Lines that fit, broken at spaces where there are any. An ellipsis marks what is cut."""
    rest = " ".join(visible(text).split())
    lines: list[str] = []
    while len(lines) < max_lines - 1 and (count := _fitting(rest, width, size)) < len(rest):
        space = rest.rfind(" ", count // 2, count + 1)
        end = space if space > 0 else count
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines, shorten(rest, width, size)]


def shorten(text: str, width: float, size: float) -> str:
    """One line that fits, with control characters written out."""
    text = " ".join(visible(text).split())
    if _fitting(text, width, size) == len(text):
        return text
    return text[: _fitting(text, width - text_width("…", size), size)] + "…"


def text_width(text: str, size: float) -> float:
    return size * sum(map(_advance, text))


def _fitting(text: str, width: float, size: float) -> int:
    """How many of the first characters fit."""
    for count, character in enumerate(text):
        width -= size * _advance(character)
        if width < 0:
            return count
    return len(text)


@cache
def _advance(character: str) -> float:
    """A character's width in ems. Those of other fonts, such as Chinese, are about square."""
    font = font_manager.get_font(font_manager.findfont(FONT))
    if unicodedata.east_asian_width(character) in "WF" or not font.get_char_index(ord(character)):
        return 1.15  # The width of the missing-glyph box, which is the widest.
    font.set_size(100, POINTS_PER_INCH)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
