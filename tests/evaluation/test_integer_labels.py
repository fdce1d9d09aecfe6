"""What integer labels mean to a run, and the warning when they seem to mean something else."""

import json
import shlex
import shutil

import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.runs.folder import RunFolder
from tests import toy
from tests.inference.rules import TRIPLES, rule_predictor
from tests.toy import invoke

ROWS = [row for row in toy.rows() if not row["hypothesis"].startswith("It")]


def numbered(path, order):
    rows = [row | {"label": order.index(row["label"])} for row in ROWS if row["label"] in order]
    return toy.write_jsonl(path, rows)


def scores(*arguments):
    result = invoke("evaluate", *arguments, "--json")
    [figures] = json.loads(result.stdout).values()
    return figures, result.stderr


@pytest.fixture(scope="module")
def run(corpus, tmp_path_factory):
    """Trained on 0, 1 and 2, and validated on only 0 and 1."""
    folder = tmp_path_factory.mktemp("numbered")
    data = {
        "data.train": numbered(folder / "train.jsonl", toy.LABELS),
        "data.validation": numbered(folder / "dev.jsonl", toy.LABELS[:2]),
    }
    return keras_nli.fit(corpus / "text.yaml", data | {"train.epochs": 2}, out=folder / "run")


@pytest.mark.slow
def test_a_run_keeps_the_meaning_that_it_was_trained_with(run, tmp_path):
    words = toy.write_jsonl(tmp_path / "w.jsonl", [r for r in ROWS if r["label"] in toy.LABELS[:2]])
    figures, told = scores(run, numbered(tmp_path / "n.jsonl", toy.LABELS[:2]))
    assert figures["confusion"] == scores(run, words)[0]["confusion"]
    assert "1 = neutral, 2 = contradiction, as in training" in told


@pytest.mark.slow
def test_a_run_that_did_not_record_the_meaning_finds_it_in_its_training_file(run, tmp_path):
    older = RunFolder(shutil.copytree(run, tmp_path / "run"))
    recorded = older.manifest().numbered_labels
    older.write_manifest(older.manifest().model_copy(update={"numbered_labels": None}))
    assert older.numbered_labels() == recorded == dict(zip("012", toy.LABELS, strict=True))


@pytest.mark.slow
def test_a_far_better_order_is_pointed_out_with_the_options_to_pass(run, tmp_path):
    right, told = scores(run, numbered(tmp_path / "a.jsonl", toy.LABELS))
    assert "another order" not in told
    path = numbered(tmp_path / "b.jsonl", ["contradiction", "entailment", "neutral"])
    options = shlex.split(scores(run, path)[1].partition("If so, pass ")[2].splitlines()[0])
    assert options[1::2] == ["0=contradiction", "1=entailment", "2=neutral"]
    assert scores(run, path, *options)[0]["accuracy"] == right["accuracy"]


def test_a_better_order_is_suggested_only_where_one_was_assumed(capsys):
    rotated = [
        (premise, hypothesis, (i + 1) % 3) for i, (premise, hypothesis, _) in enumerate(TRIPLES)
    ]
    keras_nli.evaluate(rule_predictor(), rotated)
    told = capsys.readouterr().err
    assert "100.0% instead of 0.0%. If so, pass label_map={'0': 'contradiction', '1': 'ent" in told
    keras_nli.evaluate(rule_predictor(), rotated, labels=toy.LABELS)
    assert "another order" not in capsys.readouterr().err


def test_a_rare_stray_label_stops_training(corpus, tmp_path):
    path = toy.write_jsonl(tmp_path / "x.jsonl", [*ROWS, ROWS[0] | {"label": "unsure"}])
    with pytest.raises(UserError, match="line 91: 'unsure' is not one of the usual classes"):
        keras_nli.fit(corpus / "text.yaml", {"data.train": path}, out=tmp_path / "run")


@pytest.mark.slow
def test_explain_reads_gold_labels_as_training_did(run, tmp_path):
    other = RunFolder(shutil.copytree(run, tmp_path / "run"))
    backwards = dict(zip("210", toy.LABELS, strict=True))
    other.write_manifest(other.manifest().model_copy(update={"numbered_labels": backwards}))
    rows = numbered(tmp_path / "rows.jsonl", toy.LABELS[::-1])
    invoke("explain", other.path, rows, "--limit", 1, "--out", tmp_path / "why.html")
    assert ROWS[0]["label"] != "neutral"
    assert f"The gold label is {ROWS[0]['label']}." in (tmp_path / "why.html").read_text("utf-8")
