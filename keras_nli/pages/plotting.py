"""Creates and renders matplotlib figures, in one style for TensorBoard, pages and papers."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from PIL import Image

from keras_nli.console import notice

# Both palettes are safe for colour-blind readers: shades of one hue, and blue against orange.
SHADES = matplotlib.colormaps["Blues"]
BLUE, ORANGE = "#0072b2", "#d55e00"
PINK = "#e6007e"  # Attention on a grey photo, where only its strength must be seen.
GREY = "#444c56"
SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "#f7f7f7", BLUE])

FONT = "DejaVu Sans"
_CJK_FONTS = re.compile("Noto Sans CJK|Source Han Sans|WenQuanYi|PingFang|YaHei|Arial Unicode")


def ink_on(color: Sequence[float]) -> str:
    """The colour of text that can be read on that background."""
    return "white" if np.dot(color[:3], [0.3, 0.59, 0.11]) < 0.47 else "black"


@contextmanager
def canvas(size: tuple[float, float]) -> Iterator[Figure]:
    """Yield a figure that draws users' text literally, in any script, never as TeX or mathtext."""
    style: Any = {
        "text.parse_math": False,
        "text.usetex": False,
        "font.family": [FONT, *_cjk_fonts(), "sans-serif"],
        "text.hinting": "no_hinting",  # Text is then as wide as `Sheet` measures it, at any dpi.
        "svg.fonttype": "none",
        "font.size": 9,
        "axes.titlesize": 9,
    }
    with matplotlib.rc_context(style):
        yield Figure(size, layout="constrained")


def render(figure: Figure, format: str = "png", dpi: int = 130) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings(record=True, action="always") as caught:
        figure.savefig(content, format=format, dpi=dpi)
    # An SVG holds text as text, and leaves the glyphs to its viewer.
    if format != "svg" and any("missing from" in str(warning.message) for warning in caught or ()):
        _tell_of_missing_font()
    return content.getvalue()


def pixels(figure: Figure, dpi: int) -> np.ndarray:
    """Render a figure as an RGB array of uint8, `[height, width, 3]`."""
    uncompressed = io.BytesIO(render(figure, "tiff", dpi))
    return np.asarray(Image.open(uncompressed).convert("RGB"))


@cache
def _cjk_fonts() -> list[str]:
    names = {font.name for font in font_manager.fontManager.ttflist}
    return sorted(filter(_CJK_FONTS.search, names))[:1]


@cache
def _tell_of_missing_font() -> None:
    notice("Some characters are drawn as boxes. For Chinese or Japanese, install Noto Sans CJK.")
