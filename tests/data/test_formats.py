import bz2
import csv
import gzip
import io
import json
import lzma
import os
import threading
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keras_nli.data.formats import input_file as source_module
from keras_nli.data.formats import json_rows
from keras_nli.data.formats import workbook as workbook_module
from keras_nli.data.reader import PairReader, read_pairs
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ROW_CHARACTERS

HEADER = ("premise", "hypothesis", "label")
ROWS = [
    ("A man sits in a café, reading.", "A man reads; he is calm.", "entailment"),
    ('She said "go home" twice.', "She didn’t speak.", "contradiction"),
    ("Two dogs run.", "The dogs are naïve.", "neutral"),
]
seeded = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def triples(path, **options):
    return [(pair.premise, pair.hypothesis, pair.label) for pair in read_pairs(path, **options)]


def objects(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def table(rows, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows] if header else rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet(rows, metadata=None):
    content = pyarrow.Table.from_pylist(objects(rows), metadata=metadata)
    pyarrow.parquet.write_table(content, saved := io.BytesIO())
    return saved.getvalue()


FORMATS = {
    "jsonl": lambda rows: "\n".join(map(json.dumps, objects(rows))).encode(),
    "array": lambda rows: json.dumps(objects(rows), ensure_ascii=False).encode(),
    "indented array": lambda rows: json.dumps(objects(rows), indent=2).encode(),
    "jq": lambda rows: "\n".join(json.dumps(row, indent=2) for row in objects(rows)).encode(),
    "wrapped": lambda rows: json.dumps({"version": 1, "data": objects(rows)}).encode(),
    "csv": lambda rows: table(rows).encode(),
    "semicolons": lambda rows: table(rows, delimiter=";").encode(),
    "spreadsheet tsv": lambda rows: table(rows, delimiter="\t").encode(),
    "quoted tsv": lambda rows: table(rows, delimiter="\t", quoting=csv.QUOTE_ALL).encode(),
    "parquet": parquet,
    "xlsx": lambda rows: workbook(pairs=[HEADER, *rows]),
}


def quick_bzip2(content):
    return bz2.compress(content, compresslevel=1)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, quick_bzip2, lzma.compress])
@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_reads_alike_and_na_is_text(write, kind, pack):
    rows = [*ROWS, ("n/a", "NA", "neutral"), ("null", "NaN", "neutral")]
    assert triples(write(pack(FORMATS[kind](rows)))) == rows


sentences = st.text('ab ,;|"\n\\{[é東', min_size=1, max_size=12).map(str.strip).filter(bool)


@seeded
@given(st.lists(st.tuples(sentences, sentences, st.just("neutral")), min_size=1, max_size=4))
def test_any_sentences_survive_any_format(write, rows):
    for kind in FORMATS.keys() - {"xlsx"}:
        assert triples(write(FORMATS[kind](rows))) == rows, kind


@settings(seeded, max_examples=150)
@given(st.sampled_from(sorted(FORMATS)), st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4))
def test_a_damaged_file_gives_pairs_or_an_error_that_names_it(write, kind, where, lost, noise):
    content = FORMATS[kind](ROWS)
    at = int(where * len(content))
    path = write(content[:at] + noise + content[at + lost :])
    try:
        assert all(pair.premise and pair.hypothesis and pair.label for pair in PairReader(path))
    except UserError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(write, encoding, ending):
    assert triples(write(table(ROWS, lineterminator=ending), encoding=encoding)) == ROWS


def test_chinese_saved_by_excel(write):
    rows = [("他们在集市上跳舞", "有人在跳舞", "entailment")]
    assert triples(write(table(rows), encoding="gbk")) == rows


def test_assumptions_are_told_once(write, capsys):
    reader = PairReader(write('"Our pairs, 2024\n\n' + table(ROWS), encoding="cp1252"))
    assert list(reader) == list(reader)
    told = capsys.readouterr().err
    assert told.count("read as cp1252") == told.count("above the header in line 3") == 1


def test_a_code_fence_around_a_table_is_no_row(write):
    reader = PairReader(write(f"```csv\n{table(ROWS)}```\n"), labelled=False)
    assert [(pair.premise, pair.hypothesis, pair.label) for pair in reader] == ROWS


