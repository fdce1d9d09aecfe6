"""Trains and scores each row of a table, and carries on past one that fails."""

import gc
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras

from keras_nli import storage
from keras_nli.console import notice, stage
from keras_nli.errors import UserError
from keras_nli.recipe.loading import members_of
from keras_nli.recipe.resolving import Overrides, parse_overrides, resolve
from keras_nli.recipe.results_tables import ResultsTable, Row, load_table
from keras_nli.recipe.shipped import locate
from keras_nli.reproduction import rows, scoring, writing
from keras_nli.reproduction.results import Outcome, gather
from keras_nli.runs.folder import RunFolder
from keras_nli.training.dataset.input_files import everything_read
from keras_nli.training.fitting import fit_recipe
from keras_nli.training.resuming import adopt, is_finished


@dataclass(frozen=True)
class Reproduction:
    """A table in Markdown, the files that were written, and the names of the rows that failed."""

    markdown: str
    files: list[Path]
    failed: list[str]


def reproduce(name: str | Path, overrides: Overrides, out: Path, seeds: int) -> Reproduction:
    """Train and score every row of a table, and write the results in `out`."""
    table, path = load_table(name)
    changes = {**table.overrides, **dict(parse_overrides(overrides))}
    first = changes.pop("seed", 0)
    if not isinstance(first, int):
        raise UserError(f"seed must be a whole number, not {first!r}.")

    read = [path, *(file for row in table.rows for file in _read_by(row, path, table, changes))]
    for file in writing.files_beside(out / path.stem).values():
        storage.check_output(file, read)

    outcomes = [Outcome(row) for row in table.rows]
    # An ensemble comes last, so that it finds its members already trained.
    for outcome in sorted(outcomes, key=lambda each: _is_ensemble(each.row.recipe, path)):
        for seed in range(first, first + seeds):
            notice(f"\n{outcome.row.name}, seed {seed}")
            try:
                file = locate(outcome.row.recipe, path.parent)
                with stage(outcome.row.name):
                    _run(outcome, file, table, changes, seed, out)
            except Exception as error:  # Whatever one model does, the other rows still count.
                if storage.is_disk_full(error):
                    raise
                message = str(error) if isinstance(error, UserError) else repr(error)
                notice(f"Failed: {message}")
                outcome.errors.append(message)
            keras.backend.clear_session()
            gc.collect()
    results = gather(table, outcomes, changes)
    return Reproduction(
        markdown=writing.markdown(results),
        files=writing.write_all(results, out / path.stem),
        failed=[outcome.row.name for outcome in outcomes if outcome.errors],
    )


def _run(
    outcome: Outcome, file: Path, table: ResultsTable, changes: dict[str, Any], seed: int, out: Path
) -> None:
    recipe = rows.recipe_of(file, table, {**changes, "seed": seed})
    outcome.comparable = rows.uses_own_data(recipe, file)
    run = RunFolder(out / f"{file.stem}-seed{seed}")
    adopt(run, recipe, out)  # Overrides can make two rows identical, so reuse a matching run.
    if is_finished(run, recipe):
        notice("It is already trained.")
    else:
        fit_recipe(recipe, run, resume=True)
    outcome.answers[seed] = scoring.answers(run)
    outcome.metrics.append(run.metrics())


def _read_by(row: Row, path: Path, table: ResultsTable, changes: dict[str, Any]) -> list[Path]:
    """The row's recipe, and the files that it names."""
    names: list[str | Path | None] = []
    with suppress(UserError):  # The error is reported when the row is run.
        names.append(file := locate(row.recipe, path.parent))
        for member in members_of(rows.recipe_of(file, table, changes)):
            names += everything_read(member)
    files = (Path(name).expanduser() for name in names if name)
    return [file for file in files if file.is_file()]


def _is_ensemble(recipe: str, table: Path) -> bool:
    try:
        return "members" in resolve(locate(recipe, table.parent))
    except UserError:
        return False  # The error is reported when the row is run.
