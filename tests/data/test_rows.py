import csv
import io
import json
import tracemalloc

import click
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli.data.cells import cell_structure, cell_value, exact_text
from keras_nli.data.columns import Field
from keras_nli.data.rows import RowReader
from keras_nli.data.source import Source
from keras_nli.errors import UserError

TEXTS = [
    Field("text", "text content review comment", required=True, read=exact_text),
    Field("label", "label category", read=cell_value),
]
CLAIMS = [
    Field("claim", "claim response actual_output answer", required=True),
    Field("document", "document retrieval_context context source", True, cell_structure),
]


def rows_of(path, fields=TEXTS, **settings):
    return list(RowReader(Source(path, **settings), fields))


def texts_of(path, **settings):
    return [row["text"] for row in rows_of(path, **settings)]


def test_a_row_has_its_id_place_fields_and_own_cells(write):
    first, second = rows_of(write("z,Review,a\n1, Good. ,2\n\n3,Bad.,4\n", "a.csv"))
    assert (first.id, first.place, first["text"], first["label"]) == ("1", "line 2", "Good. ", None)
    assert list(first.cells.items()) == [("z", "1"), ("Review", "Good. "), ("a", "2")]
    assert (second.id, second.place, second.found) == ("2", "line 4", {"text": "Review"})


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            'text\n"Dear all,\n\nit is late."\n"A ""b"", c"\n',
            ["Dear all,\n\nit is late.", 'A "b", c'],
        ),
        ('text\none\n""\nthree\n""\n', ["one", "", "three", ""]),
        ('text\n"one\n1"\n\nthree\n\n\n', ["one\n1", "", "three"]),
        ("text\nLate, again; why\nA|B\n", ["Late, again; why", "A|B"]),
        (
            'text\n"Open\n"Fine" it is\n5" wide\n"a\nb"\n',
            ['"Open', '"Fine" it is', '5" wide', "a\nb"],
        ),
        ('Our tickets\n\n"text"\none\n', ["one"]),
        ("Review\n\nid,text\n1,one\n", ["one"]),
    ],
)
def test_one_column(write, name, content, texts):
    assert texts_of(write(content, name)) == texts


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text('ab",;\t|\n ', max_size=8).map(str.strip), min_size=1, max_size=5))
def test_one_column_reads_whatever_a_csv_writer_wrote(tmp_path_factory, texts):
    content = io.StringIO()
    csv.writer(content).writerows([text] for text in ["text", *texts])
    path = tmp_path_factory.getbasetemp() / "one.csv"
    path.write_bytes(content.getvalue().encode())
    assert texts_of(path) == texts


def test_a_sheet_of_one_column_keeps_its_blank_rows(tmp_path):
    book = openpyxl.Workbook()
    for cell in ("text", "one\ntwo", None, "four"):
        book.active.append([cell])
    book.save(tmp_path / "a.xlsx")
    assert texts_of(tmp_path / "a.xlsx") == ["one\ntwo", "", "four"]


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("labels", ["010", "101", "212"])
@pytest.mark.parametrize("texts", [["It broke.", "It works.", "So so."], ["bad", "good", "fair"]])
def test_numbered_columns_mean_that_there_is_no_header(write, separator, labels, texts):
    rows = list(zip(texts, labels, strict=True))
    path = write("".join(separator.join(row) + "\n" for row in rows), "a.csv")
    assert texts_of(path, columns={"text": 1}) == texts
    read = rows_of(path, columns={"text": 1, "label": 2})
    assert [(row["text"], row["label"]) for row in read] == rows


@pytest.mark.parametrize(("header", "name"), [("0,1", "1"), ("year,2019", "2019")])
def test_a_header_of_numbers_is_still_a_header(write, header, name):
    assert texts_of(write(f"{header}\nx,It broke.\n", "a.csv"), columns={"text": name}) == [
        "It broke."
    ]


@pytest.mark.parametrize("name", ["a.txt", "A.TXT"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Content, but rather slow", "Loved it, really", "Nice, but it broke"],
        ["Comment; none", "Review"],
        ["很好,很快", "太慢,太贵,不买了"],
        ["It cost 1,200 euros", "", "We sold 3,000 of them"],
        ['"Quoted"', "[1] A note", "\tIndented"],
        ["<b>Bold</b> <i>start</i>", "Plain"],
    ],
)
def test_a_txt_file_holds_one_text_a_line(write, name, lines):
    assert texts_of(write("\n".join(lines) + "\n\n", name)) == lines


@pytest.mark.parametrize(
    "content",
    [
        "text\none\n",
        "text,x\none,1\n",
        "text, label\none, 1\n",
        '{"text": "one"}',
        '[{"text": "one"}]',
    ],
)
def test_a_txt_file_may_be_a_table(write, content):
    assert texts_of(write(content)) == ["one"]


@pytest.mark.parametrize("separator", "\t,")
def test_a_txt_table_with_unknown_columns_is_refused_with_advice_that_works(write, separator):
    content = "ID\tPost\na\tSunny, at last\n" if separator == "\t" else "ID,Post\na,Sunny at last\n"
    with pytest.raises(UserError, match=r"looks like a table.*'ID', 'Post'.*the line 'text'"):
        texts_of(write(content))
    assert len(texts_of(write(content), columns={"text": "Post"})) == 1
    assert texts_of(write("text\n" + content)) == content.splitlines()


