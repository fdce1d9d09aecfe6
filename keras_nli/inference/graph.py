"""Defines `Graph`, the form in which a scorer hands its computation to the SavedModel export."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from keras_nli.inference.calibration import scale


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
