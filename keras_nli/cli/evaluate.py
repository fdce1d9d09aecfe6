"""`keras-nli evaluate`: score a run on labelled files, and print the metrics."""

from typing import Any

import click
from rich import box
from rich.table import Table

import keras_nli
from keras_nli.cli.options import cache_photos_option, labels_option, reading_options
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo, notice, stdout
from keras_nli.escaping import json_text
from keras_nli.runs.folder import RunFolder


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
@cache_photos_option
@reading_options
@labels_option
@needs_tensorflow
def evaluate(
    run: str | None,
    files: tuple[str, ...],
    as_json: bool,
    cache_photos: bool,
    against: str | None,
    **options: Any,
) -> None:
    """Score RUN on each FILE. By default, the newest run on its recipe's test sets."""
    if run is None:
        run = str(RunFolder.newest().path)
        notice(f"Evaluating {run}.")
    predictor = keras_nli.load(run, cache_photos=cache_photos)
    other = keras_nli.load(against, cache_photos=cache_photos) if against else None
    results = keras_nli.evaluate(predictor, files, against=other, **options)
    if as_json:
        echo(json_text(results, indent=2))
    else:
        for name, figures in results.items():
            _show(name, figures)


def _show(name: str, figures: dict[str, Any]) -> None:
    low, high = figures["interval"]
    coverage = figures.get("photo_coverage")
    photos = "" if coverage is None else f", {coverage:.1%} with a photo"
    if missing := figures.get("missing_photos"):
        photos += f", {missing:,} scored without the photo that they name"
    if skipped := figures["skipped"]:
        photos += f" ({skipped:,} rows left out)"
    stdout.print(f"{name}: {figures['count']:,} pairs{photos}", style="bold", soft_wrap=True)
    stdout.print(f"  Accuracy  {figures['accuracy']:.1%}  (95% interval {low:.1%} to {high:.1%})")
    stdout.print(f"  Majority  {figures['majority']:.1%}")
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
    table = Table("gold \\ predicted", box=box.SIMPLE_HEAD)
    for heading in [*figures["confusion"], "recall"]:
        table.add_column(heading, justify="right")
    for label, row in figures["confusion"].items():
        recall = figures["recall"].get(label)
        table.add_row(
            label, *(f"{n:,}" for n in row.values()), "" if recall is None else f"{recall:.1%}"
        )
    stdout.print(table)
