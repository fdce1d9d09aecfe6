"""Reads an encoder's safetensors files, and copies their tensors into Keras layers and back."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import keras
import ml_dtypes  # noqa: F401  Importing it teaches NumPy bfloat16, which safetensors then reads.
import numpy as np
import safetensors
from keras import ops

from keras_nli.errors import UserError
from keras_nli.storage import hub

_FLOATS = {"F64", "F32", "F16", "BF16"}


class Weights:
    """The tensors of the encoder at `source`, each read only when it is asked for.

    Args:
        source: The encoder. Its files are downloaded at first use.
        prefix: What a model with a head puts before the names of its encoder's tensors. Names are
            given here without it.
    """

    def __init__(self, source: str, prefix: str) -> None:
        self.source, self._prefix = source, prefix

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> np.ndarray:
        """A tensor in float32, whatever precision it is stored in."""
        if name not in self:
            raise self._misfit(f"there is no tensor '{name}'")
        path, stored_name = self._places[name]
        # Opened for each tensor, so that the whole file does not stay mapped beside its copy.
        with safetensors.safe_open(path, "numpy") as file:
            if (kind := file.get_slice(stored_name).get_dtype()) not in _FLOATS:
                raise UserError(
                    f"{self.source} stores '{name}' as {kind}. Quantized weights are not supported."
                )
            tensor = file.get_tensor(stored_name)
        # TensorFlow converts half precision several times faster than NumPy does.
        return tensor if kind == "F32" else np.asarray(ops.cast(tensor, "float32"))

    def fill(self, layers: Mapping[str, keras.Layer]) -> None:
        """Fill each dense, convolution or normalisation layer from the module of that name."""
        for name, layer in layers.items():
            self.fill_split(name, [layer])

    def fill_blocks(self, name: str, blocks: Sequence[Any], modules: Mapping[str, str]) -> None:
        """Fill a stack of blocks. `modules` maps a block's attributes to its modules' names."""
        for i, block in enumerate(blocks):
            for attribute, module in modules.items():
                self.fill({f"{name}.{i}.{module}": getattr(block, attribute)})

    def fill_split(self, name: str, layers: Sequence[keras.Layer]) -> None:
        """Fill layers from one module that computes all of their outputs, side by side."""
        for place, part in enumerate(["weight", "bias"][: len(layers[0].weights)]):
            tensors = np.array_split(np.atleast_1d(self[f"{name}.{part}"]), len(layers))
            for layer, tensor in zip(layers, tensors, strict=True):
                # PyTorch orders the axes of a kernel the other way round.
                self.assign(layer.weights[place], ops.transpose(tensor), f"{name}.{part}")

    def fill_table(self, name: str, embedding: keras.Layer, rows: slice = slice(None)) -> None:
        """Fill an embedding layer with those rows of a module's table."""
        self.assign(embedding.weights[0], self[f"{name}.weight"][rows], f"{name}.weight")

    def fill_subwords(self, name: str, embedding: keras.Layer) -> None:
        """Fill the subwords' embedding layer, whose first row is for padding."""
        table = self[f"{name}.weight"]
        padded = ops.concatenate([np.zeros_like(table[:1]), table])
        self.assign(embedding.weights[0], padded, f"{name}.weight")

    def assign(self, variable: keras.Variable, tensor: Any, name: str) -> None:
        if tuple(tensor.shape) != tuple(variable.shape):
            raise self._misfit(
                f"'{name}' gives the shape {tuple(tensor.shape)}, not {tuple(variable.shape)}"
            )
        variable.assign(tensor)

    def _misfit(self, problem: str) -> UserError:
        return UserError(f"The weights of {self.source} do not fit its config: {problem}.")

    @cached_property
    def _places(self) -> dict[str, tuple[str, str]]:
        """Each tensor's file, and its name in that file."""
        places: dict[str, tuple[str, str]] = {}
        for path in hub.weight_files(self.source):
            try:
                with safetensors.safe_open(path, "numpy") as file:
                    names = file.keys()
            except (safetensors.SafetensorError, OSError) as error:
                raise UserError(f"{path} is truncated or damaged: {error}") from None
            places |= {self._plain(name): (str(path), name) for name in names}
        return places

    def _plain(self, name: str) -> str:
        """A tensor's name without the prefix, and with old LayerNorm names brought up to date."""
        name = name.removeprefix(f"{self._prefix}.")
        return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


class Collector(Weights):
    """Takes the place of `Weights` to copy the other way: from layers to named `tensors`."""

    def __init__(self) -> None:
        self.tensors: dict[str, np.ndarray] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.tensors

    def fill_split(self, name: str, layers: Sequence[keras.Layer]) -> None:
        for place, part in enumerate(["weight", "bias"][: len(layers[0].weights)]):
            parts = [layer.weights[place].numpy().T for layer in layers]
            self.tensors[f"{name}.{part}"] = np.concatenate(parts)

    def fill_table(self, name: str, embedding: keras.Layer, rows: slice = slice(None)) -> None:
        never_read = [(rows.start or 0, 0), (0, 0)]
        self.tensors[f"{name}.weight"] = np.pad(embedding.weights[0].numpy(), never_read)

    def fill_subwords(self, name: str, embedding: keras.Layer) -> None:
        self.tensors[f"{name}.weight"] = embedding.weights[0].numpy()[1:]
