"""The ways in which corpora and tools lay out the same pairs."""

import json

import pytest

from keras_nli.data.reader import read_pairs
from keras_nli.errors import UserError
from tests.data.test_formats import HEADER, ROWS, objects, table, triples

COLUMNS = dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))


def task(row, *votes):
    """A task in Label Studio's export."""
    annotations = [{"result": [{"value": {"choices": [vote]}}]} for vote in votes]
    return {"id": 1, "data": {"premise": row[0], "hypothesis": row[1]}, "annotations": annotations}


DOCUMENTS = {
    "pandas columns": {name: dict(enumerate(cells)) for name, cells in COLUMNS.items()},
    "pandas index": dict(enumerate(objects(ROWS))),
    "pandas split": {"columns": HEADER, "index": [0, 1, 2], "data": ROWS},
    "pandas table": {"schema": {"fields": [{"name": n} for n in HEADER]}, "data": objects(ROWS)},
    "lists": COLUMNS,
    "wrapped twice": {"result": {"tags": ["a"], "examples": objects(ROWS)}},
    "nested rows": {"rows": [{"row_idx": 0, "row": row} for row in objects(ROWS)]},
    "labels in lists": [row | {"label": [row["label"]]} for row in objects(ROWS)],
    "label studio": [task(row, row[2], "neutral", row[2]) for row in ROWS],
}


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("kind", DOCUMENTS)
def test_json_layouts(write, kind, indent):
    assert triples(write(json.dumps(DOCUMENTS[kind], indent=indent))) == ROWS


def test_a_task_with_no_majority_has_no_label(write):
    tasks = [task(ROWS[0]), task(ROWS[0], "neutral", "entailment"), task(ROWS[2], "Neutral")]
    assert triples(write(json.dumps(tasks))) == ROWS[2:]


def test_a_missing_value_that_python_wrote_in_an_array(write):
    rows = [*objects(ROWS), objects(ROWS)[0] | {"label": float("nan")}]
    assert triples(write(json.dumps(rows))) == ROWS


@pytest.mark.parametrize(
    "names", ["question sentence", "claim evidence", "hypothesis text", "statement context"]
)
def test_names_that_come_in_pairs(write, names):
    swapped = [(hypothesis, premise, label) for premise, hypothesis, label in ROWS]
    assert triples(write(table(swapped, [*names.split(), "label"]))) == ROWS


def test_glue_rows_have_as_many_votes_as_they_got(write):
    lines = [
        "index sentence1 sentence2 label1 label2 label3 gold_label",
        "0 P H neutral entailment",
        "1 P H neutral neutral entailment contradiction",
        "2 P H entailment entailment neutral neutral neutral neutral",
    ]
    pairs = read_pairs(write("\n".join(lines).replace(" ", "\t")))
    assert [pair.label for pair in pairs] == ["entailment", "contradiction", "neutral"]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(
    "sentences",
    [
        ("สุนัขวิ่งอยู่ในสวน", "สัตว์อยู่ข้างนอก"),
        ("ឆ្កែកំពុងរត់", "សត្វនៅខាងក្រៅ"),
        ("ခွေးပြေးနေသည်", "အပြင်မှာ"),
        ("कुत्ता दौड़ता है", "जानवर बाहर है"),
        ("狗在跑", "有动物"),
    ],
)
def test_no_header_in_any_script(write, separator, sentences):
    rows = [(*sentences, "entailment"), (*sentences[::-1], "neutral")]
    assert triples(write(table(rows, None, delimiter=separator))) == rows


@pytest.mark.parametrize(
    ("header", "good", "moved"),
    [
        ("premise,hypothesis,label,note", "A b.,C d.,neutral,", "Now, he runs.,He moves.,neutral,"),
        ("premise,hypothesis,label,note", "A b.,C d.,neutral", "Now, he runs.,He moves.,neutral"),
        ("premise,hypothesis,label,note", "A b.,C d.,yes,", "Now, he runs,Moving,yes,"),
        ("premise,hypothesis,label", "A b.,C d.,neutral", "Now, he runs.,He moves.,"),
        ("label,premise,hypothesis,note", "0,A b.,C d.,", "1,Now, he runs.,He moves.,"),
        ("premise,hypothesis,note", "A b.,C d.,", "Now, he runs.,He moves.,"),
    ],
)
def test_an_unquoted_comma_is_an_error_for_its_line(write, header, good, moved):
    with pytest.raises(UserError, match=r"line 3: .*unquoted comma"):
        read_pairs(write("\n".join([header, good, moved, good])), labelled=False)


def test_blank_cells_may_be_left_out_or_added(write):
    lines = [
        "premise,hypothesis,label,note",
        "A.,B.,neutral",
        "A.,B.,neutral,,,",
        "A.,B.,neutral,x",
    ]
    assert triples(write("\n".join(lines))) == [("A.", "B.", "neutral")] * 3
