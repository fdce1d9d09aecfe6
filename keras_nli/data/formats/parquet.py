"""Reads Parquet files, a batch of rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow
import pyarrow.parquet

from keras_nli.data.formats.source import Row, Source, Table

_BATCH_ROWS = 1024


def parquet_table(source: Source) -> Table:
    def rows() -> Iterator[Row]:
        with _open(source) as table:
            batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)

    with _open(source) as table:
        return Table(rows, "row", _class_names(table.schema_arrow.metadata or {}))


@contextmanager
def _open(source: Source) -> Iterator[pyarrow.parquet.ParquetFile]:
    with source.open() as file:
        try:
            yield pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            problem = f"the Parquet file is truncated or damaged ({str(error).strip()})."
            raise source.error(None, problem) from None


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The names that Hugging Face stores for each column of integer labels."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {
            column: [str(name) for name in feature["names"]]
            for column, feature in features.items()
            if isinstance(feature, dict) and "names" in feature
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}
