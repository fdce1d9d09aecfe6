"""Streams word vectors from GloVe, word2vec and fastText text files."""

import io
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from keras_nli.console import progress
from keras_nli.data import corpora
from keras_nli.data.compression import DAMAGE, ZIP_SIGNATURE, decompressed
from keras_nli.errors import UserError
from keras_nli.recipe.schema import TextSettings

MAX_LINE_BYTES = 1 << 20


def file_vectors(words: list[str], settings: TextSettings) -> dict[str, np.ndarray]:
    """Read vectors from the file that `text.vectors` names.

    They cover `words`, as written and in lower case, and the file's first `text.extra_words` words.
    """
    source, wanted = str(settings.vectors), {*words, *map(str.lower, words)}
    member = corpora.vector_member(source)
    return read_vectors(corpora.resolve(source), wanted, settings.extra_words, member)


def check_vectors(path: Path) -> None:
    """Raise the error that `read_vectors` would, as far as the file's first lines show it."""
    with _open(path, None) as file:
        for number, _, numbers in islice(_entries(file, path), 100):
            _vector(numbers, f"{path}, line {number}")


def read_vectors(
    path: Path, wanted: Collection[str], extra: int = 0, member: str | None = None
) -> dict[str, np.ndarray]:
    """The vectors of the `wanted` words and of the file's first `extra` words, in file order.

    These files list words by falling frequency. A repeated word keeps its first vector.
    """
    keys = {word.encode() for word in wanted}
    found: dict[str, np.ndarray] = {}
    with _open(path, member) as file, progress(f"Reading {path.name}", None) as advance:
        for index, (number, word, numbers) in enumerate(_entries(file, path)):
            if index < extra or word in keys:
                vector = _vector(numbers, f"{path}, line {number}")
                found.setdefault(word.decode(errors="replace"), vector)
            if index % 10_000 == 9_999:
                advance(10_000)
    if not found:
        raise UserError(f"{path} has no vector for any word of the training pairs.")
    return found


@contextmanager
def _open(path: Path, member: str | None) -> Iterator[Any]:
    try:
        with _unpacked(path, member) as content:
            yield content
    except (*DAMAGE, OSError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is truncated or damaged: {error}") from None


@contextmanager
def _unpacked(path: Path, member: str | None) -> Iterator[Any]:
    with path.open("rb") as file:
        if not file.peek().startswith(ZIP_SIGNATURE):
            with decompressed(file) as content:
                yield content
            return
        with zipfile.ZipFile(file) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
            if member is None and len(names) != 1:
                raise UserError(f"{path} holds {names}. Unzip it, and name one in text.vectors.")
            with archive.open(member or names[0]) as content:
                # Its own `readline`, given a limit, takes several times as long as unpacking does.
                yield io.BufferedReader(content, MAX_LINE_BYTES)


def _entries(file: IO[bytes], path: Path) -> Iterator[tuple[int, bytes, bytes]]:
    width, promised, count = 0, None, 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        where = f"{path}, line {number}"
        if len(line) == MAX_LINE_BYTES or b"\0" in line:
            raise UserError(
                f"{where}: this is not a text file of vectors. Binary ones are not read."
            )
        line = line.removeprefix(b"\xef\xbb\xbf").rstrip().replace(b"\t", b" ")
        if not line:
            continue
        spaces = line.count(b" ")
        if not width:
            # word2vec's and fastText's files begin with their number of words and their width.
            if spaces == 1 and line.replace(b" ", b"").isdigit():
                promised, width = map(int, line.split())
                continue
            width = max(spaces, 1)
        if spaces < width:
            raise UserError(f"{where}: expected a word and {width} numbers, but found {spaces}.")
        # Some GloVe words, such as ". . .", hold spaces: the last `width` fields are the vector.
        *word, numbers = line.split(b" ", spaces - width + 1)
        count += 1
        yield number, b" ".join(word), numbers
    if promised is not None and count < promised:
        raise UserError(f"{path} is truncated: its header promises {promised} words, not {count}.")


def _vector(numbers: bytes, where: str) -> np.ndarray:
    try:
        vector = np.array(numbers.split(b" "), dtype=np.float32)
    except ValueError:
        raise UserError(f"{where}: the vector holds something that is not a number.") from None
    if not np.isfinite(vector).all():
        raise UserError(f"{where}: the vector holds NaN or infinity.")
    return vector
