"""Writes the page of every model's options, from the `Options` classes and their docstrings.

python tools/list_options.py docs/options.md
"""

import inspect
import json
import re
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel

from keras_nli import models

INTRODUCTION = """\
# Model options

These are the keys of a recipe's `model` section, beside `name`. Set one in the recipe, or on the
command line:

```sh
keras-nli fit esim_snli model.units=100 "model.pooling=[max]"
```

In Python they are the arguments of the model's `Options` class. The defaults below are that
class's, and a recipe may set other values. `null` means none.
[Models](models.md) describes the architectures.

`python tools/list_options.py docs/options.md` writes this page from the docstrings.
"""
_BOUNDS = {
    "exclusiveMinimum": "above",
    "minimum": "at least",
    "exclusiveMaximum": "below",
    "maximum": "at most",
    "multipleOf": "a multiple of",
}
_TYPES = {"boolean": "`true` or `false`", "null": "`null`", "string": "text", "object": "a mapping"}


def documented(value: Any, section: str) -> dict[str, str]:
    """The `name: description` entries under a heading, such as `Args`, of an object's docstring."""
    found = re.search(rf"^{section}:\n((?: +.*\n?)+)", inspect.cleandoc(value.__doc__ or ""), re.M)
    entries = re.findall(r"^    (\w+): (.+(?:\n {8}.+)*)", found[1] if found else "", re.M)
    return {name: " ".join(description.split()) for name, description in entries}


def page() -> str:
    """The whole page, for this package's models and not those of plug-ins."""
    sections = [_section(name) for name in models.names() if name in models.__all__]
    return "\n".join([INTRODUCTION, *sections])


def _section(name: str) -> str:
    architecture = models.registry.find(name)
    summary = inspect.cleandoc(architecture.builder.__doc__ or "").splitlines()[0]
    descriptions = documented(architecture.options, "Attributes")
    schemas = architecture.options.model_json_schema()["properties"]
    lines = [
        f"## `{name}`",
        "",
        summary,
        "",
        "| Option | Default | Takes | Meaning |",
        "|---" * 4 + "|",
    ]
    for key, field in architecture.options.model_fields.items():
        default, allowed = _as_yaml(field.default), _allowed(schemas[key])
        lines.append(f"| `{key}` | `{default}` | {allowed} | {descriptions[key]} |")
    return "\n".join(lines) + "\n"


def _as_yaml(value: Any) -> str:
    plain = value.model_dump() if isinstance(value, BaseModel) else value
    return json.dumps(plain).replace('"', "")


def _allowed(schema: dict[str, Any]) -> str:
    """The values that a JSON schema allows, in words."""
    if "anyOf" in schema:
        return ", or ".join(map(_allowed, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(f"`{choice}`" for choice in schema["enum"])
    kind = schema.get("type", "object")
    if kind == "array":
        return f"a list of {_allowed(schema['items'])}"
    if kind in _TYPES:
        return _TYPES[kind]
    bounds = [f"{words} {schema[key]:g}" for key, words in _BOUNDS.items() if key in schema]
    number = "an integer" if kind == "integer" else "a number"
    return f"{number}, {' and '.join(bounds)}" if bounds else number


@click.command(help=__doc__)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def main(out: Path) -> None:
    out.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
