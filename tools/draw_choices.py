"""Draws the README's table of models as a chart, so that the two always agree.

python tools/draw_choices.py README.md docs/choices.png
"""

import itertools
from pathlib import Path

import click
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from keras_nli.pages.plotting import canvas, render

PANELS = {"Test": "SNLI test set", "Hard": "Its hard subset", "Lexical": "Lexical test set"}
# Okabe and Ito's palette, which is safe for colour-blind readers.
COLORS = ["#999999", "#56b4e9", "#0072b2", "#d55e00", "#000000"]
POINTS_A_MILLION = 13


def read_table(page: Path) -> list[dict[str, str]]:
    lines = page.read_text(encoding="utf-8").splitlines()
    table = itertools.dropwhile(lambda line: not line.startswith("| Model |"), lines)
    cells = [
        [cell.strip(" *") for cell in line.strip("|").split("|")]
        for line in itertools.takewhile(bool, table)
    ]
    if not cells:
        raise click.ClickException(f"{page} has no table whose first column is Model.")
    return [dict(zip(cells[0], row, strict=True)) for row in cells[2:]]


def number(cell: str) -> float:
    return float(cell.split()[0].removesuffix("M"))


def draw(axes: Axes, rows: list[dict[str, str]], column: str) -> None:
    for row, color in zip(rows, COLORS, strict=True):
        axes.scatter(
            number(row["Speed"]),
            number(row[column]),
            POINTS_A_MILLION * number(row["Parameters"]),
            color,
            edgecolors="white",
            label=f"{row['Model']}, {row['Parameters']}",
        )
    axes.set(title=PANELS[column], xscale="log", xlabel="Speed, relative to ESIM")
    axes.set_xticks([0.1, 0.3, 1, 3], ["0.1", "0.3", "1", "3"])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.margins(0.15, 0.12)
    axes.grid(color="#eeeeee")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


@click.command(help=__doc__)
@click.argument("page", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def main(page: Path, out: Path) -> None:
    rows = read_table(page)
    with canvas((8.5, 2.9)) as figure:
        panels = figure.subplots(1, len(PANELS), sharex=True)
        for axes, column in zip(panels, PANELS, strict=True):
            draw(axes, rows, column)
        panels[0].set_ylabel("Accuracy, %")
        figure.legend(
            *panels[0].get_legend_handles_labels(),
            title="Area shows parameters",
            loc="outside right center",
            # On white, the legend's dots would look like the last panel's data.
            facecolor="#f2f2f2",
            edgecolor="none",
            labelspacing=1.6,
            handletextpad=1.2,
            borderpad=1.4,
        )
        out.write_bytes(render(figure))


if __name__ == "__main__":
    main()
