"""`keras-nli reproduce`: train the rows of a published results table."""

from pathlib import Path

import click

from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo, notice
from keras_nli.errors import UserError
from keras_nli.recipe.shipped import TABLES, shipped


@click.command(epilog=f"Tables: {', '.join(shipped(TABLES))}")
@click.argument("table")
@click.argument("overrides", metavar="[KEY=VALUE]...", nargs=-1)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="reproductions",
    show_default=True,
    help="For the runs and the results. Tables that share a folder share their runs.",
)
@click.option(
    "--seeds", type=click.IntRange(1), default=1, help="How many times to train each row."
)
@needs_tensorflow
def reproduce(table: str, overrides: tuple[str, ...], out: Path, seeds: int) -> None:
    """Train every row of TABLE, and print the results beside the published ones.

    Run it again to go on after an interruption or a failure. Overrides apply to every row.
    """
    from keras_nli.reproduction.reproducing import reproduce

    result = reproduce(table, overrides, out, seeds)
    echo(result.markdown, end="")
    notice(f"Wrote {', '.join(map(str, result.files))}.")
    if result.failed:
        raise UserError(f"These rows failed: {', '.join(result.failed)}.")
