"""What `predict` writes, with a model that follows rules."""

import csv
import io
import json
import signal
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import keras_nli
from keras_nli import Pair, Predictor
from keras_nli.cli.main import main
from tests import toy
from tests.inference.rules import RuleScorer

ROWS = [
    {"note": "=1+1", "premise": "a dog, running", "hypothesis": "a dog,"},
    {"premise": "word " * 9, "hypothesis": "not so", "count": 2},
    {"premise": "", "hypothesis": "=A1"},
]
HEADER = [
    *("note", "premise", "hypothesis", "count", "predicted_label"),
    *(f"probability_{label}" for label in toy.LABELS),
    *("prediction_error", "prediction_truncated", "prediction_blank"),
    *("prediction_photo", "prediction_warning"),
]


@pytest.fixture(autouse=True)
def scorer(monkeypatch, tmp_path):
    scorer = RuleScorer()
    monkeypatch.setattr(keras_nli, "load", lambda run, **options: Predictor(scorer), raising=False)
    monkeypatch.chdir(tmp_path)
    toy.write_jsonl(tmp_path / "pairs.jsonl", ROWS)
    return scorer


def predict(*arguments):
    return toy.invoke("predict", "run", *arguments)


def test_json_has_a_mark_only_where_it_applies():
    plain, long, blank = map(json.loads, predict("pairs.jsonl").stdout.splitlines())
    assert list(plain) == ["id", "label", "probabilities"]
    assert (long["truncated"], "blank" in long) == (True, False)
    assert (blank["blank"], "truncated" in blank) == (True, False)


def test_csv_keeps_the_columns_and_text_stays_text():
    header, *rows = csv.reader(io.StringIO(predict("pairs.jsonl", "--format", "csv").stdout))
    assert header == HEADER
    assert rows[0][:5] == ["'=1+1", "a dog, running", "a dog,", "", "entailment"]
    assert [row[8:11] for row in rows] == [
        ["", "False", "False"],
        ["", "True", "False"],
        ["", "False", "True"],
    ]


def test_standard_input_is_read_in_its_encoding():
    text = "premise,hypothesis\nThe café runs.,It is.\n"
    arguments = ["predict", "run", "-", "--format", "csv", "--encoding", "cp850"]
    result = CliRunner().invoke(main, arguments, input=text.encode("cp850"))
    assert result.stdout.splitlines()[1].startswith("The café runs.,It is.,")


def test_xlsx_holds_text_as_text_and_probabilities_as_numbers(tmp_path):
    assert predict("pairs.jsonl", "--out", "answers.xlsx").stdout == ""
    sheet = openpyxl.load_workbook(tmp_path / "answers.xlsx").active
    header, first, second, _ = sheet.values
    assert list(header) == HEADER
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "C4")] == [
        ("=1+1", "s"),
        ("=A1", "s"),
    ]
    assert first[5:8] == pytest.approx((0.8, 0.1, 0.1))
    assert (second[3:5], second[9:11]) == ((2, "contradiction"), (True, False))

    printed = predict("pairs.jsonl", "--format", "xlsx").stdout_bytes
    assert list(openpyxl.load_workbook(io.BytesIO(printed)).active.values) == list(sheet.values)


def test_a_workbook_of_predictions_can_be_scored_again(tmp_path):
    predict("--premise", "a\x1b dog", "--hypothesis", "=dog", "--out", "first.xlsx")
    (pair,) = keras_nli.read_pairs("first.xlsx", labelled=False)
    assert Pair(pair.premise, pair.hypothesis) == Pair("a\x1b dog", "=dog")
    predict("first.xlsx", "--out", "second.csv")
    (row,) = csv.DictReader(io.StringIO((tmp_path / "second.csv").read_text()))
    assert row["new_predicted_label"] == row["predicted_label"] == "neutral"


def test_a_file_that_excel_cannot_hold_is_refused_before_it_is_scored(scorer, tmp_path):
    toy.write_jsonl(tmp_path / "long.jsonl", [*ROWS, {"premise": "x" * 40_000, "hypothesis": "x"}])
    result = predict("long.jsonl", "--out", "answers.xlsx")
    assert "Row 4 has a cell of over 32,767 characters" in result.stderr
    assert (result.exit_code, scorer.calls, list(tmp_path.glob("*.xlsx"))) == (1, [], [])


