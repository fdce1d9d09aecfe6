"""Opens a file or a pipe, and decodes its text."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from keras_nli import storage
from keras_nli.data.compression import DAMAGE, decompressed
from keras_nli.data.corpora import resolve
from keras_nli.data.formats.origin import Origin
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.limits import MAX_PIPE_BYTES, MAX_ROW_CHARACTERS
from keras_nli.storage.encoding import check_encoding, detect_encoding, is_garbled_utf8, is_unicode

TOO_LONG = f"this row is over the limit of {MAX_ROW_CHARACTERS:,} characters."
READABLE = "Save it as CSV, TSV, JSON Lines, JSON, Parquet or xlsx."
_UNDECODED = re.compile("[\udc80-\udcff]")
_SMALL_BYTES = 2**22


class InputFile(Origin):
    """A file, a named corpus or standard input, which can be read many times."""

    def __init__(self, source: Source) -> None:
        self._is_stdin = str(source.path) == "-"
        super().__init__(Path("standard input") if self._is_stdin else resolve(source.path))
        self._given = source.encoding
        self._legacy = source.defaults.encoding if source.defaults else None
        for name in filter(None, (self._given, self._legacy)):
            check_encoding(name)
        self._advice = "save the file as UTF-8"
        if source.key is not None:
            self._advice += f", or name its encoding with {source.how_to('encoding')}"

    def has_suffix(self, *suffixes: str) -> bool:
        return any(suffix.lower() in suffixes for suffix in self.path.suffixes)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed."""
        try:
            with self._reopen() as file, decompressed(file) as content:
                yield content
        except (*DAMAGE, OSError) as error:
            if reason := getattr(error, "strerror", None):
                raise self.error(None, f"cannot be read ({reason}).") from None
            raise self.error(None, f"the file is truncated or damaged ({error}).") from None

    def lines(self) -> Iterator[str]:
        """Every line, with any kind of line ending turned into a newline."""
        count = 0
        for block in self.blocks():
            lines = io.StringIO(block).readlines()
            count += len(lines)
            if lines and len(lines[-1]) > MAX_ROW_CHARACTERS:
                raise self.error(count, TOO_LONG)
            yield from lines

    def blocks(self) -> Iterator[str]:
        """The text, in blocks that end where a line does, unless that line is over the limit."""
        encoding, number = self._encoding, 1
        with self.open() as file, io.TextIOWrapper(file, encoding, "surrogateescape") as text:
            try:
                while block := text.read(2**16) + text.readline(MAX_ROW_CHARACTERS + 1):
                    if "\0" in block or not block.isascii():
                        self._check(block, number)
                    # Concatenated files have a byte-order mark at the start of each part.
                    yield block.lstrip("\ufeff").replace("\n\ufeff", "\n")
                    number += block.count("\n")
            except UnicodeError:
                problem = (
                    f"from about here, the text is not valid {encoding}. Please {self._advice}."
                )
                raise self.error(number, problem) from None

    def _check(self, block: str, first_line: int) -> None:
        may_be_mixed = not (self._given or is_unicode(self._encoding))
        for number, line in enumerate(block.split("\n"), first_line):
            if "\0" in line:
                raise self.error(number, "a NUL byte: the file is damaged, or is not text.")
            if not line.isascii() and _UNDECODED.search(line):
                raise self.error(
                    number, f"the text is not valid {self._encoding}. Please {self._advice}."
                )
            if may_be_mixed and not line.isascii() and is_garbled_utf8(line, self._encoding):
                raise self._mixed(number)

    def _mixed(self, utf8_line: int) -> UserError:
        with self.open() as file, io.TextIOWrapper(file, "utf-8", "surrogateescape") as text:
            lines = enumerate(iter(partial(text.readline, MAX_ROW_CHARACTERS), ""), 1)
            other = next((number for number, line in lines if _UNDECODED.search(line)), None)
        return self.error(
            other, f"this is not in UTF-8, although line {utf8_line} is. Please {self._advice}."
        )

    @cached_property
    def _encoding(self) -> str:
        if self._given:
            return self._given
        with self.open() as file:
            content = file.read(_SMALL_BYTES)
            # A large file is judged by its first block that is not plain ASCII.
            while content.isascii() and (more := file.read(_SMALL_BYTES)):
                content = more
            content += file.readline(_SMALL_BYTES)
        return detect_encoding(content, self.path, self._advice, self._legacy)

    @cached_property
    def _reopen(self) -> Callable[[], IO[bytes]]:
        """A function that opens the content again, since a pipe can be read only once.

        Small inputs are kept in memory, and a long pipe is copied to a temporary file.
        """
        with nullcontext(sys.stdin.buffer) if self._is_stdin else self.path.open("rb") as file:
            block = file.read(_SMALL_BYTES)
            if len(block) < _SMALL_BYTES:
                return partial(io.BytesIO, block)
            if not self._is_stdin and self.path.is_file():
                return lambda: self.path.open("rb")
            path = storage.scratch_for(self) / "input"
            with path.open("wb") as copy:
                while copy.write(block):
                    if copy.tell() > MAX_PIPE_BYTES:
                        raise self.error(None, f"over a pipe's limit of {MAX_PIPE_BYTES:,} bytes.")
                    block = file.read(_SMALL_BYTES)
            return lambda: path.open("rb")