def test_an_untidy_table(write):
    rows = [(), ("", "", ""), *((f" {p} ", h, f"{label.upper()} ") for p, h, label in ROWS)]
    text = table(rows, (" Premise", "HYPOTHESIS ", "Gold Label"), delimiter=";")
    assert triples(write("sep=;\n" + text + text)) == ROWS * 2


@pytest.mark.parametrize("second", ["He left.", 'He left."', '"He left.'])
def test_unmatched_quotes_in_tsv_merge_no_rows(write, second):
    rows = [('"Stop, he said.', "He spoke.", "entailment"), (second, "He stayed.", "neutral")]
    assert triples(write("\n".join(map("\t".join, [HEADER, *rows])))) == rows
    assert triples(write("\n".join(map("\t".join, rows)))) == rows


def test_quotes_in_a_plain_tsv_are_text(write):
    rows = [('"Go home."', 'He said "go".', "neutral")]
    assert triples(write("\n".join(map("\t".join, [HEADER, *rows])))) == rows


@pytest.mark.parametrize("separator", ",\t")
def test_no_header(write, separator):
    assert triples(write(table(ROWS, None, delimiter=separator))) == ROWS
    label_first = [(label, p, h) for p, h, label in ROWS]
    assert triples(write(table(label_first, None, delimiter=separator))) == ROWS
    unlabelled = write(table([row[:2] for row in ROWS], None, delimiter=separator))
    assert triples(unlabelled, labelled=False) == [(p, h, None) for p, h, _ in ROWS]


def test_no_header_and_a_doubtful_shape_needs_numbers(write):
    path = write(table([("A note here.", *row) for row in ROWS], None))
    with pytest.raises(UserError, match="NAME is a number"):
        read_pairs(path)
    assert triples(path, columns={"premise": "2", "hypothesis": "3", "label": "4"}) == ROWS


def test_an_unknown_header_is_not_taken_for_a_pair(write):
    with pytest.raises(UserError, match="no premise column"):
        read_pairs(write(table([row[:2] for row in ROWS], ("left", "right"))), labelled=False)
    with pytest.raises(UserError, match="no premise column"):
        read_pairs(write(table(ROWS, ("a", "b", "c"))))


