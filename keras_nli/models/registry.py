"""Finds a model's builder by the name that a recipe gives."""

import inspect
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, TypeVar

import keras

from keras_nli.errors import UserError, did_you_mean
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Section

Builder = TypeVar("Builder", bound=Callable[..., keras.Model])


class Options(Section):
    """The base of a model's options, which are the keys of a recipe's `model` section."""


@dataclass(frozen=True)
class Architecture:
    builder: Callable[..., keras.Model]
    options: type[Options]
    xla: bool

    def build(self, task: Task, options: Mapping[str, Any]) -> keras.Model:
        return self.builder(task, self.options.model_validate(options))


_registered: dict[str, Architecture] = {}


def register(name: str, xla: bool = False) -> Callable[[Builder], Builder]:
    """Make a builder available to recipes as `model.name`.

    The builder takes a `Task` and an instance of an `Options` subclass, named by its annotation.

    Args:
        name: The name for recipes.
        xla: Whether to compile it with XLA on a GPU. Leave it off for recurrent models: XLA cannot
            compile cuDNN's kernels.
    """

    def add(builder: Builder) -> Builder:
        if name in _registered:
            raise ValueError(f"A model named '{name}' is already registered.")
        parameters = list(inspect.signature(builder).parameters)
        options = typing.get_type_hints(builder).get(parameters[1]) if parameters[1:] else None
        if not (isinstance(options, type) and issubclass(options, Options)):
            raise TypeError(f"The second argument of '{name}' needs an Options class as its type.")
        _registered[name] = Architecture(builder, options, xla)
        return builder

    return add


def names() -> list[str]:
    """Every registered model, including those of installed plug-ins."""
    for plugin in entry_points(group="keras_nli.models"):
        plugin.load()
    return sorted(_registered)


def find(name: str) -> Architecture:
    if name not in _registered and name not in (known := names()):
        raise UserError(
            f"There is no model named '{name}'.{did_you_mean(name, known)} The models are: "
            f"{', '.join(known)}. For one of your own, pass --plugin MODULE."
        )
    return _registered[name]
