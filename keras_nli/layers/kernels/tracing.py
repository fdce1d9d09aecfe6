"""What prediction, training and the exports share when they trace a whole model."""

import threading

import keras
import tensorflow as tf

# The mode in `switch` is global, so only one thread at a time may trace a model.
tracing_lock = threading.Lock()


def input_specs(model: keras.Model) -> dict[str, tf.TensorSpec]:
    """The tensor specs of this model's inputs. Photo features are passed as float16."""
    return {
        name: tf.TensorSpec(x.shape, tf.float16 if name == "image" else x.dtype)
        for name, x in model.input.items()
    }


def logits_behind(probabilities: tf.Tensor) -> tf.Tensor:
    """The input of the softmax or sigmoid that made these probabilities, or their logarithms."""
    operation = probabilities.op
    while operation.type == "Identity":
        operation = operation.inputs[0].op
    if operation.type in ("Softmax", "Sigmoid"):
        return operation.inputs[0]
    return tf.math.log(tf.maximum(probabilities, 1e-30))
