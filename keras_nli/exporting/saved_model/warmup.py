"""Writes the warm-up request that TensorFlow Serving replays before it serves its first client.

The protocol buffer's few fields are written directly: the package that defines them would bring in
all of gRPC's serving interface for four nested messages.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf


def write(saved_model: Path, inputs: Mapping[str, Sequence[bytes]]) -> None:
    model_spec = _field(3, b"serving_default")  # ModelSpec.signature_name
    request = _field(1, model_spec)  # PredictRequest.model_spec
    for name, values in inputs.items():
        tensor = tf.make_tensor_proto(list(values), tf.string).SerializeToString()
        request += _field(2, _field(1, name.encode()) + _field(2, tensor))  # PredictRequest.inputs
    log = _field(6, _field(1, request))  # PredictionLog.predict_log.request

    folder = saved_model / "assets.extra"
    folder.mkdir()
    with tf.io.TFRecordWriter(str(folder / "tf_serving_warmup_requests")) as writer:
        writer.write(log)


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protocol buffer field."""
    size, varint = len(payload), bytearray()
    while size > 127:
        varint.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *varint, size]) + payload
