"""The subword tokenizers of runs that were stored without a tokenizer.json.

Those runs describe their tokenizer under the key `pieces` of tables.json, and were trained with an
approximation of it. It is kept so that they give the answers they always gave. It cuts each
sentence on its own, ignores added tokens, reads at most 100 bytes of a word, and takes spaces one
at a time.
"""

from typing import Any

import tensorflow as tf
import tensorflow_text

from keras_nli.text.subwords.graph.byte_pairs import BytePairs
from keras_nli.text.subwords.graph.fragments import BREAK, Fragments
from keras_nli.text.subwords.graph.pre_tokenizers import PUNCTUATION
from keras_nli.text.subwords.graph.tokenizer import SubwordModel, padded_rows, subword_ids
from keras_nli.text.subwords.graph.wordpiece import WordPiece
from keras_nli.text.subwords.tokenizer import SpecialTokens
from keras_nli.text.treebank import cut_and_repair, lower

_SPACE = r"\s\pZ\x{85}"
_CHINESE = r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2FA1F}"
_BYTE_LEVEL_WORD = rf"'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^{_SPACE}\pL\pN]+|[{_SPACE}]"
_WORD_BYTES = 100


class LegacyTokenizer(tf.Module):
    """WordPiece or byte-level BPE, called as `GraphTokenizer` is.

    Args:
        description: The value of `pieces` in the run's tables.json.
        max_tokens: The most subwords in a sentence, without its special tokens.
    """

    def __init__(self, description: dict[str, Any], max_tokens: int) -> None:
        self._max_tokens = max_tokens
        self._special_tokens = tuple(SpecialTokens(*side) for side in description["marks"])
        self._options = frozenset(key for key, value in description.items() if value is True)
        self._unknown = description.get("unknown")
        self._byte_level = "merges" in description
        self._model: SubwordModel
        if self._byte_level:
            self._model = BytePairs({"vocab": description["ids"], "merges": description["merges"]})
        else:
            self._model = WordPiece(
                {
                    "vocab": description["ids"],
                    "unk_token": self._unknown,
                    "continuing_subword_prefix": "##",
                    "max_input_chars_per_word": _WORD_BYTES,
                }
            )

    def __call__(self, sentences: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        split = self._byte_level_words if self._byte_level else self._bert_words
        words = split(Fragments.of(cut_and_repair(sentences, self._max_tokens)))
        ids, lengths = subword_ids(words, self._model, tf.size(sentences))
        kept = tf.minimum(lengths, self._max_tokens)
        return *padded_rows(ids, lengths, kept, self._special_tokens), kept < lengths

    def _bert_words(self, text: Fragments) -> Fragments:
        text = text.replace(f"[{_SPACE}]", " ").replace(r"[\p{Cc}\p{Cf}\p{Co}\x{FFFD}]", "")
        if "strip_accents" in self._options:
            text = text.map(lambda x: tensorflow_text.normalize_utf8(x, "NFD"))
            text = text.replace(r"\p{Mn}", "")
        if "lower" in self._options:
            text = text.map(lower)
        alone = PUNCTUATION + (_CHINESE if "split_chinese" in self._options else "")
        words = text.replace(f"[{alone}]", r" \0 ").split(" +")
        return words.map(lambda x: tf.where(tf.strings.length(x) > _WORD_BYTES, self._unknown, x))

    def _byte_level_words(self, text: Fragments) -> Fragments:
        text = text.replace(r"\x01", " ")
        if "prefix_space" in self._options:
            text = text.map(lambda x: tf.strings.regex_replace(x, "^ ?", " ", replace_global=False))
        words = text.split(_BYTE_LEVEL_WORD, rb"\0" + BREAK)
        return words.map(lambda x: tf.strings.substr(x, 0, _WORD_BYTES))
