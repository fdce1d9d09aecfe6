"""Draws the attention pictures for TensorBoard, sized to fit its default image card."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from keras_nli.explanation import alignment_plots, overlays, sections
from keras_nli.explanation.attention import outputs_by_level
from keras_nli.explanation.layout import POINTS_PER_INCH, Sheet
from keras_nli.inference.inspection import Sample
from keras_nli.pages.plotting import canvas, pixels

# The card's size in CSS pixels, each drawn as one point. The image has two pixels to a point, for
# high-density screens.
WIDTH, HEIGHT = 360, 215
_INCHES = (WIDTH / POINTS_PER_INCH, HEIGHT / POINTS_PER_INCH)
_DPI = 2 * POINTS_PER_INCH
_FONT_SIZE = 11
_ALIGNED_TOKENS = {"premise": 22, "hypothesis": 12}
_SUMS = {"premise": "Columns", "hypothesis": "Rows"}

# A picture's kind, the level or direction that it shows, its painter, and its size in inches.
Card = tuple[str, str, Callable[[Any], None], tuple[float, float]]


def draw_cards(sample: Sample, name: str) -> dict[str, np.ndarray]:
    """RGB pixels by tag: `KIND/NAME` for the first of a kind, `KIND/NAME/LEVEL` for the others."""
    drawn: dict[str, np.ndarray] = {}
    for kind, level, paint, size in _cards(sample):
        tag = f"{kind}/{name}"
        with canvas(size) as figure:
            paint(figure)
            drawn[f"{tag}/{level}" if tag in drawn else tag] = pixels(figure, _DPI)
    return drawn


def _cards(sample: Sample) -> Iterator[Card]:
    inspection = sample.inspection
    for level in outputs_by_level(inspection, "regions"):
        yield "co_attention", level, partial(_paint_regions, sample, level), _INCHES
    for name, kind in [("self_attention", "attention"), ("match", "match")]:
        for level in outputs_by_level(inspection, kind):
            yield name, level, partial(_paint_strips, sample, kind, level), _INCHES
    for name, paint, size in alignment_plots.plots(inspection):
        if name == "alignment":
            for side in reversed(outputs_by_level(inspection, "alignment")[""]):
                yield name, side, partial(_paint_alignment, sample, side), _INCHES
        else:
            yield name, "", paint, size


def _paint_regions(sample: Sample, level: str, figure: Any) -> None:
    assert sample.inspection.photo
    sheet = _sheet()
    sections.add_sentences(sheet, sample.pair, premise_lines=3, hypothesis_lines=2)
    sheet.paragraph("Answer", _answer(sample), max_lines=1)
    words = overlays.choose_words(sample.pair, sample.inspection, level, sections.WORDS_IN_A_ROW)
    sections.add_overlays(sheet, sample.inspection.photo, words, level)
    _fill(figure, sheet)


def _paint_strips(sample: Sample, kind: str, level: str, figure: Any) -> None:
    sheet = _sheet()
    sections.add_strips(sheet, sample.inspection, kind, level, name="", lines=4)
    sheet.paragraph("Answer", _answer(sample), max_lines=1)
    if level:
        sheet.paragraph("Level", level, max_lines=1)
    sheet.space()
    sheet.note(sections.STRIPS[kind][1])
    _fill(figure, sheet)


def _paint_alignment(sample: Sample, side: str, figure: Any) -> None:
    """Draw one direction of the alignment, with the premise across since a card is wide."""
    weights = outputs_by_level(sample.inspection, "alignment")[""][side]
    premise, hypothesis = map(partial(_alignment_labels, sample), ("premise", "hypothesis"))
    matrix = (weights.T if side == "premise" else weights)[: len(hypothesis), : len(premise)]
    sheet = _sheet()
    sheet.paragraph("Answer", _answer(sample), max_lines=1)
    sheet.note(f"Hypothesis down, premise across. {_SUMS[side]} sum to 1.")
    sheet.matrix(hypothesis, premise, matrix, bottom=HEIGHT)
    _fill(figure, sheet)


def _alignment_labels(sample: Sample, side: str) -> list[str]:
    tokens, limit = sample.inspection.tokens[side], _ALIGNED_TOKENS[side]
    labels = tokens[:limit]
    if len(tokens) > limit:
        labels[-1] = f"{labels[-1]} …"
    return labels


def _sheet() -> Sheet:
    return Sheet(WIDTH, _FONT_SIZE, indent=62)


def _fill(figure: Any, sheet: Sheet) -> None:
    figure.set_layout_engine(None)  # A sheet needs none, and an engine draws everything twice.
    sheet.paint(figure, HEIGHT)


def _answer(sample: Sample) -> str:
    return sections.answer_line(sample.pair, sample.probabilities)
