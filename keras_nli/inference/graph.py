"""Defines the forms in which a scorer hands its computation to an export."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from keras_nli.inference.calibration import scale
from keras_nli.text.assets import TextAssets


@dataclass(frozen=True)
class Graph:
    """A model from raw inputs to probabilities, in TensorFlow operations alone.

    Attributes:
        probabilities: Maps the premises, the hypotheses and any encoded photos, each `[batch]`, to
            `[batch, labels]`.
        resources: The lookup tables and variables that the SavedModel must track.
        ops: `keras.ops`, with which a graph can be extended without importing Keras.
        has_large_operations: Whether it holds a pretrained network, whose operations are worth
            splitting among threads.
    """

    probabilities: Callable[[Any, Any, Any], Any]
    resources: list[Any]
    ops: ModuleType
    has_large_operations: bool

    def scaled(self, temperature: float) -> "Graph":
        """This graph, followed by temperature scaling."""

        def probabilities(*inputs: Any) -> Any:
            return scale(self.probabilities(*inputs), temperature, self.ops)

        return replace(self, probabilities=probabilities)


@dataclass(frozen=True)
class SubwordModel:
    """A Keras model whose only inputs are the two sentences' subwords, for the ONNX export."""

    model: Any
    assets: TextAssets
