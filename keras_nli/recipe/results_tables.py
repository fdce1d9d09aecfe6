"""Reads the files that describe a paper's results table: each row's recipe and accuracies."""

from pathlib import Path
from typing import Any

from pydantic import Field

from keras_nli.errors import UserError, refuse
from keras_nli.recipe import yaml_files
from keras_nli.recipe.loading import OptionsOf, load_recipe, members_of, validate
from keras_nli.recipe.resolving import merge, resolve
from keras_nli.recipe.schema import Data, Ensemble, Recipe, Section, Text
from keras_nli.recipe.shipped import FOLDER, TABLES, locate, shipped


class Row(Section):
    """One system in a table. `published` holds its accuracies in percent, keyed by test set."""

    name: Text
    recipe: Text
    published: dict[str, float] = {}
    published_parameters: str | None = None


class ResultsTable(Section):
    """A results table. `main` is the recipe against which the other rows are tested.

    `overrides` apply to every row. `options` holds model options by model name, which apply to the
    rows that use that model.
    """

    title: Text
    main: Text
    overrides: dict[str, Any] = {}
    options: dict[str, dict[str, Any]] = {}
    rows: list[Row] = Field(min_length=1)


def load_table(name: str | Path) -> tuple[ResultsTable, Path]:
    path, problems = locate(name, folder=TABLES), list[str]()
    table = validate(ResultsTable, _with_parents(path), problems)
    if table and table.main not in [row.recipe for row in table.rows]:
        problems.append(f"main: '{table.main}' is not the recipe of any row.")
    if table and len({Path(row.recipe).stem for row in table.rows}) < len(table.rows):
        problems.append("rows: two rows' recipes have the same name, and would share a run folder.")
    refuse(f"The table {path} needs changes:", problems)
    return table, path


def _with_parents(path: Path) -> dict[str, Any]:
    """A table's values after those of the files that it `extends`, whose rows come first."""
    own = yaml_files.read_document(path)
    parents = own.pop("extends", [])
    documents = [
        yaml_files.read_document(locate(str(name), path.parent, TABLES))
        for name in (parents if isinstance(parents, list) else [parents])
    ]
    values: dict[str, Any] = {}
    for document in [*documents, own]:
        if "extends" in document:
            raise UserError(f"{path} extends a table that extends others. List those instead.")
        for key, new in document.items():
            old = values.get(key)
            if isinstance(old, list) and isinstance(new, list):
                values[key] = old + new
            else:
                values[key] = merge(old, new)
    return values


def data_of(recipe: Recipe | Ensemble) -> list[Any]:
    """The data settings that must equal the shipped recipe's for a published figure to apply."""
    parts: Any = {
        "data": True,
        "text": {"vectors"},
        "images": {"backbone", "shuffle", "min_coverage", "required", "disjoint"},
    }
    return [member.model_dump(include=parts) for member in members_of(recipe)]


def published_for(recipe: Recipe | Ensemble, options_of: OptionsOf) -> dict[str, float]:
    """The published accuracies, as fractions, if this is a paper's model on the paper's data."""
    snli = Data.model_validate(resolve(FOLDER / "base/snli.yaml")["data"])
    if any(member.data != snli for member in members_of(recipe)):
        return {}
    tables = (load_table(path)[0] for path in shipped(TABLES).values())
    for row in (row for table in tables if not table.overrides for row in table.rows):
        paper = load_recipe(FOLDER / f"{row.recipe}.yaml", options_of=options_of)
        same_model = [m.model for m in members_of(paper)] == [m.model for m in members_of(recipe)]
        if row.published and same_model and data_of(paper) == data_of(recipe):
            return {name: round(percent / 100, 6) for name, percent in row.published.items()}
    return {}
