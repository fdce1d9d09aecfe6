"""SHIM: use data.formats.input_file."""

from keras_nli.data import source
from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.formats.table import Origin  # noqa: F401


class Source(InputFile):
    def __init__(self, path, encoding=None):
        super().__init__(source.Source(path, encoding=encoding))
