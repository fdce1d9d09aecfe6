"""Trains and scores each row of a table, and carries on past one that fails."""

import gc
from pathlib import Path
from typing import Any

import keras

from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.recipe.loading import members_of
from keras_nli.recipe.resolving import Overrides, parse_overrides, resolve
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.recipe.shipped import locate
from keras_nli.recipe.tables import Table, data_of, load_table
from keras_nli.reproduction import scoring, writing
from keras_nli.reproduction.results import Outcome, gather
from keras_nli.runs.folder import RunFolder
from keras_nli.training.fitting import fit_recipe, read_recipe
from keras_nli.training.resuming import adopt, is_finished


def reproduce(
    name: str | Path, overrides: Overrides, out: Path, seeds: int
) -> tuple[str, list[str]]:
    """Write the table's files in `out`. Returns its Markdown, and the rows that failed."""
    table, path = load_table(name)
    changes = {**table.overrides, **dict(parse_overrides(overrides))}
    first = changes.pop("seed", 0)
    if not isinstance(first, int):
        raise UserError(f"seed must be a whole number, not {first!r}.")

    outcomes = [Outcome(row) for row in table.rows]
    # An ensemble comes last, so that it finds its members already trained.
    for outcome in sorted(outcomes, key=lambda each: _is_ensemble(each.row.recipe, path)):
        for seed in range(first, first + seeds):
            notice(f"\n{outcome.row.name}, seed {seed}")
            try:
                file = locate(outcome.row.recipe, path.parent)
                _run(outcome, file, table, changes, seed, out)
            except Exception as error:  # Whatever one model does, the other rows still count.
                message = str(error) if isinstance(error, UserError) else repr(error)
                notice(f"Failed: {message}")
                outcome.errors.append(message)
            keras.backend.clear_session()
            gc.collect()
    text = writing.write_all(gather(table, outcomes, changes), out / path.stem)
    return text, [outcome.row.name for outcome in outcomes if outcome.errors]


def _run(
    outcome: Outcome, file: Path, table: Table, changes: dict[str, Any], seed: int, out: Path
) -> None:
    original = read_recipe(file)
    # A text-only row stays text-only when the table's other rows are given photos.
    if not any(member.images.backbone for member in members_of(original)):
        changes = {key: value for key, value in changes.items() if key.split(".")[0] != "images"}
    recipe = read_recipe(file, {**_options_for(original, table), **changes, "seed": seed})
    outcome.comparable = data_of(recipe) == data_of(original)
    run = RunFolder(out / f"{file.stem}-seed{seed}")
    adopt(run, recipe, out)  # Overrides can make two rows the same.
    if is_finished(run, recipe):
        notice("It is already trained.")
    else:
        fit_recipe(recipe, run, resume=True)
    outcome.answers[seed] = scoring.answers(run)
    outcome.metrics.append(run.metrics())


def _options_for(recipe: Recipe | Ensemble, table: Table) -> dict[str, Any]:
    members = (
        {f"members.{name}.": member for name, member in recipe.members.items()}
        if isinstance(recipe, Ensemble)
        else {"": recipe}
    )
    return {
        f"{prefix}model.{key}": value
        for prefix, member in members.items()
        for key, value in table.options.get(member.model.name, {}).items()
    }


def _is_ensemble(recipe: str, table: Path) -> bool:
    try:
        return "members" in resolve(locate(recipe, table.parent))
    except UserError:
        return False  # Its own turn reports what is wrong.
