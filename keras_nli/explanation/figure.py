"""Draws explained pairs as one PNG or SVG figure, for a paper."""

import math
from collections.abc import Sequence

import numpy as np

from keras_nli.explanation import alignment_plots, sections
from keras_nli.explanation.attention import outputs_by_level
from keras_nli.explanation.layout import POINTS_PER_INCH, Sheet
from keras_nli.explanation.occlusion import Case
from keras_nli.pages.plotting import SIGNED, canvas, render

_COLUMNS = 2
_MIN_INCHES = 6.5
_MAX_LINES = 6


def draw_cases(cases: Sequence[Case], format: str) -> bytes:
    """Render the cases in rows of two. Each is a sheet of text and photos above its plots."""
    plots = [
        [
            plot
            for inspection in case.inspections.values()
            for plot in alignment_plots.plots(inspection)
        ]
        for case in cases
    ]
    width = max([_MIN_INCHES, *(size[0] for each in plots for _, _, size in each)])
    sheets = [_sheet(case, width * POINTS_PER_INCH) for case in cases]
    heights = [
        [sheet.height / POINTS_PER_INCH, *(size[1] for _, _, size in each)]
        for sheet, each in zip(sheets, plots, strict=True)
    ]
    height = max(map(sum, heights)) + 0.15
    columns = min(len(cases), _COLUMNS)
    rows = math.ceil(len(cases) / columns)
    with canvas((1.03 * width * columns, height * rows)) as figure:
        cells = figure.subfigures(rows, columns, squeeze=False, wspace=0.03).flat
        for cell, sheet, each, used in zip(cells, sheets, plots, heights, strict=False):
            ratios = [*used, height - sum(used)]
            top, *parts = cell.subfigures(len(ratios), height_ratios=ratios)
            sheet.paint(top, sheet.height)
            for part, (_, paint, _) in zip(parts, each, strict=False):
                paint(part)
        return render(figure, format)


def _sheet(case: Case, width: float) -> Sheet:
    sheet = Sheet(width, size=10, indent=150 if len(case.inspections) > 1 else 98)
    sheet.space()
    for name, sentence in case.sentences.items():
        sheet.paragraph(name.capitalize(), sentence, _MAX_LINES)
    sheet.paragraph("Answer", sections.answer_line(case.pair, case.probabilities), max_lines=2)
    _add_photos(sheet, case)
    _add_probabilities(sheet, case)
    _add_occlusion_scores(sheet, case)
    for member, inspection in case.inspections.items():
        for kind, (_, meaning) in sections.STRIPS.items():
            if levels := outputs_by_level(inspection, kind):
                sheet.space()
                sheet.note(meaning)
            for level in levels:
                sections.add_strips(sheet, inspection, kind, level, f"{member} {level}", _MAX_LINES)
    return sheet


def _add_photos(sheet: Sheet, case: Case) -> None:
    """Add a row of overlays for each model with attention over regions, or else just the photo."""
    if not case.photo:
        return
    rows = case.word_maps(sections.WORDS_IN_A_ROW) or {"": []}
    for level, words in rows.items():
        sections.add_overlays(sheet, case.photo, words, level)


def _add_probabilities(sheet: Sheet, case: Case) -> None:
    """Add a table of the most probable classes' probabilities, in the run's order of labels."""
    labels, shown = list(case.probabilities), case.likeliest
    sheet.space()
    sheet.table(
        [labels[i] for i in shown],
        {name: [values[i] for i in shown] for name, values in case.probability_rows.items()},
    )


def _add_occlusion_scores(sheet: Sheet, case: Case) -> None:
    sheet.space()
    sheet.note(
        "Without a word, the answer's probability falls (blue) or rises (orange); "
        f"full colour is {case.full_colour_score:.2f}."
    )
    for side, falls in case.support.items():
        if falls:
            colors = SIGNED(0.5 + np.array(falls) / case.full_colour_score / 2)
            sheet.strip(side, case.words[side], colors, _MAX_LINES)
