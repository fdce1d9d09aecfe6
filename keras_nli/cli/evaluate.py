"""`keras-nli evaluate`: score a run on labelled files, and print the metrics."""

from functools import partial
from typing import Any

import click
from rich import box
from rich.table import Column, Table

import keras_nli
from keras_nli.cli.options import (
    cache_photos_option,
    labels_option,
    reading_options,
    runtime_option,
)
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo, notice, stage, stdout
from keras_nli.escaping import json_text
from keras_nli.runs.folder import RunFolder

# With more classes, a confusion matrix does not fit a terminal.
_MOST_COLUMNS = 6


@click.command()
@click.argument("run", required=False)
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option("--images", metavar="FOLDER", help="The photos. By default, the run's own folder.")
@click.option(
    "--photos",
    type=click.Choice(["true", "shuffled", "blank"]),
    default="true",
    help="Show the model the wrong photos, or none, to see how much it relies on them.",
)
@click.option("--given-parses", is_flag=True, help="Give a tree model the files' own parses.")
@click.option("--report", metavar="FILE", help="Also write a self-contained HTML page.")
@click.option("--against", metavar="OTHER_RUN", help="Compare with another run, pair by pair.")
@runtime_option
@cache_photos_option
@reading_options
@labels_option
@needs_tensorflow
def evaluate(
    run: str | None,
    files: tuple[str, ...],
    as_json: bool,
    runtime: str,
    cache_photos: bool,
    against: str | None,
    **options: Any,
) -> None:
    """Score RUN on each FILE. By default, the newest run on its recipe's test sets."""
    from keras_nli.inference.loading import engine_of

    if run is None:
        run = str(RunFolder.newest().path)
        notice(f"Evaluating {run}.")
    with stage("Evaluating"):
        load = partial(keras_nli.load, runtime=runtime, cache_photos=cache_photos)
        predictor, other = load(run), load(against) if against else None
        results = keras_nli.evaluate(predictor, files, against=other, **options)
    if as_json:
        echo(json_text(results, indent=2))
    else:
        for name, figures in results.items():
            _show(name, figures, "texts" if engine_of(predictor).reads_texts else "pairs")


def _show(name: str, figures: dict[str, Any], rows: str) -> None:
    low, high = figures["interval"]
    coverage = figures.get("photo_coverage")
    photos = "" if coverage is None else f", {coverage:.1%} with a photo"
    if missing := figures.get("missing_photos"):
        photos += f", {missing:,} scored without the photo that they name"
    if skipped := figures["skipped"]:
        photos += f" ({skipped:,} rows left out)"
    stdout.print(f"{name}: {figures['count']:,} {rows}{photos}", style="bold", soft_wrap=True)
    stdout.print(f"  Accuracy  {figures['accuracy']:.1%}  (95% interval {low:.1%} to {high:.1%})")
    stdout.print(f"  Majority  {figures['majority']:.1%}")
    if "micro_f1" in figures:
        stdout.print(f"  Micro-F1  {figures['micro_f1']:.3f}")
    stdout.print(f"  Macro-F1  {figures['macro_f1']:.3f}")
    if "published" in figures:
        stdout.print(f"  Published {figures['published']:.1%}")
    if other := figures.get("against"):
        gap = f"{100 * other['difference']:+.1f} points, p = {other['p_value']:.2g}"
        stdout.print(
            f"  Against   {other['accuracy']:.1%} of {other['run']}: {gap}", soft_wrap=True
        )
    if "bracket_f1" in figures:
        stdout.print(f"  Parser    {figures['bracket_f1']:.1%} bracket F1")
    is_small = 0 < len(figures.get("confusion", ())) <= _MOST_COLUMNS
    stdout.print(_confusion(figures) if is_small else _recalls(figures))


def _recalls(figures: dict[str, Any]) -> Table:
    table = Table("class", Column("recall", justify="right"), box=box.SIMPLE_HEAD)
    for label, recall in figures["recall"].items():
        table.add_row(label, f"{recall:.1%}")
    return table


def _confusion(figures: dict[str, Any]) -> Table:
    table = Table("gold \\ predicted", box=box.SIMPLE_HEAD)
    for heading in [*figures["confusion"], "recall"]:
        table.add_column(heading, justify="right")
    for label, row in figures["confusion"].items():
        recall = figures["recall"].get(label)
        table.add_row(
            label, *(f"{n:,}" for n in row.values()), "" if recall is None else f"{recall:.1%}"
        )
    return table
