"""Coverage-guided fuzzing of the readers: any file must give pairs, captions or a UserError.

    pip install atheris
    python tools/fuzz_reader.py -max_total_time=180

Arguments go to libFuzzer. The input that caused a traceback is saved as crash-*.
"""

import csv
import gzip
import io
import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris
import openpyxl
import pyarrow
import pyarrow.parquet

with atheris.instrument_imports(include=["keras_nli"]):
    from keras_nli import console
    from keras_nli.data.captions import read_captions
    from keras_nli.data.cells import CellError, cell_structure, cell_value
    from keras_nli.data.columns import Field
    from keras_nli.data.formats import parquet, workbook  # noqa: F401 (the reader loads them late)
    from keras_nli.data.gold import classes_of
    from keras_nli.data.reader import PairReader
    from keras_nli.data.rows import RowReader
    from keras_nli.data.source import Source
    from keras_nli.errors import UserError

HEADER = ["premise", "hypothesis", "label", "captionID"]
ROWS = [
    ["A man sits in a café.", 'He says "no, thanks".', "neutral", "1.jpg#0"],
    ["Two dogs\nrun away.", "The dogs are out.", "2", "vg_1"],
]
ANSWER = {"value": {"choices": ["neutral"]}}
COCO = {
    "images": [{"id": 1, "file_name": "1.jpg"}],
    "annotations": [{"image_id": 1, "caption": "A."}],
}


def seeds() -> list[bytes]:
    """A small valid file of each kind, for the fuzzer to change."""
    objects = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    texts = [
        "\n".join(map(json.dumps, objects)),
        json.dumps(objects, ensure_ascii=False),
        "\n".join(json.dumps(row, indent=1) for row in objects),
        json.dumps({"data": objects}),
        json.dumps({name: {"0": objects[0][name]} for name in HEADER}),
        json.dumps({"columns": HEADER, "data": ROWS}),
        json.dumps([{"data": objects[0], "annotations": [{"result": [ANSWER]}]}]),
        json.dumps(COCO),
        "1.jpg#0\tA dog runs.\n",
        "sentence1\tsentence2\tlabel1\tlabel2\tlabel\tgold_label\nA b.\tC d.\tneutral\tneutral\n",
    ]
    for separator in ",\t":
        for rows in ([["Title"], HEADER, *ROWS], [row[:3] for row in ROWS]):
            csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
            texts.append(text.getvalue())
    book = openpyxl.Workbook()
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    book.save(sheet := io.BytesIO())
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(objects), table := io.BytesIO())
    encoded = [
        text.encode(encoding) for text in texts for encoding in ("utf-8", "utf-16", "cp1252")
    ]
    return [*encoded, gzip.compress(encoded[0]), sheet.getvalue(), table.getvalue()]


def read(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    for reader in (
        PairReader(path),
        PairReader(Source(path, None, None, {"2": "a"}, "utf-8"), labelled=None, inputs=None),
        PairReader(Source(path, labels=["entailment", "neutral"]), labelled=False),
        PairReader(Source(path, {"premise": "1", "hypothesis": "2", "label": "3"})),
    ):
        with suppress(UserError):
            for pair in reader:
                # Half of a surrogate pair would fail here, as it would in TensorFlow.
                f"{pair.id}{pair.premise}{pair.hypothesis}{pair.label}{pair.image!s}".encode()
    with suppress(UserError):
        read_captions(path)
    fields = [
        Field("text", "text premise", True, cell_structure),
        Field("label", "label", read=cell_value),
    ]
    for source in (Source(path), Source(path, {"text": "1"})):
        with suppress(UserError):
            for row in RowReader(source, fields):
                with suppress(CellError):
                    classes_of(row, ["entailment", "neutral"], source, multi_label=True)


def main() -> None:
    console.stderr.quiet = True
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds()):
            (corpus / str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, str(corpus)], partial(read, Path(scratch, "pairs")))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
