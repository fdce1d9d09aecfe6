"""Checks that TensorFlow Serving can run an export, and that it agrees with `predict`."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image
from tensorflow.core.protobuf import saved_model_pb2

from keras_nli.backend.paths import literal_path
from keras_nli.data.pair import Pair
from keras_nli.data.photos import photo_bytes, photo_of
from keras_nli.errors import refuse
from keras_nli.inference.engine import Engine
from keras_nli.inference.reference import check_close, on_cpu

# The tensorflow-text operations that we use. TensorFlow Serving links these, but not all others.
_TEXT_OPS = {
    "NormalizeUTF8",
    "SentencepieceOp",
    "SentencepieceTokenizeOp",
    "WordpieceTokenizeWithOffsets",
}
_NOT_ON_A_CPU_SERVER = ("Cudnn", "PyFunc", "EagerPyFunc", "Nccl", "Collective")


def sample_pairs() -> list[Pair]:
    """A few awkward pairs, with which an export is checked and warmed up."""
    return [
        Pair(
            "A man isn't playing the guitar at an outdoor market.",
            "Someone is making music.",
            image=_photo("JPEG"),
        ),
        Pair("Two dogs run.", "The café in 東京 is closed, and the zxqv ÉCOLE is open."),
        Pair("A", "", image=_photo("PNG")),
    ]


def sample_request(engine: Engine) -> dict[str, list[bytes]]:
    pairs = sample_pairs()
    request = {
        "premise": [pair.premise.encode() for pair in pairs],
        "hypothesis": [pair.hypothesis.encode() for pair in pairs],
        "image": [photo_bytes(photo_of(pair) or b"") for pair in pairs],
    }
    return {field: request[name] for field, name in zip(engine.fields, engine.inputs, strict=True)}


def verify(saved_model: Path, engine: Engine) -> None:
    refuse("TensorFlow Serving lacks these operations of the model:", unservable(saved_model))
    scores = on_cpu(engine).score_all(sample_pairs())
    expected = scores.probabilities
    expected[list(scores.unanswered)] = 0
    check_close(run_in_session(saved_model, sample_request(engine))["probabilities"], expected)


def operations(saved_model: Path) -> set[str]:
    proto = saved_model_pb2.SavedModel.FromString((saved_model / "saved_model.pb").read_bytes())
    graph = proto.meta_graphs[0].graph_def
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    return {node.op for node in nodes} - {function.signature.name for function in functions}


def unservable(saved_model: Path) -> list[str]:
    return sorted(
        op
        for op in operations(saved_model) - _TEXT_OPS
        if not hasattr(tf.raw_ops, op) or op.startswith(_NOT_ON_A_CPU_SERVER)
    )


def run_in_session(
    saved_model: Path, request: Mapping[str, Sequence[bytes]]
) -> dict[str, np.ndarray]:
    """Run a request in a TF1 session on the CPU.

    Unlike `tf.saved_model.load`, the session loader initialises lookup tables as the server does.
    """
    without_gpus = tf.compat.v1.ConfigProto(device_count={"GPU": 0})
    with tf.Graph().as_default(), tf.compat.v1.Session(config=without_gpus) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(literal_path(saved_model)))
        signature = graph.signature_def["serving_default"]
        return session.run(
            {name: tensor.name for name, tensor in signature.outputs.items()},
            {signature.inputs[name].name: values for name, values in request.items()},
        )


def _photo(format: str) -> bytes:
    ramp = Image.linear_gradient("L")
    photo = Image.merge("RGB", [ramp, ramp.rotate(90), Image.radial_gradient("L")])
    content = io.BytesIO()
    photo.resize((96, 64)).save(content, format)
    return content.getvalue()
