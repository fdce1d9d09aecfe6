"""Writes a run as one SavedModel: raw sentences and encoded photos in, labels out."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path

import tensorflow as tf

from keras_nli import storage
from keras_nli.backend.root_logger import root_logger_left_alone
from keras_nli.errors import UserError
from keras_nli.exporting.saved_model import checking, warmup
from keras_nli.exporting.saved_model.folder import reserve_version
from keras_nli.exporting.saved_model.parts import Request, score_in_parts
from keras_nli.inference.graph import Graph
from keras_nli.inference.loading import as_predictor
from keras_nli.inference.predictor import Predictor
from keras_nli.layers.kernels import switch

_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)


def export(
    run: str | Path | Predictor, directory: str | Path, *, version: int | None = None
) -> Path:
    """Write `directory/<version>/` for TensorFlow Serving, check it, and return its path.

    The folder appears only once it has been reloaded and found to agree with `predict`.

    Args:
        run: A run folder, or what `load` returned.
        directory: The model's base path, as the server will be given it.
        version: By default, one more than the highest there.
    """
    if version is not None and (not _is_whole_number(version) or version < 0):
        raise UserError(f"version must be a whole number from 0, not {version!r}.")
    with root_logger_left_alone():
        return _export(as_predictor(run), Path(directory), version)


def _is_whole_number(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _export(predictor: Predictor, directory: Path, version: int | None) -> Path:
    graph, root = predictor.graph(), tf.Module()
    root.resources = graph.resources
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with reserve_version(directory, version) as target, storage.atomic(target) as scratch:
        signature = _signature(predictor, graph)
        with _as_os_errors(directory):
            tf.saved_model.save(root, str(scratch), signature, options)
            warmup.write(scratch, checking.sample_request(predictor))
        checking.verify(scratch, predictor)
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


def _signature(predictor: Predictor, graph: Graph) -> tf.types.experimental.ConcreteFunction:
    names = checking.input_names(predictor)

    def score(request: Request) -> tf.Tensor:
        hypothesis, image = request["hypothesis"], request.get("image")
        premise = request["premise"] if predictor.uses_premise else tf.zeros_like(hypothesis)
        return graph.probabilities(premise, hypothesis, image)

    def serve(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        same = tf.reduce_all(tf.stack([tf.size(x) for x in inputs]) == tf.size(inputs[0]))
        with tf.control_dependencies([tf.debugging.Assert(same, ["The inputs differ in length."])]):
            request = {name: tf.identity(x) for name, x in zip(names, inputs, strict=True)}
        probabilities = score_in_parts(score, request, len(predictor.labels))
        classes = tf.constant(predictor.labels)
        return {
            "label": tf.gather(classes, tf.argmax(probabilities, axis=1)),
            "probabilities": probabilities,
            "classes": tf.tile(classes[None], [tf.shape(probabilities)[0], 1]),
        }

    with switch.tracing(exporting=True):
        specs = [tf.TensorSpec([None], tf.string, name) for name in names]
        return tf.function(serve, autograph=False).get_concrete_function(*specs)
