"""Converts a function of a Keras model to an ONNX graph, with tf2onnx.

The model is traced with its weights as arguments, so tf2onnx never sees their values. It would
otherwise copy them many times over, which takes most of a minute for even a small model.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from tf2onnx import optimizer

from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.tracing import tracing_lock
from keras_nli.onnx import operators
from keras_nli.onnx.onnx_graph import OnnxGraph

Forward = Callable[..., dict[str, tf.Tensor]]

# The newest that tf2onnx writes. What it writes for our layers means the same in the graph's opset.
_TF2ONNX_OPSET = 18
# Its other passes take seconds, and ONNX Runtime does what matters of them as it opens a graph.
_OPTIMIZERS = {"constants": optimizer.ConstFoldOptimizer, "identities": optimizer.IdentityOptimizer}


def convert(model: keras.Layer, forward: Forward, inputs: Sequence[tf.TensorSpec]) -> OnnxGraph:
    """The graph of `forward`, which calls the model. It takes named `inputs`, and names outputs."""
    # A path is not unique, and its end is the part that is the same after reloading.
    variables = {
        ".".join([*variable.path.split("/")[-2:], str(index)]): variable
        for index, variable in enumerate(model.weights)
    }

    def with_weights(*arguments: tf.Tensor) -> Any:
        weights = zip(variables.values(), arguments[len(inputs) :], strict=True)
        with keras.StatelessScope(list(weights)):
            return forward(*arguments[: len(inputs)])

    specs = [*inputs, *(tf.TensorSpec(x.shape, x.dtype) for x in variables.values())]
    with tracing_lock, switch.tracing(exporting=True), operators.marking(model):
        traced = tf.function(with_weights, autograph=False).get_concrete_function(*specs)
    converted = _run_tf2onnx(traced, [*(spec.name for spec in inputs), *variables])
    operators.resolve_markers(converted)

    weights = {name: variable.numpy() for name, variable in variables.items()}
    weights |= {x.name: onnx.numpy_helper.to_array(x) for x in converted.graph.initializer}
    return OnnxGraph(
        list(converted.graph.node),
        weights,
        [_describe(spec.name, spec) for spec in inputs],
        [_describe(name, tensor) for name, tensor in traced.structured_outputs.items()],
    )


def _describe(name: str, tensor: Any) -> onnx.ValueInfoProto:
    kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype.name))
    shape = ["batch", *(size or "length" for size in tensor.shape[1:])]
    return onnx.helper.make_tensor_value_info(name, kind, shape)


def _run_tf2onnx(traced: Any, input_names: list[str]) -> onnx.ModelProto:
    inputs = {x.name: name for x, name in zip(traced.inputs, input_names, strict=True)}
    outputs = {x.name: name for name, x in traced.structured_outputs.items()}
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(traced.graph.as_graph_def(add_shapes=True), name="")
        converted = tf2onnx.tfonnx.process_tf_graph(
            graph,
            opset=_TF2ONNX_OPSET,
            input_names=list(inputs),
            output_names=list(outputs),
            tensors_to_rename=inputs | outputs,
            custom_op_handlers={operators.MARKER: (lambda graph, node, *_: node, [])},
        )
    optimized = optimizer.optimize_graph(converted, catch_errors=False, optimizers=_OPTIMIZERS)
    return optimized.make_model("")
