"""Reads Parquet files, a batch of rows at a time."""

import json
from collections.abc import Iterator

import pyarrow
import pyarrow.parquet

from keras_nli.data.formats.input_file import InputFile
from keras_nli.data.formats.origin import NamedCells

# Few, because a row may hold a long document.
_BATCH_ROWS = 64


def parquet_rows(source: InputFile) -> Iterator[NamedCells]:
    source.unit = "row"
    with source.open() as file:
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            source.class_names = _class_names(table.schema_arrow.metadata or {})
            batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            problem = f"the Parquet file is truncated or damaged ({str(error).strip()})."
            raise source.error(None, problem) from None


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The names that Hugging Face stores for each column of integer labels."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        # A cell is one label, or a list of them.
        labels = {name: x.get("feature", x) for name, x in features.items() if isinstance(x, dict)}
        return {name: list(map(str, x["names"])) for name, x in labels.items() if "names" in x}
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}
