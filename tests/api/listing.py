"""Lists everything that users' programs and recipes may rely on, and compares two such lists.

A list maps each public name to its parameters, in order. A parameter is described by its `kind`,
its `default` unless it is required, and its `choices` if it has a fixed set.
"""

import inspect
import typing

import click
import keras
from pydantic import BaseModel

import keras_nli
from keras_nli import layers, models
from keras_nli.cli.main import main
from keras_nli.recipe import results_tables, schema, shipped

# Users are given instances of these two, and only the methods named here are public.
RETURNED = {"Predictor": ["predict", "predict_pairs"], "Explanation": ["html", "save"]}
# Keras calls these, and users do not.
KERAS_HOOKS = {"build", "compute_mask", "compute_output_shape", "get_config", "from_config"}
KINDS = {
    inspect.Parameter.POSITIONAL_ONLY: "positional",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "positional",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_POSITIONAL: "args",
    inspect.Parameter.VAR_KEYWORD: "kwargs",
}


def public_api():
    api = {}
    for module in (keras_nli, layers, models):
        for name in module.__all__:
            api |= _python_entries(f"{module.__name__}.{name}", getattr(module, name))
    api |= _commands("keras-nli", main)
    for kind in (schema.Recipe, schema.Ensemble, results_tables.Row):
        api[f"keys of {kind.__name__}"] = _fields(kind)
    api["keys of Table"] = _fields(results_tables.ResultsTable)

    for name in models.names():
        api[f"model.name {name}"] = {}
    for name in layers.__all__:
        api[f"saved layer {keras.saving.get_registered_name(getattr(layers, name))}"] = {}
    for path in sorted(shipped.FOLDER.rglob("*.yaml")):
        api[f"shipped {path.relative_to(shipped.FOLDER).as_posix()}"] = {}
    return api


def breaking_changes(old, new):
    """Each way in which a program written for the `old` list could fail with the `new` one."""
    for name, before in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        after = new[name]
        for parameter, was in before.items():
            if parameter not in after:
                yield f"{name}: {parameter} is gone"
            elif not _accepts(was, after[parameter]):
                yield f"{name}: {parameter} was {was}, and is {after[parameter]}"
        for parameter, now in after.items():
            if parameter not in before and "default" not in now:
                yield f"{name}: {parameter} is new and required"
        order = _positional(before)
        if _positional(after)[: len(order)] != order:
            yield f"{name}: the order was {order}, and is {_positional(after)}"


def _accepts(was, now):
    same_kind = was["kind"] == now["kind"] or (was["kind"], now["kind"]) == (
        "keyword",
        "positional",
    )
    same_default = "default" not in was or was["default"] == now.get("default")
    same_choices = "choices" not in now or (
        "choices" in was and set(was["choices"]) <= set(now["choices"])
    )
    return same_kind and same_default and same_choices


def _positional(parameters):
    return [name for name, each in parameters.items() if each["kind"] == "positional"]


def _python_entries(name, value):
    if inspect.isfunction(value):
        return {name: _signature(value)}
    if not inspect.isclass(value) or issubclass(value, Exception):
        return {name: {}}
    if issubclass(value, BaseModel):
        return {name: _fields(value)}
    if value.__name__ in RETURNED:
        entries, methods = {name: {}}, RETURNED[value.__name__]
    else:
        entries, methods = {name: _signature(value.__init__)}, _own_methods(value)
    for method in methods:
        entries[f"{name}.{method}"] = _signature(getattr(value, method))
    return entries


def _own_methods(kind):
    """The public methods that this package gives a class, without the layers' private helpers."""
    ours = [
        base
        for base in kind.__mro__
        if base.__module__.startswith("keras_nli.") and base.__module__ != "keras_nli.layers.base"
    ]
    names = {
        name for base in ours for name, member in vars(base).items() if inspect.isfunction(member)
    }
    return sorted(name for name in names - KERAS_HOOKS if not name.startswith("_"))


def _signature(function):
    parameters = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self":
            continue
        parameters[name] = {"kind": KINDS[parameter.kind]}
        if parameter.default is not parameter.empty:
            parameters[name]["default"] = repr(parameter.default)
        elif KINDS[parameter.kind] in ("args", "kwargs"):
            parameters[name]["default"] = "empty"
    return parameters


def _fields(kind, prefix=""):
    """The keys of a pydantic model, dotted where it holds other models."""
    fields = {}
    for name, field in kind.model_fields.items():
        if inspect.isclass(field.annotation) and issubclass(field.annotation, BaseModel):
            fields |= _fields(field.annotation, f"{prefix}{name}.")
            continue
        described = {"kind": "keyword"}
        if not field.is_required():
            described["default"] = repr(field.get_default(call_default_factory=True))
        if choices := _literals(field.annotation):
            described["choices"] = choices
        fields[prefix + name] = described
    return fields


def _literals(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [choice for part in typing.get_args(annotation) for choice in _literals(part)]


def _commands(name, command):
    parameters = {}
    for parameter in command.params:
        facts = parameter.to_info_dict()
        if isinstance(parameter, click.Argument):
            # An argument's name is not typed on the command line, so its place stands for it.
            place = len(_positional(parameters)) + 1
            spellings = ["other arguments" if parameter.nargs == -1 else f"argument {place}"]
            kind = "args" if parameter.nargs == -1 else "positional"
        else:
            spellings = parameter.opts + parameter.secondary_opts
            kind = "flag" if parameter.is_flag else "repeated" if parameter.multiple else "option"
        described = {"kind": kind}
        if not parameter.required:
            described["default"] = repr(facts["default"])
        if isinstance(parameter.type, click.Choice):
            described["choices"] = list(parameter.type.choices)
        parameters |= dict.fromkeys(spellings, described)

    entries = {name: parameters}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            entries |= _commands(f"{name} {child}", command.get_command(context, child))
    return entries
