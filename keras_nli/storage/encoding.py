"""Detects the encoding of a text file with chardet, and checks encodings that the user names."""

import io
import re

import chardet

from keras_nli.console import notice
from keras_nli.errors import UserError


def detect_encoding(content: bytes, name: object, advice: str, legacy: str | None = None) -> str:
    """Python's name for the encoding. A notice shows how any but Unicode reads.

    Args:
        content: The file. ASCII, and what chardet does not take for text, is UTF-8.
        name: What messages call the file.
        advice: What to do if it is misread, such as "save the file as UTF-8".
        legacy: The encoding to use if the file is not in Unicode.
    """
    if content.isascii() and b"\0" not in content:
        return "utf-8"
    found = chardet.detect(
        content, max_bytes=len(content), prefer_superset=True, compat_names=False
    )
    if is_unicode(encoding := found["encoding"] or "utf-8"):
        return encoding
    encoding = legacy or encoding
    lines = re.split("[\r\n]", content.decode(encoding, "replace"))
    example = next((_part(line) for line in lines if not line.isascii()), "")
    notice(f"{name}: read as {encoding}, as in «{example}». If that is garbled, {advice}.")
    return encoding


def _part(line: str) -> str:
    """Up to 100 characters around a line's first accent."""
    accent = next(place for place, character in enumerate(line) if not character.isascii())
    return line[max(accent - 40, 0) :][:100].strip()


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
