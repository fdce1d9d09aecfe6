"""`keras-nli recipes`: list, show and copy recipes."""

from pathlib import Path

import click

from keras_nli import storage
from keras_nli.console import echo
from keras_nli.errors import UserError
from keras_nli.recipe import yaml_files
from keras_nli.recipe.loading import with_defaults
from keras_nli.recipe.resolving import resolve
from keras_nli.recipe.shipped import locate, purpose, shipped


@click.group()
def recipes() -> None:
    """List, show and copy recipes."""


@recipes.command("list")
def list_recipes() -> None:
    """List the shipped recipes."""
    found = shipped()
    width = max(map(len, found)) + 2
    for name, path in found.items():
        echo(f"{name:<{width}}{purpose(path)}")


@recipes.command()
@click.argument("recipe")
@click.argument("overrides", metavar="[KEY=VALUE]...", nargs=-1)
def show(recipe: str, overrides: tuple[str, ...]) -> None:
    """Print RECIPE with its parents, overrides and defaults filled in."""
    echo(yaml_files.dump(with_defaults(resolve(recipe, overrides), recipe)), end="")


@recipes.command()
@click.argument("recipe")
@click.argument("destination", metavar="DEST", type=click.Path(path_type=Path))
def copy(recipe: str, destination: Path) -> None:
    """Write RECIPE to DEST, whole, to edit."""
    source = locate(recipe)
    target = destination / source.name if destination.is_dir() else destination
    if target.exists():
        raise UserError(f"{target} already exists.")
    storage.write_text(target, f"# {purpose(source)}\n{yaml_files.dump(resolve(recipe))}")
    echo(target)