@pytest.mark.parametrize(
    "content", ["Content, but rather slow\nGood, very\n", "Post,kind\nHello,comment\nBye,note\n"]
)
def test_a_usual_name_among_the_data_is_not_a_header(write, content):
    with pytest.raises(UserError, match="there is no text column"):
        texts_of(write(content, "a.csv"))


def test_of_several_columns_a_notice_names_the_one_used(write, capsys):
    path = write("answer,response,source\nRight.,Given.,Text.\n")
    assert rows_of(path, CLAIMS)[0]["claim"] == "Given."
    assert "the claim is read from 'response', not 'answer'" in capsys.readouterr().err
    assert rows_of(path, CLAIMS, columns={"claim": "answer"})[0]["claim"] == "Right."
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(("categories", "is_told"), [("xyx", False), ("xxy", True)])
def test_a_second_label_column_is_named_unless_it_says_the_same(write, capsys, categories, is_told):
    rows = [
        {"text": "t", "label": a, "category": b} for a, b in zip("010", categories, strict=True)
    ]
    rows_of(write(rows))
    assert ("'category'" in capsys.readouterr().err) == is_told


def test_an_empty_column_gives_way_in_deepevals_test_run(write, capsys):
    case = {"input": "Q?", "actualOutput": "A.", "retrievalContext": None, "context": ["a", "b"]}
    [row] = rows_of(write(json.dumps({"testCases": [case], "other": []}, indent=1)), CLAIMS)
    assert (row["claim"], row["document"]) == ("A.", ["a", "b"])
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("kind", [list, np.array])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json", None])
def test_a_list_of_passages_survives_pandas(tmp_path, kind, suffix):
    passages = [" It's one,\ntwo ", 'A "b" \\ c', "é" * 90, "last"]
    frame = path = pd.DataFrame({"claim": ["A."], "context": [kind(passages)]})
    if suffix:
        path = tmp_path / f"a.{suffix}"
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path)
    assert rows_of(path, CLAIMS)[0]["document"] == passages


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('{"a": [1]}', {"a": [1]}),
        ("{'a': None}", {"a": None}),
        (" [1] ", " [1] "),
        ("[a] and [b]", "[a] and [b]"),
        ("[" * 5000 + "]" * 5000,) * 2,
        (None, ""),
    ],
    ids=range(6),
)
def test_a_structure_in_a_cell(cell, value):
    assert cell_structure(cell, "document") == value


@pytest.mark.parametrize(
    "rows",
    [
        ["a", "b"],
        [("a", 1), ("b", 0)],
        [{"review": "a"}, {"text": "b"}],
        pd.Series(["a", "b"]),
        pd.DataFrame({"text": ["a", "b"]}),
        pd.DataFrame({"text": ["a", "b"]}, index=["x", "y"]).to_dict(),
        pd.DataFrame({"text": ["a", "b"]}, index=["x", "y"]).to_dict("index"),
    ],
)
def test_rows_in_memory(rows):
    assert texts_of(rows) == ["a", "b"]


def test_an_iterator_is_read_as_it_goes():
    items = iter([{"text": "a", "content": "x"}, {"text": "b", "content": "y"}])
    assert next(iter(RowReader(Source(items), TEXTS)))["text"] == "a"
    assert len(list(items)) == 1


@pytest.mark.parametrize(
    ("key", "in_command", "advice"),
    [
        ("", True, "--column text=NAME"),
        ("", False, "columns={'text': 'NAME'}"),
        ("data", True, "data.columns.text=NAME"),
        ("data.train", True, "{path: FILE, columns: {text: NAME}} in data.train"),
        (None, True, "Call the right column 'text'."),
    ],
)
def test_advice_is_for_whoever_is_reading(write, key, in_command, advice):
    context = click.Context(click.Command("any")) if in_command else io.StringIO()
    with context, pytest.raises(UserError) as error:
        rows_of(write("a,b\n1,2\n", "a.csv"), key=key)
    assert advice in str(error.value)
    assert ("--" in str(error.value).partition(".csv")[2]) == advice.startswith("--")


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_long_rows_stream_in_bounded_memory(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    frame = pd.DataFrame({"text": ["word " * 80_000] * 200, "content": "x"})
    frame.to_csv(path) if suffix == "csv" else frame.to_json(path, orient="records", lines=True)
    tracemalloc.start()
    count = RowReader(Source(path), TEXTS).count()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize(
    "content",
    [
        "nice but slow,Content\nGood,will come again\n",
        "It broke\tbad\nIt works\tgood\nIt came\n",
        "red,loud,bad\nfine,good\nslow,dear,dull,bad\nquick,good\n",
    ],
)
def test_a_txt_file_that_may_be_a_table_is_neither_cut_nor_read_whole(write, content):
    with pytest.raises(UserError, match="looks like a table"):
        texts_of(write(content))


def test_the_rule_of_a_markdown_table_is_no_row(write):
    assert texts_of(write("|text|label|\n|:--|---|\n|one|a|\n|-|b|\n")) == ["one", "-"]
