"""Runs a pretrained sentence encoder in Keras, and converts it to ONNX."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from keras_nli.backend.generators import generators_left_alone
from keras_nli.backend.precision import dtype_policy
from keras_nli.encoders.families import open_encoder
from keras_nli.inference.converting import write_graph
from keras_nli.inference.onnx_scorer import batches
from keras_nli.inference.reference import awkward_pairs, check_close
from keras_nli.inference.subword_function import SUBWORD_INPUTS, call_with_subwords
from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.threading import CPU
from keras_nli.layers.kernels.tracing import tracing_lock
from keras_nli.layers.sentence_pooling import SentencePooling
from keras_nli.onnx.sessions import Arrays, Graph
from keras_nli.runs.onnx_folder import INPUTS
from keras_nli.text.features import SUBWORDS
from keras_nli.text.subwords.tokenizer import SubwordTokenizer


class KerasSentences:
    """A function from a tokenizer's three arrays to the texts' unit `vectors`."""

    @generators_left_alone()
    def __init__(self, source: str) -> None:
        encoder, name = open_encoder(source), f"premise_{SUBWORDS}"
        with dtype_policy("float32"):
            ids = keras.Input((None,), dtype="int32", name=name)
            _, (states,) = encoder.transformer(dropout=0, return_states=True)([ids])
            files = encoder.sentence_files
            pool = SentencePooling(files.pooling, files.unpooled_tokens(source))
            self._model = keras.Model({name: ids}, {"vectors": pool([states, ids])})
        function = tf.function(self._forward, SUBWORD_INPUTS, autograph=False)
        with tracing_lock, switch.tracing(forward_only=True):
            self._function = function.get_concrete_function()

    def __call__(self, inputs: Arrays) -> Arrays:
        outputs = self._function(*(tf.constant(inputs[name]) for name in INPUTS))
        return {"vectors": np.asarray(outputs["vectors"])}

    def write(self, file: Path, tokenizer: SubwordTokenizer) -> None:
        """Write the ONNX graph, and check it."""
        write_graph(self._model, self._forward, SUBWORD_INPUTS, file)
        graph, (subwords, _) = Graph(file), tokenizer(awkward_pairs())
        for _, inputs in batches(subwords, most_rows=8, threads=1):
            with tf.device(CPU):
                check_close(graph(inputs)["vectors"], self(inputs)["vectors"])

    def _forward(self, *inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return dict(call_with_subwords(self._model, *inputs))
