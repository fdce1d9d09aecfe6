"""`keras-nli fit`: train a model from a recipe."""

from typing import Any

import click

import keras_nli
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo, stage


@click.command()
@click.argument("recipe")
@click.argument("overrides", metavar="[KEY=VALUE]...", nargs=-1)
@click.option("--out", metavar="RUN", help="The run folder.  [default: runs/<recipe name>]")
@click.option("--resume", is_flag=True, help="Continue the run, if it has been started.")
@click.option(
    "--dry-run", is_flag=True, help="Check the recipe and its files offline, and estimate its cost."
)
@click.option(
    "--check-downloads",
    is_flag=True,
    help="With --dry-run, also ask the servers whether they have what is not cached.",
)
@needs_tensorflow
def fit(recipe: str, overrides: tuple[str, ...], dry_run: bool, **options: Any) -> None:
    """Train RECIPE, a YAML file or a shipped recipe's name, and print the run folder."""
    with stage(f"Fitting {recipe}"):
        run = keras_nli.fit(recipe, overrides, dry_run=dry_run, **options)
    if not dry_run:
        echo(run)
