"""Converts a vocabulary's entries back to readable text."""

import json
from typing import Any

# SentencePiece writes a space as this character.
METASPACE = "▁"

# Byte-level BPE writes each byte as a character: itself if it is printable, or else one from
# U+0100 on.
_PRINTABLE = {*range(33, 127), *range(161, 173), *range(174, 256)}
BYTE_CHARACTERS = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(256 + i) for i, byte in enumerate(sorted(set(range(256)) - _PRINTABLE))
}
_BYTES = {character: byte for byte, character in BYTE_CHARACTERS.items()}


def readable(subword: str, byte_level: bool) -> str:
    """A subword as text, without the space before it. Part of a character is shown as U+FFFD."""
    if byte_level and all(character in _BYTES for character in subword):
        subword = bytes(_BYTES[character] for character in subword).decode(errors="replace")
    return subword.replace(METASPACE, " ").strip()


def is_byte_level(description: dict[str, Any]) -> bool:
    """Whether the values of a tokenizer.json write each byte as a character."""
    pre_tokenizer = json.dumps(description.get("pre_tokenizer"))
    return '"ByteLevel"' in pre_tokenizer or bool(description["model"].get("byte_level"))


def entries(description: dict[str, Any]) -> list[str]:
    """The readable subwords in the vocabulary of a tokenizer.json."""
    vocabulary, byte_level = description["model"]["vocab"], is_byte_level(description)
    if isinstance(vocabulary, list):  # A Unigram model lists each subword with its score.
        vocabulary = [subword for subword, _ in vocabulary]
    return [readable(subword, byte_level) for subword in vocabulary]
