"""Reads compressed files as if they were plain."""

import bz2
import gzip
import lzma
import zlib
from typing import IO, Any

# What a truncated or damaged stream raises, besides OSError.
DAMAGE = (EOFError, zlib.error, lzma.LZMAError)

ZIP_SIGNATURE = b"PK\x03\x04"

_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """The content of a gzip, bzip2 or xz file, whatever its name, or else the file itself."""
    start = file.read(8)
    file.seek(0)
    for signature, opener in _OPENERS.items():
        if start.startswith(signature):
            return opener(file)
    return file
