"""Lets a traced layer ask for one ONNX operator that TensorFlow spells as many operations.

Layer normalisation and GELU would otherwise reach ONNX Runtime as a dozen passes over each tensor,
in an order that its optimiser does not recognise. While a model is traced for export, they are
replaced by markers, which tf2onnx carries over unchanged.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import keras
import onnx
import tensorflow as tf

from keras_nli.layers.transformers.blocks import exact_gelu, tanh_gelu

# The marker is never run. It is this operation because that takes any tensors and a string.
MARKER = "PyFuncStateless"
_GELUS: dict[Any, str] = {exact_gelu: "none", tanh_gelu: "tanh"}


@contextmanager
def marking(model: keras.Layer) -> Iterator[None]:
    """Make the model's normalisations and GELUs trace as markers inside this block."""
    with ExitStack() as stack:
        for layer in model._flatten_layers():
            if isinstance(layer, keras.layers.LayerNormalization):
                stack.enter_context(_replacing(layer, "call", partial(_normalise, layer)))
            elif form := _GELUS.get(getattr(layer, "activation", None)):
                gelu = partial(_mark, "Gelu", approximate=form)
                stack.enter_context(_replacing(layer, "activation", gelu))
        yield


def resolve_markers(model: onnx.ModelProto) -> None:
    """Turn each marker of a converted model into the operator that it names."""
    for node in model.graph.node:
        if node.op_type == MARKER:
            operator, attributes = json.loads(onnx.helper.get_node_attr_value(node, "token"))
            node.CopyFrom(
                onnx.helper.make_node(operator, node.input, node.output, node.name, **attributes)
            )


def _normalise(layer: keras.layers.LayerNormalization, x: tf.Tensor) -> tf.Tensor:
    weights = [weight.value for weight in (layer.gamma, layer.beta) if weight is not None]
    return _mark("LayerNormalization", x, *weights, epsilon=layer.epsilon)


def _mark(operator: str, x: tf.Tensor, *weights: tf.Tensor, **attributes: Any) -> tf.Tensor:
    token = json.dumps([operator, attributes])
    (result,) = tf.raw_ops.PyFuncStateless(input=[x, *weights], token=token, Tout=[x.dtype])
    result.set_shape(x.shape)
    return result


@contextmanager
def _replacing(layer: keras.Layer, name: str, value: Any) -> Iterator[None]:
    attributes = vars(layer)
    before = {name: attributes[name]} if name in attributes else {}
    attributes[name] = value
    try:
        yield
    finally:
        del attributes[name]
        attributes.update(before)
