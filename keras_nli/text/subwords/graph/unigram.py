"""The Unigram model of DeBERTa-v3, XLM-R and SigLIP, rebuilt as a SentencePiece model."""

import struct
from typing import Any

import tensorflow as tf
import tensorflow_text

from keras_nli.text.subwords.graph.fragments import Unsupported, owners

# SentencePiece adds scores in float32, and the `tokenizers` library in float64. Two splits of a
# word such as "0000" often tie, and rounding would then decide between them. With scores that are
# multiples of this step, sums down to -1,024 are exact, so both break a tie in the same way.
_SCORE_STEP = 2.0**-14

# The kinds of entry in sentencepiece_model.proto.
_NORMAL, _UNKNOWN, _CONTROL, _BYTE = 1, 2, 3, 6
# With `byte_fallback`, these spell the characters that the vocabulary lacks.
_BYTES = {f"<0x{byte:02X}>" for byte in range(256)}
# A trie of 256 units that holds no key. Given no map at all, SentencePiece prints a remark.
_EMPTY_CHARACTER_MAP = struct.pack("<I", 1024) + bytes(4) + struct.pack("<I", 1 << 31) * 255 + b"\0"


class Unigram(tf.Module):
    """Splits each word into the subwords whose scores have the highest sum.

    Args:
        model: The `model` of a tokenizer.json, from `read_description`.
    """

    def __init__(self, model: dict[str, Any]) -> None:
        spelled = {subword for subword, _ in model["vocab"]}
        if model.get("byte_fallback") and not spelled >= _BYTES:
            raise Unsupported("Unigram with byte_fallback, but not a subword for each byte")
        if model["unk_id"] is None:
            raise Unsupported("Unigram with no unknown token")
        self._tokenizer = tensorflow_text.SentencepieceTokenizer(_sentencepiece_model(model))

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The ids of all the words' subwords in order, and the word that each comes from."""
        ids = self._tokenizer.tokenize(words)
        return ids.values + 1, owners(tf.cast(ids.row_lengths(), tf.int32))


def _sentencepiece_model(model: dict[str, Any]) -> bytes:
    """A serialised `ModelProto` with the same ids, which leaves its input as it is given."""
    last_ids = {subword: i for i, (subword, _) in enumerate(model["vocab"])}
    byte_fallback = bool(model.get("byte_fallback"))
    fields = [_bytes_field(2, _int_field(35, byte_fallback))]
    for i, (subword, score) in enumerate(model["vocab"]):
        kind = _UNKNOWN if i == model["unk_id"] else _NORMAL
        if byte_fallback and subword in _BYTES:
            kind = _BYTE
        # SentencePiece refuses these entries. Of two equal ones, the library uses the last.
        if not subword or "\0" in subword or last_ids[subword] != i:
            subword, kind = f" unused {i}", _CONTROL
        rounded = round(score / _SCORE_STEP) * _SCORE_STEP
        entry = _bytes_field(1, subword.encode()) + _float_field(2, rounded) + _int_field(3, kind)
        fields.append(_bytes_field(1, entry))
    # Turn off add_dummy_prefix, remove_extra_whitespaces and escape_whitespaces.
    switches = b"".join(_int_field(number, 0) for number in (3, 4, 5))
    normalizer = _bytes_field(2, _EMPTY_CHARACTER_MAP) + switches
    return b"".join([*fields, _bytes_field(3, normalizer)])


def _int_field(number: int, value: int) -> bytes:
    return _varint(number << 3) + _varint(value)


def _float_field(number: int, value: float) -> bytes:
    return _varint(number << 3 | 5) + struct.pack("<f", value)


def _bytes_field(number: int, value: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
