"""Detects the encoding of a text file with chardet, and checks encodings that the user names."""

import io
import re

import chardet

from keras_nli.errors import UserError


def detect_encoding(content: bytes) -> str:
    """Python's name for the encoding. ASCII, and what chardet does not take for text, is UTF-8."""
    if content.isascii() and b"\0" not in content:
        return "utf-8"
    found = chardet.detect(
        content, max_bytes=len(content), prefer_superset=True, compat_names=False
    )
    return found["encoding"] or "utf-8"


def example(content: bytes, encoding: str) -> str:
    """Part of a line with accents, by which the user can tell whether `encoding` is right."""
    lines = content.decode(encoding, "replace").splitlines()
    line = next((line.strip() for line in lines if not line.isascii()), "")
    accent = re.search(r"[^\0-\x7f]", line)
    start = max(accent.start() - 40, 0) if accent else 0
    return line[start : start + 100]


def is_garbled_utf8(line: str, encoding: str) -> bool:
    """Whether a line that was read in a legacy encoding had been written in UTF-8."""
    content = line.encode(encoding, "replace")
    # A few characters of a two-byte encoding may be valid UTF-8 by chance.
    is_short = 0 < len(content) - len(line) < 5
    return not is_short and content.decode(errors="ignore").encode() == content


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith("utf")


def check_encoding(name: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name, "replace").read()
    except (LookupError, ValueError):
        raise UserError(
            f"'{name}' is not a text encoding. Some that are: utf-8, utf-16, cp1252, mac-roman."
        ) from None
