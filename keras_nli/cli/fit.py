"""`keras-nli fit`: train a model from a recipe."""

import click

import keras_nli
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo


@click.command()
@click.argument("recipe")
@click.argument("overrides", metavar="[KEY=VALUE]...", nargs=-1)
@click.option("--out", metavar="RUN", help="The run folder.  [default: runs/<recipe name>]")
@click.option("--resume", is_flag=True, help="Continue the run, if it has been started.")
@click.option(
    "--dry-run", is_flag=True, help="Check the recipe and the first rows of its files, offline."
)
@click.option(
    "--check-downloads",
    is_flag=True,
    help="With --dry-run, also ask the servers whether they have what is not cached.",
)
@needs_tensorflow
def fit(
    recipe: str,
    overrides: tuple[str, ...],
    out: str | None,
    resume: bool,
    dry_run: bool,
    check_downloads: bool,
) -> None:
    """Train RECIPE, a YAML file or a shipped recipe's name, and print the run folder."""
    run = keras_nli.fit(
        recipe, overrides, out=out, resume=resume, dry_run=dry_run, check_downloads=check_downloads
    )
    if not dry_run:
        echo(run)
