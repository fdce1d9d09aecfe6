"""Renders explained pairs as one HTML page."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from keras_nli.data.pair import Photo
from keras_nli.explanation import alignment_plots, overlays
from keras_nli.explanation.attention import outputs_by_level, tokens_of_output
from keras_nli.explanation.direction import direction, runs
from keras_nli.explanation.occlusion import Case
from keras_nli.explanation.sections import STRIPS
from keras_nli.inference.inspection import Inspection
from keras_nli.pages.plotting import PINK, canvas, render
from keras_nli.pages.rendering import data_uri, render_page

_WORDS = 4
_CAVEAT = "Attention shows where the model looked, not what decided it."


@dataclass(frozen=True)
class Cell:
    """One shaded token. If it attends to the photo, `opacities` has each region's, in percent."""

    token: str
    value: str
    shade: float
    opacities: str
    peak: str


def render_cases(run: str, cases: Sequence[Case]) -> str:
    return render_page(
        "explanation.html",
        run=run,
        cases=cases,
        pink=PINK,
        direction=direction,
        runs=runs,
        photo_uri=_photo_uri,
        word_pictures=_word_pictures,
        strips=_strips,
        plots=_plots,
    )


def _word_pictures(case: Case) -> dict[str, list[tuple[overlays.WordMap, str, float]]]:
    if not case.photo:
        return {}
    photo = overlays.load_square(case.photo, 224)
    return {
        name: [
            (word, _jpeg_uri(overlays.overlay(photo, word.weights)), overlays.peak(word.weights))
            for word in words
        ]
        for name, words in case.word_maps(_WORDS).items()
    }


def _strips(inspection: Inspection) -> Iterator[tuple[str, str, dict[str, list[Cell]]]]:
    """Yield a title, a note and rows of tokens for each kind of output that the model has.

    A sentence's attention over photo regions is attached to its first row of tokens. If the
    sentence has no row, one is added for it.
    """
    unshown = _by_row(inspection, "regions")
    for kind, (shades, meaning) in STRIPS.items():
        rows = {}
        for (level, side), values in _by_row(inspection, kind).items():
            figures = [f"{x:.0%}" if kind == "attention" else f"{x:.2f}" for x in values]
            tokens, regions = (
                tokens_of_output(inspection, kind, level, side),
                unshown.pop((level, side), None),
            )
            rows[f"{level} {side}".strip()] = _cells(tokens, figures, shades(values), regions)
        if rows:
            note = f"{meaning} {_CAVEAT}" if kind == "attention" else meaning
            yield kind.capitalize(), note, rows
    rows = {}
    for (level, side), regions in unshown.items():
        tokens = tokens_of_output(inspection, "regions", level, side)
        blanks, zeros = [""] * len(tokens), np.zeros(len(tokens))
        rows[f"{level} {side}".strip()] = _cells(tokens, blanks, zeros, regions)
    if rows:
        yield "Attention to the photo", _CAVEAT, rows


def _by_row(inspection: Inspection, kind: str) -> dict[tuple[str, str], np.ndarray]:
    """One kind of output, by its level and its side."""
    return {
        (level, side): values
        for level, sides in outputs_by_level(inspection, kind).items()
        for side, values in sides.items()
    }


def _cells(
    tokens: list[str], values: list[str], shades: np.ndarray, regions: np.ndarray | None
) -> list[Cell]:
    cells = []
    for i, token in enumerate(tokens):
        opacities = peak = ""
        if regions is not None:
            opacities = " ".join(f"{100 * x:.0f}" for x in overlays.opacities(regions[i]).flat)
            peak = f"{overlays.peak(regions[i]):.1f}"
        cells.append(Cell(token, values[i], shades[i], opacities, peak))
    return cells


def _plots(inspection: Inspection) -> dict[str, str]:
    uris = {}
    for name, paint, size in alignment_plots.plots(inspection):
        with canvas(size) as figure:
            paint(figure)
            uris[name] = data_uri(render(figure, "svg"), "svg+xml")
    return uris


def _photo_uri(photo: Photo) -> str:
    return _jpeg_uri(overlays.load_square(photo, 320))


def _jpeg_uri(picture: Image.Image) -> str:
    picture.save(content := io.BytesIO(), "JPEG", quality=88)
    return data_uri(content.getvalue(), "jpeg")
