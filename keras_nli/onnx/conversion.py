"""Converts a text cross-encoder's Keras model to an ONNX graph, with tf2onnx.

The model is traced with its weights as arguments, so tf2onnx never sees their values. It would
otherwise copy them many times over, which takes most of a minute for even a small model.
"""

from typing import Any

import keras
import onnx
import tensorflow as tf
import tf2onnx

from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.tracing import logits_behind, tracing_lock
from keras_nli.onnx import operators
from keras_nli.onnx.onnx_graph import OnnxGraph
from keras_nli.runs.onnx_folder import INPUTS
from keras_nli.text.features import SUBWORDS

# The newest that tf2onnx writes. What it writes for our layers means the same in the graph's opset.
_TF2ONNX_OPSET = 18


def convert(model: keras.Model, temperature: float) -> OnnxGraph:
    """The graph from a tokenizer's three arrays to calibrated `probabilities` and raw `logits`."""
    # A path is not unique, and its end is the part that is the same after reloading.
    variables = {
        ".".join([*variable.path.split("/")[-2:], str(index)]): variable
        for index, variable in enumerate(model.weights)
    }
    with tracing_lock, switch.tracing(exporting=True), operators.marking(model):
        traced = _trace(model, variables, temperature)
    converted = _run_tf2onnx(traced, [*INPUTS, *variables])
    operators.resolve_markers(converted)

    weights = {name: variable.numpy() for name, variable in variables.items()}
    weights |= {x.name: onnx.numpy_helper.to_array(x) for x in converted.graph.initializer}
    describe, types = onnx.helper.make_tensor_value_info, onnx.TensorProto
    classes = model.output["probabilities"].shape[-1]
    return OnnxGraph(
        list(converted.graph.node),
        weights,
        [describe(name, types.INT64, ["batch", "length"]) for name in INPUTS],
        [describe(name, types.FLOAT, ["batch", classes]) for name in ("probabilities", "logits")],
    )


def _trace(model: keras.Model, variables: dict[str, keras.Variable], temperature: float) -> Any:
    def forward(ids: tf.Tensor, segments: tf.Tensor, mask: tf.Tensor, *weights: tf.Tensor) -> Any:
        # The network skips zeros wherever they are, so each sentence is the row without the other.
        subwords, second = tf.cast((ids + 1) * mask, tf.int32), tf.cast(segments, tf.int32)
        inputs = {
            f"premise_{SUBWORDS}": subwords * (1 - second),
            f"hypothesis_{SUBWORDS}": subwords * second,
        }
        with keras.StatelessScope(list(zip(variables.values(), weights, strict=True))):
            logits = logits_behind(model(inputs, training=False)["probabilities"])
        return {"probabilities": tf.nn.softmax(logits / temperature), "logits": logits}

    specs = [tf.TensorSpec([None, None], tf.int64) for _ in INPUTS]
    specs += [tf.TensorSpec(variable.shape, variable.dtype) for variable in variables.values()]
    return tf.function(forward, autograph=False).get_concrete_function(*specs)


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
    return tf2onnx.optimizer.optimize_graph(converted, catch_errors=False).make_model("")
