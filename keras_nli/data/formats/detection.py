"""Detects a file's format from its content. Extensions mislead: OCNLI's .json is JSON Lines."""

import re
from functools import partial
from itertools import islice

from keras_nli.data.columns import Columns
from keras_nli.data.compression import ZIP_SIGNATURE
from keras_nli.data.formats.delimited import delimited_table, plain_lines
from keras_nli.data.formats.input_file import READABLE, InputFile
from keras_nli.data.formats.json_rows import json_lines, json_object, json_values
from keras_nli.data.formats.origin import Table

_UNREADABLE: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as .xlsx or CSV",
    (b"ARROW1", b"\xff\xff\xff\xff"): "an Arrow file. Save it as Parquet",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
}
_MARKUP = re.compile(r"<[?!]\w|<[\w:-]+(\s+[\w:-]+=[^>]*)?>\s*<")


def open_table(source: InputFile, columns: Columns) -> Table:
    with source.open() as file:
        start = file.read(32)
    for signature, kind in _UNREADABLE.items():
        if start.startswith(signature):
            raise source.error(None, f"this is {kind}.")
    # pyarrow and openpyxl are slow to import, so each is imported only when a file needs it.
    if start.startswith(b"PAR1"):
        from keras_nli.data.formats.parquet import parquet_rows

        return partial(parquet_rows, source)
    if start.startswith(ZIP_SIGNATURE):
        from keras_nli.data.formats.workbook import workbook_rows

        return partial(workbook_rows, source, columns)
    all_lines = (line.strip() for block in source.blocks() for line in block.split("\n"))
    lines = list(islice(filter(None, all_lines), 5))
    if not lines:
        raise source.error(None, "the file is empty.")
    opening = "\n".join(line[:1000] for line in lines)
    named_json = source.has_suffix(".json", ".jsonl", ".ndjson")
    if not re.match(r'\[?\s*\{\s*"', opening) and (table := plain_lines(source, columns)):
        return table
    if _MARKUP.match(opening):
        raise source.error(None, f"this is XML or HTML, which is not read. {READABLE}")
    if re.match(r"\[\s*(\{|\]$)", opening) or (named_json and opening.startswith("[")):
        return partial(json_values, source, columns)
    if re.match(r'\{\s*["}]', opening) or (named_json and "{" in opening):
        continues = lines[0].endswith(("{", "[", ",", ":"))
        one_a_line = not continues and any(line.startswith("{") for line in lines[1:2])
        return partial(json_lines, source, columns) if one_a_line else json_object(source, columns)
    return delimited_table(source, columns)
