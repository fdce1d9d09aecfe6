"""Builds a row's recipe from its file, then the table's options, then the overrides."""

from pathlib import Path
from typing import Any

from keras_nli.errors import UserError
from keras_nli.models.registry import options_of
from keras_nli.recipe.loading import check, load_recipe
from keras_nli.recipe.resolving import each_member, override, resolve
from keras_nli.recipe.results_tables import ResultsTable, data_of
from keras_nli.recipe.schema import Ensemble, Recipe

Values = dict[str, Any]

# These keys choose which pairs are used, so they matter to a model that reads no photo too.
_PAIR_SELECTION = ("folder", "required", "disjoint")


def recipe_of(file: Path, table: ResultsTable, overrides: Values) -> Recipe | Ensemble:
    """A row's recipe. It is checked last, since overrides may supply what its file leaves out."""
    values = resolve(file)
    values = override(values, _options_for(override(values, overrides), table))
    text_overrides = {
        key: value for key, value in overrides.items() if key.split(".")[0] != "images"
    }
    with_photos, without_photos = override(values, overrides), override(values, text_overrides)
    if "members" in without_photos:
        members = _members(with_photos)
        chosen = {
            name: _keep_text_only(member, members[name])
            for name, member in _members(without_photos).items()
        }
        values = {**without_photos, "members": chosen}
    else:
        values = _keep_text_only(without_photos, with_photos)
    return check(values, str(file), options_of)


def uses_own_data(recipe: Recipe | Ensemble, file: Path) -> bool:
    """Whether the recipe still uses the data, word vectors and photos that its file names."""
    try:
        return data_of(recipe) == data_of(load_recipe(file))
    except UserError:
        return False  # The file is incomplete without the overrides.


def _keep_text_only(without_photos: Any, with_photos: Any) -> Any:
    """Keep `images` overrides from giving photos to a text-only model.

    The overrides that select pairs still apply, so that all rows use the same pairs.
    """
    own, overridden = _section(without_photos, "images"), _section(with_photos, "images")
    if own.get("backbone"):
        return with_photos
    if not any(images.get(key) for images in (own, overridden) for key in ("required", "disjoint")):
        return without_photos
    selection = {key: overridden[key] for key in _PAIR_SELECTION if key in overridden}
    return {**without_photos, "images": {**own, **selection}}


def _options_for(values: Values, table: ResultsTable) -> Values:
    """The table's options for each model in a recipe, as overrides."""
    recipes = {"": values}
    if "members" in values:
        recipes = {f"members.{name}.": member for name, member in _members(values).items()}
    return {
        f"{prefix}model.{key}": value
        for prefix, recipe in recipes.items()
        for key, value in table.options.get(str(_section(recipe, "model").get("name")), {}).items()
    }


def _members(values: Values) -> Values:
    return each_member(values, lambda member: member)["members"]


def _section(values: Any, name: str) -> Values:
    """A section of an unchecked recipe. One of the wrong type is left for the check to report."""
    section = values.get(name) if isinstance(values, dict) else None
    return section if isinstance(section, dict) else {}
