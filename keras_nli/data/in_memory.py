"""SHIM: use data.reader, data.source and data.cells."""

from keras_nli.data import reader
from keras_nli.data.cells import checked_text
from keras_nli.data.reader import Pairs, is_in_memory  # noqa: F401
from keras_nli.data.source import Source


def InMemory(pairs, name="pairs"):
    return Source(pairs, name=name)


def stream_pairs(pairs, needs_premise=True):
    return reader.stream_pairs(pairs, ("premise", "hypothesis")[not needs_premise :])


def check_sentence(value, field):
    checked_text(value, f"The {field}")
