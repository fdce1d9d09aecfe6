"""Opens a file or a pipe, decodes its text, and words errors that name the file and the line."""

import io
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from keras_nli.console import notice
from keras_nli.data.compression import DAMAGE, decompressed
from keras_nli.data.corpora import resolve
from keras_nli.errors import UserError
from keras_nli.limits import MAX_PIPE_BYTES, MAX_ROW_CHARACTERS
from keras_nli.storage.encoding import Sample, check_encoding, is_garbled_utf8, is_unicode

Row = tuple[int, dict[str, Any]]

TOO_LONG = f"this row is over the limit of {MAX_ROW_CHARACTERS:,} characters."
READABLE = "Save it as CSV, TSV, JSON Lines, JSON, Parquet or xlsx."
_NAME_ENCODING = "name the encoding with --encoding, or data.encoding in a recipe."
_MEND = f"Save the file as UTF-8, or {_NAME_ENCODING}"
_UNDECODED = re.compile("[\udc80-\udcff]")
_SMALL_BYTES = 2**22


@dataclass(frozen=True)
class Table:
    """The rows of a file, in the form that every format's reader returns.

    Attributes:
        rows: A function that starts a new pass over the numbered rows.
        unit: What the row numbers count in messages: "line", "row" or "item".
        class_names: The class names of integer labels, by column, if the file stores them.
        holds_photos: Whether a cell may hold a photo itself, and not only its name.
    """

    rows: Callable[[], Iterator[Row]]
    unit: str = "line"
    class_names: Mapping[str, list[str]] = field(default_factory=dict)
    holds_photos: bool = False


class Origin:
    """Where rows come from, named at the start of every error and notice about them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._told: set[str] = set()

    def error(self, number: int | None, problem: str, unit: str = "line") -> UserError:
        place = "" if number is None else f", {unit} {number}"
        return UserError(f"{self.path}{place}: {problem}")

    def tell(self, assumption: str) -> None:
        """Give a notice, once however often the rows are read."""
        if assumption not in self._told:
            self._told.add(assumption)
            notice(f"{self.path}: {assumption}")


class Source(Origin):
    """A path, a named corpus or `-` for standard input, which can be read many times.

    `encoding` is always used. `legacy_encoding` is used only if the file is not in Unicode.
    """

    def __init__(
        self, source: str | Path, encoding: str | None = None, legacy_encoding: str | None = None
    ) -> None:
        self._is_stdin = source == "-"
        super().__init__(Path("standard input") if self._is_stdin else resolve(source))
        self._given, self._legacy = encoding, legacy_encoding
        for name in filter(None, (encoding, legacy_encoding)):
            check_encoding(name)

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
                problem = f"from about here, the text is not valid {encoding}. {_MEND}"
                raise self.error(number, problem) from None

    def _check(self, block: str, first_line: int) -> None:
        may_be_mixed = not (self._given or is_unicode(self._encoding))
        for number, line in enumerate(block.split("\n"), first_line):
            if "\0" in line:
                raise self.error(number, "a NUL byte: the file is damaged, or is not text.")
            if not line.isascii() and _UNDECODED.search(line):
                raise self.error(number, f"the text is not valid {self._encoding}. {_MEND}")
            if may_be_mixed and not line.isascii() and is_garbled_utf8(line, self._encoding):
                raise self._mixed(number)

    def _mixed(self, utf8_line: int) -> UserError:
        with self.open() as file, io.TextIOWrapper(file, "utf-8", "surrogateescape") as text:
            lines = enumerate(iter(partial(text.readline, MAX_ROW_CHARACTERS), ""), 1)
            other = next((number for number, line in lines if _UNDECODED.search(line)), None)
        return self.error(other, f"this is not in UTF-8, although line {utf8_line} is. {_MEND}")

    @cached_property
    def _encoding(self) -> str:
        if self._given:
            return self._given
        with self.open() as file:
            sample = Sample.of(file)
        detected = sample.encoding()
        if detected and is_unicode(detected):
            return detected
        encoding = self._legacy or detected
        if not encoding:
            raise self.error(None, f"this is damaged, or is not text. {READABLE}")
        example = sample.example(encoding)
        self.tell(f"read as {encoding}, as in «{example}». If that is garbled, {_NAME_ENCODING}")
        return encoding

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
            self._copy = tempfile.NamedTemporaryFile()  # noqa: SIM115 (deleted with this object)
            while self._copy.write(block):
                if self._copy.tell() > MAX_PIPE_BYTES:
                    raise self.error(None, f"over a pipe's limit of {MAX_PIPE_BYTES:,} bytes.")
                block = file.read(_SMALL_BYTES)
            self._copy.flush()
            return lambda: Path(self._copy.name).open("rb")
