"""Tokenizes sentences in the Penn Treebank style of SNLI's parses, with graph operations only."""

import tensorflow as tf
import tensorflow_text

from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.text.features import max_bytes

_WORD = rf"(?:[^\P{{L}}{CHINESE_OR_JAPANESE}]|[\pM\pN])+"
_TOKEN = "|".join(
    [
        r"(?:[A-Za-z]\.){2,}",  # U.S.
        r"(?:Mrs?|Ms|Dr|St|Mt|Jr|Sr|vs|etc)\.",
        r"(?i:n't|'(?:s|re|ve|ll|d|m))\b",
        r"\d+(?:[.,:]\d+)+",
        rf"{_WORD}(?:[-/&_]{_WORD})*",
        r"\.{2,}|-{2,}",
        r"\S",  # Punctuation, and Chinese and Japanese characters.
    ]
)
_REWRITES = [
    (r"[\pZ\p{Cc}\x{200B}\x{FEFF}]+", " "),
    ("[‘’]", "'"),
    ("[“”]", '"'),
    (r"(?i)(n't)\b|\b(can)(not)\b", r"\2 \1\3"),
    (_TOKEN, r" \0 "),
]
_SUFFIXES = [
    (r"^(\pL{2,})ie[sd]$", r"\1y"),
    (r"^(\pL{2,}[^su])s$", r"\1"),
    (r"^(\pL*[aeiouy]\pL+|go|do)(?:ing|ed)$", r"\1"),
    (r"^(\pL{3,})e$", r"\1"),
    (r"(b)b$|(d)d$|(g)g$|(m)m$|(n)n$|(p)p$|(t)t$", r"\1\2\3\4\5\6\7"),
]


def tokenize(sentences: tf.Tensor, max_tokens: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Tokens, `[batch, length]` padded with "", and each sentence's length before truncation."""
    text = tensorflow_text.normalize_utf8(cut_and_repair(sentences, max_tokens), "NFKC")
    for pattern, rewrite in _REWRITES:
        text = tf.strings.regex_replace(text, pattern, rewrite)
    tokens = _split(text, max_tokens)
    return tokens[:, :max_tokens], tf.reduce_sum(tf.cast(tokens != "", tf.int32), 1)


def split_sentence(sentence: str, max_tokens: int) -> list[str]:
    """The tokens of one sentence."""
    tokens, _ = tokenize(tf.constant([sentence.encode(errors="replace")]), max_tokens)
    return [token.decode() for token in tokens.numpy()[0] if token]


def cut_and_repair(sentences: tf.Tensor, max_tokens: int) -> tf.Tensor:
    """Cut each sentence to a byte limit that grows with `max_tokens`, and repair invalid UTF-8."""
    text = tf.strings.substr(sentences, 0, max_bytes(max_tokens))
    return tf.strings.unicode_transcode(text, "UTF-8", "UTF-8", errors="replace")


def _split(text: tf.Tensor, most: int) -> tf.Tensor:
    """Split at spaces into `[batch, length]`. After `most` splits, the rest is one token."""
    places, words, shape = tf.raw_ops.StringSplitV2(input=text, sep="", maxsplit=most)
    shape = tf.maximum(shape, [0, 1])
    tokens = tf.raw_ops.SparseToDense(
        sparse_indices=places, output_shape=shape, sparse_values=words, default_value=""
    )
    return tf.ensure_shape(tokens, [None, None])


def lower(words: tf.Tensor) -> tf.Tensor:
    return tf.strings.lower(words, encoding="utf-8")


def stem(words: tf.Tensor) -> tf.Tensor:
    """Lower-cases English words and strips regular endings: riding, rides and ride become rid."""
    words = lower(words)
    for pattern, rewrite in _SUFFIXES:
        words = tf.strings.regex_replace(words, pattern, rewrite)
    return words
