"""The normalizers of a tokenizer.json, in graph operations."""

import base64
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text

from keras_nli.text.lookup import hash_table
from keras_nli.text.subwords.graph.fragments import BREAK, SPACE, Unsupported, literal, split_at
from keras_nli.text.treebank import lower

Normalizer = Callable[[tf.Tensor], tf.Tensor]

# The characters that BERT's normalizer takes for Chinese. These are its ranges, and not ours.
_BERT_CHINESE = (
    r"[\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}"
    r"\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}]"
)
# The regular expressions that mean the same to the library and to TensorFlow, once `\s` is spelled
# out: choices between repeated spaces, tabs and line breaks.
_WHITE_SPACE_PATTERN = re.compile(r"(?:(?: |\\[snrt]|\[(?: |\\[nrt])+\])(?:\+|\{[1-9],\})?\|?)+")
# So does a class of ASCII punctuation, in which whatever could be an operator is escaped.
_PUNCTUATION_PATTERN = re.compile(r"""\[(?:\\[!-/:-@\[-`{-~]|[!"%',/:;<=>@_`])+\]""")

# A grapheme: a character with the marks, joiners and skin tones that follow it.
_EXTENDERS = (
    r"\pM\x{200C}\x{200D}\x{E33}\x{EB3}\x{FF9E}\x{FF9F}\x{1F3FB}-\x{1F3FF}\x{E0020}-\x{E007F}"
)
_GRAPHEME = (
    rf"(?s)\r\n|(?:[^\p{{Cc}}\p{{Cf}}\p{{Zl}}\p{{Zp}}]|[\x{{200C}}\x{{200D}}])[{_EXTENDERS}]*|."
)
# The library looks a grapheme up as a whole only if it has no more bytes than this.
_GRAPHEME_BYTES = 5


def normalizers(step: dict[str, Any] | None) -> list[Normalizer]:
    """The functions that do what the `normalizer` of a tokenizer.json does, in order."""
    if step is None:
        return []
    match step["type"]:
        case "Sequence":
            return [function for inner in step["normalizers"] for function in normalizers(inner)]
        case "NFC" | "NFD" | "NFKC" | "NFKD" as form:
            return [_unicode_form(form)]
        case "Lowercase":
            return [_lowercase]
        case "Prepend":
            return [lambda text: tf.where(text == "", text, step["prepend"] + text)]
        case "StripAccents":
            return [_replace(r"\pM", "")]
        case "Strip":
            ends = {"strip_left": f"^[{SPACE}]+", "strip_right": f"[{SPACE}]+$"}
            return [_replace(pattern, "") for end, pattern in ends.items() if step[end]]
        case "Replace":
            return [_replace(_pattern(step["pattern"]), step["content"].replace("\\", r"\\"))]
        case "BertNormalizer":
            return _bert(step)
        case "Precompiled":
            return [_CharacterMap(base64.b64decode(step["precompiled_charsmap"]))]
    raise Unsupported(f"the normalizer {step['type']}")


def _replace(pattern: str, rewrite: str) -> Normalizer:
    return partial(tf.strings.regex_replace, pattern=pattern, rewrite=rewrite)


def _unicode_form(form: str) -> Normalizer:
    return partial(tensorflow_text.normalize_utf8, normalization_form=form)


def _lowercase(text: tf.Tensor) -> tf.Tensor:
    # The library lowers one character at a time, so it never writes a final sigma.
    text = tf.strings.regex_replace(text, "Σ", "σ")
    # TensorFlow would drop everything from a null character on.
    parts, parents, _ = split_at(text, r"\x00", BREAK + rb"\0" + BREAK)
    return _join(tf.where(parts == "\0", parts, lower(parts)), parents, text)


