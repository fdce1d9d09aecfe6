"""Validates a recipe against the schema, and reports all its errors together."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from keras_nli.errors import UserError, did_you_mean, refuse
from keras_nli.recipe.resolving import Overrides, each_member, resolve
from keras_nli.recipe.schema import Data, Ensemble, File, Recipe

OptionsOf = Callable[[str], type[BaseModel]]


class _DataToCome(Data):
    train: None = None  # type: ignore[assignment]


class _Template(Recipe):
    """A recipe for the user's own data, whose `data.train` is still to be given."""

    data: _DataToCome = _DataToCome()


def load_recipe(
    name: str | Path, overrides: Overrides = (), options_of: OptionsOf | None = None
) -> Recipe | Ensemble:
    """Resolve and check a recipe. Given `options_of`, check the model's options too."""
    return check(resolve(name, overrides), str(name), options_of)


def check(
    values: dict[str, Any],
    origin: str,
    options_of: OptionsOf | None = None,
    schema: type[Recipe] = Recipe,
) -> Recipe | Ensemble:
    """The recipe with every default filled in, or an error that lists all its problems."""
    problems: list[str] = []
    fill = partial(_with_model_options, options_of=options_of, problems=problems)
    if "members" in values:
        recipe = validate(Ensemble, each_member(values, fill), problems)
    else:
        recipe = validate(schema, fill(values), problems)
    refuse(f"The recipe {origin} needs changes:", dict.fromkeys(problems))
    return recipe


def with_defaults(values: dict[str, Any], origin: str) -> dict[str, Any]:
    """The values with every default filled in. Unlike `check`, this needs no `data.train`."""
    data = values.get("data")
    has_data = isinstance(data, dict) and data.get("train") is not None
    return check(values, origin, schema=Recipe if has_data else _Template).model_dump()


def members_of(recipe: Recipe | Ensemble) -> list[Recipe]:
    return list(recipe.members.values()) if isinstance(recipe, Ensemble) else [recipe]


def validate(schema: type[BaseModel], values: Any, problems: list[str], prefix: str = "") -> Any:
    """An instance of `schema`; or `None`, with what is wrong added to `problems`."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems += [prefix + _describe(schema, problem) for problem in error.errors()]
        return None


def differences(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key at which two recipes' values differ, with both values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key, old, new


def _with_model_options(
    values: dict[str, Any], options_of: OptionsOf | None, problems: list[str]
) -> dict[str, Any]:
    values = {key: value for key, value in values.items() if value is not None}
    model = values.get("model")
    if options_of and isinstance(model, dict) and isinstance(model.get("name"), str):
        given = {key: value for key, value in model.items() if key != "name"}
        try:
            options = validate(options_of(model["name"]), given, problems, "model.")
        except UserError as error:
            problems.append(f"model.name: {error}")
        else:
            values["model"] = {"name": model["name"], **(options.model_dump() if options else {})}
    return values


def _keys_at(schema: Any, path: tuple[str | int, ...]) -> list[str]:
    """The keys that the section at this path may have."""
    if schema is Ensemble and path:
        schema, path = Recipe, path[2:]
    if path[:1] == ("data",) and path[1:]:
        return list(File.model_fields)
    for part in path:
        schema = getattr(schema, "model_fields", {}).get(part)
        schema = schema and schema.annotation
    return list(getattr(schema, "model_fields", []))


def _describe(schema: Any, problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        known = _keys_at(schema, problem["loc"][:-1])
        hint = did_you_mean(problem["loc"][-1], known) or f" The keys here are: {', '.join(known)}."
        return f"{key}: unknown key.{hint}"
    if problem["type"] == "missing" or problem["input"] is None:
        return f"{key}: needs a value. Set it in the recipe, or pass {key}=VALUE."
    return f"{key}: {problem['msg'].removeprefix('Value error, ')}; got {problem['input']!r:.80}."
