"""Renders self-contained HTML pages, which escape every value and load nothing from outside."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.colors import to_hex

from keras_nli.escaping import visible
from keras_nli.pages.plotting import SHADES, SIGNED, ink_on


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _style(color: Sequence[float]) -> str:
    return f"background:{to_hex((color[0], color[1], color[2]))};color:{ink_on(color)}"


_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    finalize=lambda value: visible(value) if type(value) is str else value,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters |= {
    "percent": "{:.1%}".format,
    "points": lambda x: f"{100 * x:+.1f}",
    "thousands": "{:,}".format,
    "shade": lambda x: _style(SHADES(float(x))),
    "signed_shade": lambda x: _style(SIGNED(0.5 + float(x) / 2)),
}


def render_page(template: str, **values: Any) -> str:
    page = _environment.get_template(template).render(values)
    return page.encode(errors="replace").decode()  # A file name may not be valid Unicode.