@pytest.mark.parametrize("name", ["answers.jsonl", "answers.xlsx"])
def test_a_failure_midway_leaves_the_earlier_file_as_it_was(name, tmp_path, scorer):
    def fail(pairs, batch_size):
        raise keras_nli.UserError("It failed.")

    scorer.score = fail
    (tmp_path / name).write_text("earlier")
    assert predict("pairs.jsonl", "--out", name).stderr == "Error: It failed.\n"
    assert {file.name for file in tmp_path.iterdir()} == {name, "pairs.jsonl"}
    assert (tmp_path / name).read_text() == "earlier"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out answers.tsv", "must end in .jsonl, .csv or .xlsx"),
        ("--out answers.xlsx --format csv", "--format is csv, but --out ends in .xlsx"),
        ("--resume", "--resume needs the --out"),
    ],
)
def test_a_doubtful_output_is_refused(options, message):
    result = predict("pairs.jsonl", *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "predict run pairs.jsonl --out link.jsonl",
        "predict run pairs.jsonl --out run/run.json --format jsonl",
        "predict run pairs.jsonl --out red.png --format csv",
        "explain run pairs.jsonl --out link.html",
        "explain run pairs.jsonl --out red.png",
        "explain run --premise a --hypothesis b --image red.png --out red.png",
    ],
)
def test_no_input_is_overwritten(command, scorer, tmp_path):
    scorer.inputs = ("premise", "hypothesis", "image")
    toy.write_jsonl(tmp_path / "pairs.jsonl", [{**ROWS[0], "image": "red.png"}])
    Path("run").mkdir()
    for name in ("run/run.json", "red.png"):
        Path(name).write_text("mine")
    Path("link.jsonl").symlink_to("pairs.jsonl")
    Path("link.html").hardlink_to("pairs.jsonl")
    result = toy.invoke(*command.split(), "--images", ".")
    assert (result.exit_code, "would overwrite" in result.stderr) == (1, True)


@pytest.mark.parametrize("inputs", [("premise", "hypothesis", "image"), ("hypothesis", "image")])
def test_a_row_whose_photo_is_missing_is_marked(inputs, scorer, tmp_path):
    scorer.inputs = inputs
    Path("red.png").touch()
    rows = [{**ROWS[0], "image": name} for name in ("red.png", "absent.png", None)]
    toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    result = predict("pairs.jsonl", "--images", ".", "--out", "out.csv")
    used, missing, none = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert [row["prediction_photo"] for row in (used, missing, none)] == ["used", "missing", ""]
    is_error = "premise" not in inputs
    assert (result.exit_code, not missing["predicted_label"]) == (is_error, is_error)
    assert "No photo was found for 2 of 3 pairs" in result.stderr


@pytest.fixture
def ctrl_c():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_job_on_standard_input_resumes_after_a_signal(stop, status, scorer):
    text, score = "".join(f"{json.dumps(row)}\n" for row in ROWS * 100), scorer.score

    def run(*options):
        return CliRunner().invoke(main, ["predict", "run", "-", "--out", *options], input=text)

    def stop_in_the_second_block(pairs, batch_size):
        if scorer.calls:
            signal.raise_signal(stop)
        return score(pairs, batch_size)

    scorer.score = stop_in_the_second_block
    result = run("out.xlsx")
    assert (result.exit_code, Path("out.xlsx").exists()) == (status, False)
    assert "The first 128 results are kept in out.xlsx.partial.jsonl" in result.stderr
    scorer.score = score
    assert "--column changed" in run("out.xlsx", "--resume", "--column", "id=note").stderr
    assert "Pairs cut to 8 words: 100." in run("out.xlsx", "--resume").stderr
    assert sum(len(pairs) for pairs, _ in scorer.calls) == 300
    run("whole.xlsx")
    assert Path("out.xlsx").read_bytes() == Path("whole.xlsx").read_bytes()


def test_a_bad_line_keeps_the_rows_before_it():
    lines = [json.dumps(ROWS[0])] * 300
    Path("pairs.jsonl").write_text("\n".join([*lines[:250], "{oops", *lines[251:]]))
    result = predict("pairs.jsonl", "--out", "out.jsonl")
    assert (result.exit_code, "line 251" in result.stderr) == (1, True)
    assert len(Path("out.jsonl.partial.jsonl").read_text().splitlines()) == 250
    Path("pairs.jsonl").write_text("\n".join(lines))
    assert predict("pairs.jsonl", "--out", "out.jsonl", "--resume").exit_code == 0
    assert Path("out.jsonl").read_text() == predict("pairs.jsonl").stdout
