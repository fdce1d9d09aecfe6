"""Writes the HTML page of `evaluate --report`."""

import heapq
from pathlib import Path
from typing import Any

from keras_nli import storage
from keras_nli.inference.provenance import Provenance
from keras_nli.pages.plotting import BLUE, ORANGE, canvas, render
from keras_nli.pages.rendering import data_uri, render_page

# With more classes, a confusion matrix is unreadable, and it grows with their square.
_MAX_MATRIX_CLASSES = 30
_MAX_CONFUSIONS = 100


def write_report(path: Path, model: Provenance, results: dict[str, dict[str, Any]]) -> None:
    page = render_page(
        "report.html",
        run=model.name,
        unit="text" if model.settings.single_texts else "pair",
        description=model.description,
        results=results,
        confusions={
            name: _commonest_confusions(figures["confusion"])
            for name, figures in results.items()
            if len(figures["confusion"]) > _MAX_MATRIX_CLASSES
        },
        plots={
            name: _calibration_plot(figures["calibration"]) for name, figures in results.items()
        },
    )
    storage.write_text(path, page)


def _commonest_confusions(confusion: dict[str, dict[str, int]]) -> list[tuple[str, str, int]]:
    """The gold label, the answer and the number of pairs, for the commonest kinds of mistake."""
    mistakes = (
        (gold, answer, count)
        for gold, row in confusion.items()
        for answer, count in row.items()
        if count and answer != gold
    )
    return heapq.nlargest(_MAX_CONFUSIONS, mistakes, key=lambda mistake: mistake[2])


def _calibration_plot(calibration: dict[str, Any]) -> str:
    with canvas((4.2, 3.6)) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color="0.6", linestyle=":", label="perfect")
        for name, color, marker, line in [("before", ORANGE, "s", "--"), ("after", BLUE, "o", "-")]:
            bins = calibration[name]["bins"]
            x, y = ([each[key] for each in bins] for key in ("confidence", "accuracy"))
            axes.plot(x, y, line, color=color, label=f"{name} scaling", marker=marker, markersize=4)
        axes.set(xlabel="confidence", ylabel="accuracy", xlim=(0, 1.02), ylim=(0, 1.02))
        axes.legend(frameon=False, loc="upper left")
        return data_uri(render(figure, "svg"), "svg+xml")
