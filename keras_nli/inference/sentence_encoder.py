"""Turns texts into vectors with a small BERT, in NumPy.

The Keras encoders would start TensorFlow, which takes longer than shortlisting a thousand texts
does, and which an ONNX folder otherwise never needs.
"""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import safetensors.numpy
from scipy.special import erf

from keras_nli import storage
from keras_nli.encoders.config import Config
from keras_nli.encoders.tokenizers import open_tokenizer
from keras_nli.errors import UserError
from keras_nli.storage import hub
from keras_nli.text.coverage import SubwordVocabulary

# Sentence encoders are trained on short texts. At most this much of a longer one is read.
_MAX_SUBWORDS = 256
_SUBWORDS_IN_A_BATCH = 1024
_LETTERS_OR_DIGITS = re.compile(r"[^\W_]+")
_CHARACTERS_CHECKED = 1000

# Each turns `[batch, length, width]` states into `[batch, width]` vectors.
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
}


class SentenceEncoder:
    """A BERT's last states, pooled as its Sentence Transformers files say, or else averaged.

    Args:
        source: `hf://OWNER/NAME` or a folder.
    """

    def __init__(self, source: str) -> None:
        self._source, config = source, Config(source)
        config.require(model_type="bert", hidden_act="gelu", position_embedding_type="absolute")
        self._width, self._blocks = config.size("hidden_size"), config.size("num_hidden_layers")
        self._heads = config.heads("num_attention_heads", self._width)
        self._epsilon = config.number("layer_norm_eps", 1e-12)
        pooling, max_length = _pooling_and_length(source)
        self._pool = _POOLINGS[pooling]
        max_length = min(max_length, _MAX_SUBWORDS, config.size("max_position_embeddings"))
        self._tokenizer, files = open_tokenizer(source, max_length), hub.weight_files(source)
        try:
            self._weights = {
                name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
                for file in files
                for name, tensor in safetensors.numpy.load_file(file).items()
            }
        except (TypeError, safetensors.SafetensorError) as error:
            raise UserError(f"The files of {source} cannot be read: {error}") from None
        self._vocabulary = SubwordVocabulary(self._tokenizer)

    def encode(self, texts: list[str]) -> np.ndarray:
        """One vector for each text, `[texts, width]`: all zeros for one that it cannot read."""
        ids, _ = self._tokenizer.encode_texts(texts)
        # Texts of one length share a batch, so that nothing is padded or masked.
        rows_by_length = defaultdict(list)
        for row, text in enumerate(texts):
            if self._can_read(text):
                rows_by_length[len(ids[row])].append(row)
        vectors = np.zeros((len(texts), self._width), np.float32)
        for length, rows in rows_by_length.items():
            size = _SUBWORDS_IN_A_BATCH // length
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                # The tokenizer adds 1 to each id, to leave 0 for padding.
                vectors[batch] = self._pool(self._states(np.array([ids[i] for i in batch]) - 1))
        return vectors

    def _can_read(self, text: str) -> bool:
        """Whether the text has words, and the vocabulary covers the script of most of its letters.

        Other texts would all get much the same vector. The bar is four letters in five, since a
        Thai or Chinese text may well name a product in Latin ones.
        """
        words = _LETTERS_OR_DIGITS.findall(text.lstrip()[:_CHARACTERS_CHECKED])
        unreadable = filter(self._vocabulary.unreadable_script, words)
        return 5 * sum(map(len, unreadable)) < sum(map(len, words))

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


def _pooling_and_length(source: str) -> tuple[str, int]:
    """How Sentence Transformers would pool this encoder, and the most subwords it would read."""
    try:
        modules = storage.read_json(hub.locate(source, "modules.json"))
        folders = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    except hub.MissingFile:
        return "mean", _MAX_SUBWORDS
    except (TypeError, KeyError, AttributeError):
        raise UserError(f"The modules.json of {source} is damaged.") from None
    # Normalising a vector does not change its cosines.
    if folders.keys() - {"Normalize"} != {"Transformer", "Pooling"}:
        raise UserError(
            f"{source} has the modules {', '.join(folders)}. Only Transformer and Pooling are "
            "supported, with or without Normalize."
        )
    settings = hub.read(source, f"{folders['Pooling']}/config.json")
    # Most files have a flag for each mode, such as pooling_mode_cls_token.
    flags = (key for key, is_set in settings.items() if key.startswith("pooling_mode_") and is_set)
    flagged = "+".join(re.sub("^pooling_mode_|_tokens?$", "", flag) for flag in flags)
    pooling = str(settings.get("pooling_mode") or flagged or "mean")
    if pooling not in _POOLINGS:
        supported = " or ".join(_POOLINGS)
        raise UserError(f"{source} has the pooling {pooling}, and only {supported} is supported.")
    length = hub.read(source, "sentence_bert_config.json").get("max_seq_length")
    return pooling, length or _MAX_SUBWORDS
