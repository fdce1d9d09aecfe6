"""Detects the encoding of a text file with chardet, and checks encodings that the user names."""

import io
import re
from dataclasses import dataclass
from typing import IO

import chardet

from keras_nli.errors import UserError

_SAMPLE_BYTES = 2**16
# Enough plain text to show the language, and too little to outweigh one accented line.
_CONTEXT_BYTES = 200


@dataclass(frozen=True)
class Sample:
    """The part of a file that shows its encoding.

    Left to itself chardet reads only a file's start, and many plain lines mislead it about a few
    accented ones. So it is given the lines that are not ASCII, from wherever they are.
    """

    lines: list[bytes]
    context: bytes = b""

    @classmethod
    def of(cls, file: IO[bytes]) -> "Sample":
        start = file.read(_SAMPLE_BYTES)
        if b"\0" in start:  # UTF-16, UTF-32 and binary files cannot be cut at line-ending bytes.
            return cls([start])
        block = start + file.readline(_SAMPLE_BYTES)
        context = b"".join(line for line in block.splitlines(True) if line.isascii())
        lines: list[bytes] = []
        while block and sum(map(len, lines)) < _SAMPLE_BYTES:
            if not block.isascii():
                lines += [line for line in block.splitlines(True) if not line.isascii()]
            block = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
        is_short = 0 < sum(map(len, lines)) < _SAMPLE_BYTES
        return cls(lines, context[:_CONTEXT_BYTES] if is_short else b"")

    def encoding(self) -> str | None:
        """Python's name for the encoding, or None if the file is not text."""
        content = b"".join(self.lines) + self.context
        return chardet.detect(content, prefer_superset=True, compat_names=False)["encoding"]

    def example(self, encoding: str) -> str:
        """Part of a line with accents, by which the user can tell whether `encoding` is right."""
        line = b"".join(self.lines[:1]).decode(encoding, "replace").strip()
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
