"""Turns texts into vectors with a small BERT, in NumPy.

The Keras encoders would start TensorFlow, which takes longer than shortlisting a thousand texts
does, and which an ONNX folder otherwise never needs.
"""

from collections import defaultdict

import numpy as np
import safetensors.numpy
from scipy.special import erf

from keras_nli.encoders.config import Config
from keras_nli.errors import UserError
from keras_nli.storage import hub
from keras_nli.text.subwords.tokenizer import compile_tokenizer

# Sentence encoders are trained on short texts. This much of a longer one is read.
_MAX_SUBWORDS = 256
_MAX_CHARACTERS = 16 * _MAX_SUBWORDS
_SUBWORDS_IN_A_BATCH = 1024


class SentenceEncoder:
    """The mean of a BERT's last states, as most Sentence Transformers models compute it.

    Args:
        source: `hf://OWNER/NAME` or a folder.
    """

    def __init__(self, source: str) -> None:
        self._source, config = source, Config(source)
        config.require(model_type="bert", hidden_act="gelu", position_embedding_type="absolute")
        self._width, self._blocks = config.size("hidden_size"), config.size("num_hidden_layers")
        self._heads = config.heads("num_attention_heads", self._width)
        self._epsilon = config.number("layer_norm_eps", 1e-12)
        self._max_length = min(_MAX_SUBWORDS, config.size("max_position_embeddings"))
        description = hub.read(source, hub.TOKENIZER) | {"padding": None, "truncation": None}
        files = hub.weight_files(source)
        try:
            self._tokenizer = compile_tokenizer(description)
            self._weights = {
                name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
                for file in files
                for name, tensor in safetensors.numpy.load_file(file).items()
            }
        except Exception as error:  # Both libraries raise a bare Exception.
            raise UserError(f"The files of {source} cannot be read: {error}") from None

    def encode(self, texts: list[str]) -> np.ndarray:
        """One vector for each text, `[texts, width]`."""
        encodings = self._tokenizer.encode_batch([text[:_MAX_CHARACTERS] for text in texts])
        ids = [self._cut(encoding.ids) for encoding in encodings]
        # Texts of one length share a batch, so that nothing is padded or masked.
        rows_by_length = defaultdict(list)
        for row, own in enumerate(ids):
            rows_by_length[len(own)].append(row)
        vectors = np.empty((len(texts), self._width), np.float32)
        for length, rows in rows_by_length.items():
            size = _SUBWORDS_IN_A_BATCH // length
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                vectors[batch] = self._states(np.array([ids[row] for row in batch])).mean(axis=1)
        return vectors

    def _cut(self, ids: list[int]) -> list[int]:
        """The ids that fit, which still end with the closing special token."""
        return [*ids[:-1][: self._max_length - 1], ids[-1]]

    def _states(self, ids: np.ndarray) -> np.ndarray:
        """`[batch, length]` ids to `[batch, length, width]` states."""
        x = self._weight("embeddings.word_embeddings.weight")[ids]
        x += self._weight("embeddings.position_embeddings.weight")[: ids.shape[1]]
        x += self._weight("embeddings.token_type_embeddings.weight")[0]
        x = self._norm("embeddings", x)
        for block in (f"encoder.layer.{number}" for number in range(self._blocks)):
            attended = self._attend(f"{block}.attention.self", x)
            x += self._dense(f"{block}.attention.output.dense", attended)
            x = self._norm(f"{block}.attention.output", x)
            inner = self._dense(f"{block}.intermediate.dense", x)
            x += self._dense(f"{block}.output.dense", inner * (1 + erf(inner / 2**0.5)) / 2)
            x = self._norm(f"{block}.output", x)
        return x

    def _attend(self, name: str, x: np.ndarray) -> np.ndarray:
        query, key, value = (
            self._dense(f"{name}.{part}", x).reshape(*x.shape[:2], self._heads, -1).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.mT / query.shape[-1] ** 0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        weights /= weights.sum(axis=-1, keepdims=True)
        return (weights @ value).swapaxes(1, 2).reshape(x.shape)

    def _dense(self, name: str, x: np.ndarray) -> np.ndarray:
        # One matrix product over all the subwords is far faster than one for each text.
        outputs = x.reshape(-1, x.shape[-1]) @ self._weight(f"{name}.weight").T
        return (outputs + self._weight(f"{name}.bias")).reshape(*x.shape[:2], -1)

    def _norm(self, name: str, x: np.ndarray) -> np.ndarray:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=-1, keepdims=True) + self._epsilon)
        scale, shift = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return x * scale + shift

    def _weight(self, name: str) -> np.ndarray:
        if name not in self._weights:
            raise UserError(f"The weights of {self._source} have no tensor '{name}'.")
        return self._weights[name]
