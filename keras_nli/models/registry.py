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
    """The base of a model's options, which are the keys of a recipe's `model` section.

    A subclass declares each option as a typed field with a default, as in any pydantic model.
    Unknown keys and values of the wrong type are refused, and an instance cannot be changed.

    Example:
        >>> class BagOptions(keras_nli.models.Options):
        ...     units: int = 100
        >>> BagOptions(units=64).units
        64
    """


@dataclass(frozen=True)
class Architecture:
    """A registered model: its builder, the class of its options, and whether XLA compiles it."""

    builder: Callable[..., keras.Model]
    options: type[Options]
    xla: bool

    def build(self, task: Task, options: Mapping[str, Any]) -> keras.Model:
        return self.builder(task, self.options.model_validate(options))


_registered: dict[str, Architecture] = {}


def register(name: str, xla: bool = False) -> Callable[[Builder], Builder]:
    """Make a builder available to recipes as `model.name`.

    The builder takes a `Task` and its options, and returns a functional model. Its second argument
    must be annotated with a subclass of `Options`.

    Args:
        name: The name for recipes, which no other model may have.
        xla: Whether to compile the model with XLA on a GPU. Leave it off for recurrent models: XLA
            cannot compile cuDNN's kernels.

    Returns:
        A decorator, which registers the builder and returns it unchanged.

    Example:
        >>> @keras_nli.models.register("bag")
        ... def bag(task, options: keras_nli.models.Options):
        ...     vectors = [keras_nli.layers.MaskedPooling()(x) for x in task.embed()]
        ...     relation = keras_nli.layers.HeuristicMatch()(vectors)
        ...     return task.model("bag", {"probabilities": task.classify(relation)})
        >>> "bag" in keras_nli.models.names()
        True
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
    """The names of all registered models, including those of installed plug-ins, sorted.

    Example:
        >>> "esim" in keras_nli.models.names()
        True
    """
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


def options_of(name: str) -> type[Options]:
    return find(name).options
