import gzip
import zipfile

import pytest

from keras_nli import UserError
from keras_nli.text.vectors import read_vectors

GLOVE = ". 1 2\n. . . 3 4\ncafé 5 6\n. 7 8\nunwanted 9 9\n".encode()


def read(path, content=None):
    if content is not None:
        path.write_bytes(content)
    return {word: list(v) for word, v in read_vectors(path, {".", ". . .", "café"}).items()}


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        gzip.compress(GLOVE, mtime=0),
        b"5 2\n" + GLOVE.replace(b"\n", b" \r\n"),
        b"\xef\xbb\xbf" + GLOVE,
    ],
    ids=["glove", "gzip", "word2vec", "bom"],
)
def test_formats_and_words_with_spaces(tmp_path, content):
    assert read(tmp_path / "v", content) == {".": [1, 2], ". . .": [3, 4], "café": [5, 6]}


def test_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("glove.txt", GLOVE)
    assert read(tmp_path / "v.zip")["café"] == [5, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b". 1 2\nshort 1\n", "line 2: expected a word and 2 numbers"),
        (b"a 1 2\n. x 2\n", "line 2: .* not a number"),
        (b". nan 2\n", "line 1: .*NaN"),
        (b"9 2\n" + GLOVE, "truncated"),
        (gzip.compress(GLOVE, mtime=0)[:-12], "truncated"),
        (b"1 2\n. \0\0\x80?", "not a text file"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "v", content)


def test_real_glove(shared_data):
    vectors = read_vectors(shared_data / "vectors/glove.840B.300d.first256.txt", {"the"}, extra=2)
    assert list(vectors) == [",", ".", "the"]
    assert vectors["the"].shape == (300,)
