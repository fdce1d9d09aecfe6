"""Follows `extends` and applies overrides."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from keras_nli.errors import UserError
from keras_nli.recipe import yaml_files
from keras_nli.recipe.shipped import locate

MAX_PARENTS = 20
MAX_MEMBERS = 100

Overrides = Iterable[str] | Mapping[str, Any]


def resolve(name: str | Path, overrides: Overrides = ()) -> dict[str, Any]:
    """A recipe's values after `extends` and overrides, unchecked."""
    return override(_with_parents(locate(name), []), overrides)


def override(values: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    """Replace the value at each dotted key: in an ensemble, in every member unless one is named."""
    changes = parse_overrides(overrides)
    for key, value in changes:
        path = key.split(".")
        if "members" in values and path[0] != "members":
            values = each_member(values, partial(_override_member, path=path, value=value))
        else:
            values = _replace(values, path, value, key)
    return _with_vgg19(values) if _asks_for_vgg19(dict(changes), "images.") else values


def parse_overrides(overrides: Overrides) -> list[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        return [(key, _paths_as_text(value)) for key, value in overrides.items()]
    return list(map(_split, [overrides] if isinstance(overrides, str) else overrides))


def each_member(values: dict[str, Any], change: Callable[..., Any]) -> dict[str, Any]:
    members = values["members"]
    if not isinstance(members, dict) or len(members) > MAX_MEMBERS:
        raise UserError(f"`members` maps up to {MAX_MEMBERS} names to recipes, as in him_snli.")
    changed = {
        n: change(m) if isinstance(m, dict) else m for n, m in members.items() if m is not None
    }
    return {**values, "members": changed}


def _override_member(member: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    own = member.get("seed", 0)
    if path == ["seed"] and isinstance(own, int) and isinstance(value, int):
        value += own  # One seed for all would make the members the same model.
    return _replace(member, path, value, ".".join(path))


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _paths_as_text(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_paths_as_text, value))
    return str(value) if isinstance(value, Path) else value


def _with_parents(path: Path, children: list[Path], as_member: bool = False) -> dict[str, Any]:
    chain = [*children, path.resolve()]
    if chain[-1] in children:
        raise UserError("These recipes extend each other: " + " -> ".join(map(str, chain)))
    if len(children) > MAX_PARENTS:
        raise UserError(f"{chain[0]} extends a chain of more than {MAX_PARENTS} recipes.")

    def extended(values: dict[str, Any], as_member: bool) -> dict[str, Any]:
        parent = values.pop("extends", None)
        if parent is None:
            return values
        if not isinstance(parent, str):
            raise UserError(f"{path}: `extends` takes one recipe's name or path, not {parent!r}.")
        try:
            parent_path = locate(parent, path.parent)
        except UserError as error:
            raise UserError(f"{path}: extends: {error}") from None
        return _extend(_with_parents(parent_path, chain, as_member), values)

    values = yaml_files.read_document(path)
    if "members" in values:
        if as_member:
            raise UserError(f"{path} is an ensemble, and so cannot be a member of one.")
        values = each_member(values, partial(extended, as_member=True))
    values = extended(values, as_member)
    if "members" not in values:
        return values
    # An ensemble's other keys apply to each of its members.
    shared = [(key, value) for key, value in values.items() if key not in ("members", "seed")]
    merged = each_member(
        {"members": values["members"]}, lambda member: _extend(member, dict(shared))
    )
    return override(merged, {"seed": values["seed"]} if "seed" in values else {})


def _extend(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    merged = merge(parent, child)
    return _with_vgg19(merged) if _asks_for_vgg19(child.get("images")) else merged


def _asks_for_vgg19(given: Any, prefix: str = "") -> bool:
    """Whether `images.weights` is given without a backbone. Only VGG19 takes such weights."""
    if not isinstance(given, dict):
        return False
    return bool(given.get(f"{prefix}weights")) and f"{prefix}backbone" not in given


def _with_vgg19(values: dict[str, Any]) -> dict[str, Any]:
    """Switch the backbone to VGG19. A recipe with no backbone stays text-only."""
    if "members" in values:
        return each_member(values, _with_vgg19)
    images = values.get("images")
    if not isinstance(images, dict) or not (images.get("backbone") and images.get("weights")):
        return values
    return {**values, "images": {**images, "backbone": "vgg19"}}


def merge(parent: Any, child: Any) -> Any:
    if isinstance(parent, dict) and isinstance(child, dict):
        return {**parent, **{key: merge(parent.get(key), value) for key, value in child.items()}}
    return child


def _split(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key:
        raise UserError(f"'{text}' is not an override. Write KEY=VALUE, as in train.epochs=3.")
    # A path such as `pairs #2.csv` or `a: b.csv` is text, not a comment or a mapping.
    if not value.startswith(("[", "{", '"', "'")) and not re.fullmatch(r"[\w.+~-]*", value):
        return key, value
    return key, yaml_files.parse(value, f"The override {text}")


def _replace(values: Any, path: list[str], value: Any, key: str) -> Any:
    if not path:
        return value
    if len(path) > yaml_files.MAX_DEPTH:
        raise UserError(f"The override of {key} is nested more than {yaml_files.MAX_DEPTH} deep.")
    if isinstance(values, list) and path[0] in map(str, range(len(values))):
        at = int(path[0])
        return [*values[:at], _replace(values[at], path[1:], value, key), *values[at + 1 :]]
    if values is not None and not isinstance(values, dict):
        raise UserError(f"Cannot override {key}: it goes inside {values!r}, which has no keys.")
    values = values or {}
    return {**values, path[0]: _replace(values.get(path[0]), path[1:], value, key)}
