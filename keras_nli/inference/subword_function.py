"""Calls a Keras model of subwords with a tokenizer's three arrays, as its ONNX graph is called."""

from typing import Any

import keras
import tensorflow as tf

from keras_nli.runs.onnx_folder import INPUTS
from keras_nli.text.features import SUBWORDS

SUBWORD_INPUTS = [tf.TensorSpec([None, None], tf.int64, name) for name in INPUTS]


def call_with_subwords(
    model: keras.Model, ids: tf.Tensor, segments: tf.Tensor, mask: tf.Tensor
) -> Any:
    # The network skips zeros wherever they are, so each sentence is the row without the other.
    subwords, second = tf.cast((ids + 1) * mask, tf.int32), tf.cast(segments, tf.int32)
    inputs = {
        f"premise_{SUBWORDS}": subwords * (1 - second),
        f"hypothesis_{SUBWORDS}": subwords * second,
    }
    return model({name: inputs[name] for name in model.input}, training=False)