def _join(parts: tf.Tensor, parents: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Undo `split_at`, giving one string for each of those in `like`."""
    return tf.ensure_shape(tf.strings.unsorted_segment_join(parts, parents, tf.size(like)), [None])


def _pattern(pattern: dict[str, Any]) -> str:
    if "String" in pattern:
        return literal(pattern["String"])
    expression = str(pattern["Regex"])
    if _PUNCTUATION_PATTERN.fullmatch(expression):
        return expression
    if not _WHITE_SPACE_PATTERN.fullmatch(expression):
        raise Unsupported(f"a normalizer that replaces the regular expression {expression}")
    return expression.replace(r"\s", f"[{SPACE}]")


def _bert(step: dict[str, Any]) -> list[Normalizer]:
    functions = []
    if step["clean_text"]:
        functions.append(_replace(r"[\t\n\r\pZ]", " "))
        functions.append(_replace(r"[\p{Cc}\p{Cf}\p{Co}\x{FFFD}]", ""))
    if step["handle_chinese_chars"]:
        functions.append(_replace(_BERT_CHINESE, r" \0 "))
    if step["strip_accents"] or (step["strip_accents"] is None and step["lowercase"]):
        functions += [_unicode_form("NFD"), _replace(r"\p{Mn}", "")]
    if step["lowercase"]:
        functions.append(_lowercase)
    return functions


class _CharacterMap(tf.Module):
    """SentencePiece's table of replacements, applied as the `tokenizers` library applies it.

    SentencePiece itself replaces the longest match at each place. The library replaces a short
    grapheme by the entry for its shortest prefix, and any other grapheme a character at a time.
    """

    def __init__(self, precompiled: bytes) -> None:
        entries = _short_entries(precompiled)
        self._places = hash_table({key: place for place, key in enumerate(entries, 1)}, 0)
        self._replacements = np.array([b"", *entries.values()], object)

    def __call__(self, text: tf.Tensor) -> tf.Tensor:
        replacements = tf.constant(self._replacements, tf.string)
        graphemes, parents, _ = split_at(text, _GRAPHEME, rb"\0" + BREAK)
        places = tf.zeros_like(parents)
        for characters in (3, 2, 1):  # A short grapheme has at most three.
            prefixes = tf.strings.substr(graphemes, 0, characters, unit="UTF8_CHAR")
            found = self._places.lookup(prefixes)
            places = tf.where(found > 0, found, places)
        replaced = (places > 0) & (tf.strings.length(graphemes) <= _GRAPHEME_BYTES)

        characters, owners, _ = split_at(graphemes, "(?s).", rb"\0" + BREAK)
        found = self._places.lookup(characters)
        characters = tf.where(found > 0, tf.gather(replacements, found), characters)
        one_by_one = _join(characters, owners, graphemes)
        return _join(tf.where(replaced, tf.gather(replacements, places), one_by_one), parents, text)


def _short_entries(precompiled: bytes) -> dict[bytes, bytes]:
    """The replacement for each key that could be a short grapheme.

    The bytes hold a trie's size, the trie, and then the replacements, each ended by a zero. The
    trie is a Darts-clone double array: a node's children lie at its offset XOR their byte.
    """
    size = int.from_bytes(precompiled[:4], "little")
    units = np.frombuffer(precompiled[4 : 4 + size], "<u4").astype(np.int64)
    replacements = precompiled[4 + size :]
    offsets = (units >> 10) << ((units & 512) >> 6)
    labels, ends_key = units & (1 << 31 | 255), units & 256 > 0

    entries = {}
    every_byte = np.arange(1, 256)
    pending = [(b"", offsets[0])] if size else []
    while pending:
        prefix, base = pending.pop()
        for byte in every_byte[labels[base ^ every_byte] == every_byte]:
            key, node = prefix + bytes([byte]), base ^ byte
            children = node ^ offsets[node]
            if ends_key[node]:
                start = units[children] & (1 << 31) - 1
                entries[key] = replacements[start : replacements.index(0, start)]
            if len(key) < _GRAPHEME_BYTES:
                pending.append((key, children))
    return entries
