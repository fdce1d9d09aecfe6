import json

import pytest
from scipy.special import softmax

import keras_nli
from tests import toy
from tests.inference.fakes import fake_model


@pytest.fixture
def invoke(monkeypatch, tmp_path):
    """Run a command on the fake model, beside a few small files."""
    monkeypatch.setattr("keras_nli.inference.loading.load", lambda run: fake_model()[0])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.csv").write_text("text,label\na cat,pet\na fox,wild\n")
    (tmp_path / "classes.yaml").write_text("pet: cat\nwild: fox\n")
    (tmp_path / "document.txt").write_text("Rain fell. The café opened.", encoding="utf-8")
    (tmp_path / "claims.txt").write_text("Rain fell.\nPenguins swim.\n")
    return lambda command, arguments: toy.invoke(command, "run", *arguments.split())


def rows(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_classify_prints_rows_and_keeps_the_score_off_standard_output(invoke):
    result = invoke("classify", "texts.csv --classes-file classes.yaml")
    assert [(row["id"], row["label"]) for row in rows(result)] == [("1", "pet"), ("2", "wild")]
    assert "accuracy 100.0%" in result.stderr
    [row] = rows(invoke("classify", "--text fox --classes cat,fox --template {} --multi-label"))
    assert (list(row), row["labels"]) == (["id", "label", "labels", "scores"], ["fox"])


def test_classify_shortlists_with_an_encoder_folder(invoke, encoder):
    arguments = f"--text fox --classes cat,fox,hen --shortlist 1 --shortlist-encoder {encoder}"
    [row] = rows(invoke("classify", arguments))
    assert [name for name, score in row["scores"].items() if score is None] == ["cat", "hen"]


def test_verify_prints_rows_and_writes_its_report(invoke, tmp_path):
    first, second = rows(invoke("verify", "claims.txt --document document.txt --report r.html"))
    assert list(first) == ["id", "supported", "score", "sentences"]
    assert (first["supported"], second["supported"]) == (True, False)
    assert {"start": 0, "end": 10, "text": "Rain fell."} in first["sentences"][0]["evidence"]
    assert "1 of 2" in (tmp_path / "r.html").read_text(encoding="utf-8")
    [row] = rows(invoke("verify", "--document document.txt --claim Snow --threshold 0"))
    assert row["supported"]


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("classify", "--classes a,b", "either FILE or --text"),
        ("classify", "--text a", "either --classes or --classes-file"),
        ("classify", "--text a --classes classes.yaml", "--classes-file classes.yaml"),
        ("classify", "--text a --classes a,b --threshold 0.2", "--threshold needs --multi-label"),
        ("classify", "missing.csv --classes a,b", "missing.csv"),
        ("verify", "--claim a", "--document and --claim"),
        ("verify", "texts.csv", "there is no claim column"),
        ("verify", "texts.csv --threshold 0.5 --fit-threshold texts.csv", "not both"),
    ],
)
def test_a_mistake_gets_a_plain_message(invoke, command, arguments, message):
    result = invoke(command, arguments)
    assert result.exit_code in (1, 2)
    assert message in result.stderr


def test_a_checkpoint_is_classified_by_its_own_logits(teacher):
    predictor = keras_nli.load(teacher)
    logits = predictor.score([keras_nli.Pair("a cafe", name) for name in "bc"]).logits
    [row] = rows(
        toy.invoke("classify", teacher, "--text", "a cafe", "--classes", "b,c", "--template", "{}")
    )
    expected = softmax(logits[:, predictor.labels.index("entailment")])
    assert [row["scores"][name] for name in "bc"] == pytest.approx(expected, abs=1e-5)