GOOD = json.dumps(objects(ROWS)[2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("premise,hypothesis,label\na,b, c,neutral\n", "line 2: expected 3 cells, but found 4"),
        ("premise,hypothesis,label\n\nTotal: 3\n", "line 3: expected 3 cells, but found 1"),
        ('premise,hypothesis,label\n"a,b,neutral\nc,d,neutral\n', "line 2: a cell opens with"),
        ("premise,hypothesis,label,Label\n", "line 1: two columns are named 'Label'"),
        (f"{GOOD}\n{GOOD[:-5]}", "line 2: invalid JSON"),
        (f"{GOOD}\n[1]", "line 2: expected a JSON object"),
        (f"[{GOOD},\n{GOOD}\n{GOOD}]", "line 3: invalid JSON: expected ','"),
        (f"[{GOOD},\n{GOOD}", "line 2: .* the end of the file"),
        (f"[{GOOD}]\n[{GOOD}]", "line 2: there is more text"),
        ('{"premise": ' + "[" * 100_000, "line 1: .* nested too deeply"),
        ('{"premise": ["a"], "hypothesis": "b"}', "line 1: 'premise' must be text"),
        ('{"premise": "\\ud83d", "hypothesis": "b"}', "line 1: 'premise' holds half"),
        (table(ROWS).encode() + b"caf\xe9,b,neutral", "line 5: .*not .*(UTF|utf)-8"),
        (gzip.compress(table(ROWS).encode(), mtime=0)[:-20], "truncated or damaged"),
        (parquet(ROWS)[:-20], "truncated or damaged"),
        (workbook(pairs=[HEADER])[:-20], "truncated or damaged"),
        (workbook(a=[HEADER], b=[HEADER]), "the sheets 'a', 'b' could all be meant"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (f"{GOOD}\n{GOOD} 7", "line 2: invalid JSON: there is more text"),
        (f'{{"train": [{GOOD}], "dev": [{GOOD}]}}', "'train', 'dev' each hold a table"),
        ('<?xml version="1.0"?>\n<pairs/>', "XML or HTML, which is not read. .* CSV"),
        ('<corpus lang="en">\n<pair><t>a</t></pair>\n</corpus>', "XML or HTML"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else value[:30],
)
def test_errors_name_the_file_and_the_line(write, content, message):
    with pytest.raises(UserError, match=f"pairs.txt.*{message}"):
        read_pairs(write(content))


@pytest.mark.parametrize("start", ['{"premise": "', '[{"premise": "', "premise,hypothesis\n"])
def test_row_size_is_limited(write, start):
    with pytest.raises(UserError, match="over the limit"):
        read_pairs(write(start + "a" * (MAX_ROW_CHARACTERS + 1) + '", "hypothesis": "b"}'))


def test_a_one_line_array_may_be_longer_than_a_row(write):
    rows = [("é" * 100_000, f"Number {number}.", "neutral") for number in range(50)]
    assert triples(write(FORMATS["array"](rows))) == rows


def test_workbook_size_is_limited(write, monkeypatch):
    monkeypatch.setattr(workbook_module, "MAX_WORKBOOK_BYTES", 100)
    with pytest.raises(UserError, match="over the limit"):
        read_pairs(write(FORMATS["xlsx"](ROWS)))


def test_a_zip_is_not_a_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "pairs.zip", "w") as archive:
        archive.writestr("pairs.csv", table(ROWS))
    with pytest.raises(UserError, match="Unpack it first"):
        read_pairs(tmp_path / "pairs.zip")


def test_the_sheet_of_pairs_is_found(write):
    content = workbook(notes=[["Read me"]], pairs=[["Title"], [], HEADER, *ROWS, (1999, 2.5, "-")])
    assert triples(write(content), labelled=False) == [*ROWS, ("1999", "2.5", None)]


@pytest.mark.parametrize("labels", [None, ["entailment", "neutral", "contradiction"]])
def test_parquet_states_its_own_label_order(write, labels):
    features = {"label": {"names": ["contradiction", "entailment", "neutral"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path = write(parquet([("a", "b", 0), ("a", "c", -1), ("a", "d", 1)], metadata))
    assert triples(path, labels=labels) == [("a", "b", "contradiction"), ("a", "d", "entailment")]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("One_x000D_\ntwo.", "One\ntwo."),
        ("One_x000D_two.", "One\ntwo."),
        ("#NAME?", ""),
        ("#N/A", ""),
    ],
)
def test_what_excel_writes_in_place_of_text(write, written, read):
    content = workbook(pairs=[HEADER, (written, "#1 is out.", "#REF!")])
    assert triples(write(content), labelled=False) == [(read, "#1 is out.", None)]


def test_a_small_file_is_opened_once(write, monkeypatch):
    path, opened, open_path = write(table(ROWS, delimiter="\t")), [], Path.open
    monkeypatch.setattr(Path, "open", lambda *given: opened.append(given[0]) or open_path(*given))
    assert triples(path) == ROWS
    assert opened == [path]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("kept_in_memory", [10, 10**6])
def test_a_pipe_is_read(tmp_path, monkeypatch, kind, kept_in_memory):
    monkeypatch.setattr(source_module, "_SMALL_BYTES", kept_in_memory)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[FORMATS[kind](ROWS)], daemon=True).start()
    assert triples(pipe) == ROWS


@pytest.mark.parametrize("kind", ["jsonl", "array", "indented array", "jq", "csv"])
def test_a_long_file_is_streamed(write, monkeypatch, kind):
    for module in (source_module, json_rows):
        monkeypatch.setattr(module, "MAX_ROW_CHARACTERS", 20_000)
    monkeypatch.setattr(source_module, "_SMALL_BYTES", 100)
    path = write(FORMATS[kind]([("word " * 200, "It is.", "neutral")] * 4000))
    read_pairs(write(table(ROWS), "imports.csv"))
    tracemalloc.start()
    count = sum(1 for _ in PairReader(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 4000
    assert peak < path.stat().st_size / 2


def test_a_table_in_one_object_may_be_longer_than_a_row_but_has_a_limit(write, monkeypatch):
    path = write(FORMATS["wrapped"](ROWS))
    monkeypatch.setattr(json_rows, "MAX_ROW_CHARACTERS", 150)
    assert triples(path) == ROWS
    monkeypatch.setattr(json_rows, "MAX_JSON_CHARACTERS", 200)
    with pytest.raises(UserError, match="over the limit of 200 characters"):
        read_pairs(path)
