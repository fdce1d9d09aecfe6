import gzip
import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from PIL import Image

from keras_nli.cli.data import data
from keras_nli.data.demo.corpus import DEMOS
from keras_nli.errors import UserError


def run(*arguments):
    return CliRunner().invoke(data, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def pairs(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(
        "premise,hypothesis,label,image\n"
        "A dog runs.,It moves.,entailment,good.png\n"
        "A dog runs.,It moves.,entailment,good.png\n"
        "A dog runs.,It moves.,neutral,good.png\n"
        "A dog runs.,It moves.,-,good.png\n"
        "A cat sits down.,It is old.,neutral,bad.png\n"
        "猫在睡觉了,It is old.,neutral,absent.png\n",
        encoding="utf-8",
    )
    Image.new("RGB", (4, 4)).save(tmp_path / "good.png")
    (tmp_path / "bad.png").write_text("no picture")
    return path


def test_check_as_json(pairs, tmp_path):
    summary = json.loads(run("check", pairs, "--json", "--images", tmp_path).stdout)
    assert [summary[key] for key in ("pairs", "skipped", "duplicates", "conflicts")] == [5, 1, 1, 1]
    assert summary["labels"] == {"neutral": 3, "entailment": 2}
    assert summary["words"]["premise"] == {"min": 3, "median": 3, "max": 5}
    assert summary["photos"] == {
        "pairs_with_photo": 3,
        "usable": 1,
        "missing": 1,
        "missing_examples": ["absent.png"],
        "corrupt": {str(tmp_path / "bad.png"): "not an image"},
    }


def test_check_in_words(pairs, tmp_path):
    report = run("check", pairs, "--images", tmp_path).stdout
    for part in ("no gold label: 1", "neutral: 3 (60.0%)", "1 (id 3)", "bad.png: not an image"):
        assert part in report


def test_convert_with_options(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("a,b,label\nP,H,1\nP,H,-1\n")
    result = run(
        "convert", path, "--column", "premise=a", "--column", "hypothesis=b", "--labels", "no,yes"
    )
    expected = {"id": "1", "premise": "P", "hypothesis": "H", "label": "yes", "image": None}
    assert json.loads(result.stdout) == expected
    assert "no gold label (1)" in result.stderr


def test_what_convert_prints_converts_to_itself(pairs, tmp_path):
    converted = run("convert", pairs).stdout_bytes
    (tmp_path / "again.jsonl").write_bytes(converted)
    assert run("convert", tmp_path / "again.jsonl").stdout_bytes == converted != b""


@pytest.mark.parametrize(
    "option",
    [
        ("--column", "premise"),
        ("--labels", "yes"),
        ("--label-map", "yes"),
        ("--label-map", "0=a,1=b"),
    ],
)
def test_malformed_options(pairs, option):
    result = run("convert", pairs, *option)
    assert result.exit_code == 2
    assert option[0] in result.stderr


def test_fetch_prints_the_path_of_every_split(monkeypatch, tmp_path):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path))
    monkeypatch.setitem(DEMOS, "demo", replace(DEMOS["demo"], scenes={"train": 1}))
    paths = run("fetch", "demo").stdout.splitlines()
    assert paths == [str(next(tmp_path.rglob(name))) for name in ("train.jsonl", "images")]
    with pytest.raises(UserError, match="Did you mean 'demo:train'"):
        run("fetch", "demo:trian")


def test_encoding_and_label_map(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_bytes("premise,hypothesis,label\nŻ,H,-1\nP,H,A=B\nP,H,?\n".encode("iso-8859-2"))
    maps = ["--label-map", "-1=contradiction", "--label-map", "a=b=neutral", "--label-map", "?=-"]
    result = run("convert", path, "--encoding", "iso-8859-2", *maps)
    rows = [(row["premise"], row["label"]) for row in map(json.loads, result.stdout.splitlines())]
    assert rows == [("Ż", "contradiction"), ("P", "neutral")]
    assert result.stderr == f"{path}: skipped rows: no gold label (1).\n"


@pytest.mark.parametrize("header", ["id,premise,hypothesis", "id,premise,hypothesis,label"])
def test_unlabelled_pairs_are_checked_and_converted(tmp_path, header):
    (path := tmp_path / "pairs.csv").write_text(f"{header}\n1,A b.,C d.\n2,E f.,G h.\n")
    summary = json.loads(run("check", path, "--json").stdout)
    assert [summary[key] for key in ("pairs", "unlabelled", "skipped")] == [2, 2, 0]
    converted = run("convert", path).stdout.splitlines()
    assert [json.loads(line)["label"] for line in converted] == [None, None]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_dash_is_standard_input(pairs, pack):
    piped = CliRunner().invoke(data, ["convert", "-"], input=pack(pairs.read_bytes()))
    assert piped.stdout == run("convert", pairs).stdout != ""


@pytest.mark.parametrize("command", [["check"], ["check", "--json"], ["convert"]])
def test_control_characters_are_shown_as_text(tmp_path, command):
    rows = "".join(f"\x1b{n},A b.,C d.,{label}\n" for n, label in enumerate(["\x1b[2J", "\x9b1m"]))
    path = tmp_path / "pairs.csv"
    path.write_text(f"id,premise,hypothesis,label\n{rows}", encoding="utf-8")
    result = run(*command, path)
    assert "[2j" in result.stdout
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()


@pytest.mark.parametrize("command", [["convert"], ["check"], ["check", "--json"]])
def test_control_characters_are_printed_as_text(tmp_path, command):
    path = tmp_path / "pairs.csv"
    path.write_text("premise,hypothesis,label\n\x1b[2JA b.,\x9b2JC.,\x1b]0;x\x07\x9b\n", "utf-8")
    output = run(*command, path).output
    assert "]0;x" in output
    assert not set(output) & set("\x1b\x9b\x07")


def test_one_is_supported_in_a_file_of_claims(tmp_path):
    path = tmp_path / "claims.csv"
    path.write_text("document,claim,label\nIt rained.,It was wet.,1\nIt rained.,It was dry.,0\n")
    labels = [json.loads(line)["label"] for line in run("convert", path).stdout.splitlines()]
    assert labels == ["entailment", "not_entailment"]
