"""Plots of the alignment between two sentences, as a matrix or between their trees."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from keras_nli.escaping import visible
from keras_nli.explanation.attention import outputs_by_level
from keras_nli.explanation.direction import direction, left_to_right
from keras_nli.explanation.layout import shorten
from keras_nli.inference.inspection import Inspection
from keras_nli.pages.plotting import BLUE, SHADES
from keras_nli.text.features import SIDES

MAX_TOKENS = 60


def plots(
    inspection: Inspection,
) -> Iterator[tuple[str, Callable[[Any], None], tuple[float, float]]]:
    """Yield the name, drawing function and size in inches of each plot that the outputs allow."""
    directions = outputs_by_level(inspection, "alignment").get("")
    if not directions or not all(inspection.words.values()):
        return
    if inspection.trees:
        characters = max(sum(map(_cell_width, x[:MAX_TOKENS])) for x in inspection.words.values())
        yield (
            "trees",
            partial(paint_trees, inspection=inspection),
            (max(6, 0.085 * characters), 4.6),
        )
    longest = min(max(map(len, inspection.tokens.values())), MAX_TOKENS)
    size = (0.8 + len(directions) * (1.6 + 0.21 * longest), 1.9 + 0.21 * longest)
    yield "alignment", partial(paint_alignment, inspection=inspection), size


def paint_alignment(figure: Any, inspection: Inspection) -> None:
    """The alignment in each direction that the model has, with the premise down the side."""
    sides = outputs_by_level(inspection, "alignment")[""]
    premise, hypothesis = (
        [shorten(token, 100, 9) for token in inspection.tokens[side][:MAX_TOKENS]] for side in SIDES
    )
    across = left_to_right(hypothesis)
    hypothesis = [hypothesis[i] for i in across]
    titles = {
        "premise": "Premise to hypothesis: rows sum to 1",
        "hypothesis": "Hypothesis to premise: columns sum to 1",
    }
    for axes, (side, weights) in zip(
        figure.subplots(1, len(sides), squeeze=False)[0], sides.items(), strict=True
    ):
        matrix = (weights if side == "premise" else weights.T)[: len(premise), across]
        image = axes.imshow(matrix, cmap=SHADES, vmin=0, vmax=1, aspect="auto")
        axes.set_yticks(range(len(premise)), premise)
        axes.set_xticks(
            range(len(hypothesis)), hypothesis, rotation=60, ha="right", rotation_mode="anchor"
        )
        axes.set_title(titles[side])
    figure.colorbar(image, ax=axes, shrink=0.7)


def paint_trees(figure: Any, inspection: Inspection) -> None:
    """The two trees facing each other, with each hypothesis node joined to its best match."""
    axes, places = figure.subplots(), {}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        tree, spans = inspection.trees[side].nodes, inspection.trees[side].spans
        words = list(map(visible, inspection.words[side]))
        widths = np.array(list(map(_cell_width, words)))
        centres = (np.cumsum(widths) - widths / 2) / widths.sum()
        if direction(words) == "rtl":
            centres = 1 - centres
        x = np.array([(centres[first] + centres[last]) / 2 for first, last in spans])
        y = sign * (0.3 + (tree[: len(spans), 3] - 1) / tree[:, 3].max())
        places[side] = np.stack([x, y], 1)
        for node in range(1, len(spans), 2):
            path = [tree[node, 1] - 1, node, tree[node, 2] - 1]
            axes.plot(x[path], y[path], color="0.25", linewidth=1, marker="o", markersize=2.5)
        for word, place in zip(words, places[side][::2], strict=True):
            box = {"color": "white", "pad": 1}
            axes.text(*place, word, ha="center", va="top" if sign > 0 else "bottom", bbox=box)
    for start, weights in zip(
        places["hypothesis"],
        outputs_by_level(inspection, "alignment")[""]["hypothesis"],
        strict=True,
    ):
        ends = np.stack([start, places["premise"][weights.argmax()]], 1)
        axes.plot(
            *ends,
            color=BLUE,
            alpha=min(1.0, 0.15 + weights.max()),
            linestyle="--",
            linewidth=1,
            zorder=1,
        )
    axes.set_title(
        "Premise above, hypothesis below. Dashes: each hypothesis node's best match", loc="left"
    )
    axes.set_axis_off()


def _cell_width(token: str) -> float:
    return 1.5 + sum(2 if ord(character) > 0x2E7F else 1 for character in token)
