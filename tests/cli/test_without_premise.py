"""The commands, on a run whose premise is the photo."""

import csv
import io
import json

import pytest

import keras_nli
from tests import toy
from tests.toy import invoke

ROWS = [
    {"hypothesis": row["hypothesis"], "label": row["label"], "image": row["image"]}
    for row in toy.rows()
    if row["hypothesis"].startswith("It is")
]


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return toy.write_jsonl(tmp_path_factory.mktemp("photos_only") / "pairs.jsonl", ROWS)


@pytest.fixture(scope="module")
def run(corpus, pairs):
    overrides = {
        "data": {"train": pairs, "validation": pairs, "test": {"toy": pairs}, "premise": False},
        "images.required": True,
        "model.levels": ["lexical"],
        "train.max_steps": 1,
    }
    return keras_nli.fit(corpus / "photo.yaml", overrides, out=pairs.parent / "run")


@pytest.mark.slow
def test_one_pair_is_answered_as_in_a_file(run, pairs, corpus):
    photo = corpus / "photos" / ROWS[0]["image"]
    alone = invoke("predict", run, "--hypothesis", ROWS[0]["hypothesis"], "--image", photo)
    rows = list(
        csv.DictReader(io.StringIO(invoke("predict", run, pairs, "--format", "csv").stdout))
    )
    assert (len(rows), "premise" in rows[0]) == (len(ROWS), False)
    assert json.loads(alone.stdout)["probabilities"]["entailment"] == pytest.approx(
        float(rows[0]["probability_entailment"]), abs=1e-4
    )


@pytest.mark.slow
def test_explain_needs_no_premise(run, pairs, tmp_path):
    assert invoke("explain", run, pairs, "--limit", 1, "--out", tmp_path / "a.html").exit_code == 0
    assert "red" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_evaluate_keeps_only_pairs_with_a_photo(run, tmp_path):
    rows = [*ROWS[:4], {**ROWS[0], "image": "absent.png"}, {**ROWS[0], "image": None}]
    result = invoke("evaluate", run, toy.write_jsonl(tmp_path / "some.jsonl", rows), "--json")
    [figures] = json.loads(result.stdout).values()
    assert (figures["count"], figures["photo_coverage"]) == (4, 1)
    assert "kept the 4 of 6 pairs that have a photo" in result.stderr


def test_a_run_with_premises_still_needs_one(text_run, pairs):
    assert invoke("predict", text_run, "--hypothesis", "Alone").exit_code == 2
    assert "no premise column" in invoke("predict", text_run, pairs).stderr
