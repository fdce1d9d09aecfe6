"""Writes a run as one SavedModel: raw sentences and encoded photos in, labels out."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf

from keras_nli import storage
from keras_nli.exporting.saved_model import checking, warmup
from keras_nli.exporting.saved_model.computation import Computation, computation_of
from keras_nli.exporting.saved_model.folder import reserve_version
from keras_nli.exporting.saved_model.parts import Request, score_in_parts
from keras_nli.inference.engine import Engine
from keras_nli.layers.kernels import switch
from keras_nli.text.features import SIDES

_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)


def write_version(engine: Engine, directory: Path, version: int | None) -> Path:
    """Write `directory/<version>/`, which appears only once it agrees with `predict`."""
    computation, root = computation_of(engine.scorer), tf.Module()
    root.resources = computation.resources
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with reserve_version(directory, version) as target, storage.atomic(target) as scratch:
        signature = _signature(engine, computation)
        with _as_os_errors(directory):
            tf.saved_model.save(root, str(scratch), signature, options)
            warmup.write(scratch, checking.sample_request(engine))
        checking.verify(scratch, engine)
    return target


@contextmanager
def _as_os_errors(directory: Path) -> Iterator[None]:
    """Turn TensorFlow's exception for a failed write into the `OSError` that its message quotes."""
    try:
        yield
    except tf.errors.OpError as error:
        for number in _WRITE_ERRORS:
            if os.strerror(number) in error.message:
                raise OSError(number, os.strerror(number), str(directory)) from None
        raise


def _signature(engine: Engine, computation: Computation) -> tf.types.experimental.ConcreteFunction:
    names = engine.inputs

    def score(request: Request) -> tf.Tensor:
        blank = tf.zeros_like(request[names[0]])
        premise, hypothesis = (request.get(side, blank) for side in SIDES)
        probabilities = computation.probabilities(premise, hypothesis, request.get("image"))
        return tf.debugging.check_numerics(probabilities, "The model's weights are damaged")

    def serve(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        same = tf.reduce_all(tf.stack([tf.size(x) for x in inputs]) == tf.size(inputs[0]))
        with tf.control_dependencies([tf.debugging.Assert(same, ["The inputs differ in length."])]):
            request = {name: tf.identity(x) for name, x in zip(names, inputs, strict=True)}
        probabilities = score_in_parts(score, request, len(engine.labels))
        classes = tf.constant(engine.labels)
        likeliest = tf.gather(classes, tf.argmax(probabilities, axis=1))
        is_answer = probabilities >= 0.5 if engine.scorer.multi_label else probabilities > 0
        return {
            "label": tf.where(tf.reduce_any(is_answer, 1), likeliest, ""),
            "probabilities": probabilities,
            "classes": tf.tile(classes[None], [tf.shape(probabilities)[0], 1]),
        }

    with switch.tracing(exporting=True):
        specs = [tf.TensorSpec([None], tf.string, name) for name in engine.fields]
        return tf.function(serve, autograph=False).get_concrete_function(*specs)
