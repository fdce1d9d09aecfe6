import threading

import pytest

import keras_nli
from tests.inference.fakes import WordScorer, fake_model
from tests.server.fakes import refusal, serving

TEXTS = {"texts": ["a cat"], "classes": ["cat", "dog"]}
CLAIMS = {"claims": ["Rain fell."], "document": "The café 😀 opened. Rain fell."}
MANY = [f"class {number}" for number in range(17)]


@pytest.fixture(scope="module")
def client(encoder):
    scorer = WordScorer()
    scorer.batches, scorer.gate = scorer.pairs, threading.Event()
    with serving(scorer, max_rows=4, max_body_bytes=20_000, shortlist_encoder=str(encoder)) as each:
        yield each


def test_classify_answers_as_the_function_does(client):
    texts, classes = ["a cat", "a dog"], [["cat", "hen"], {"pet": "dog"}]
    options = {"template": "{}", "multi_label": True, "shortlist": None}
    response = client.post("/classify", json={"texts": texts, "classes": classes, **options})
    expected = keras_nli.classify(fake_model()[0], texts, classes, **options)
    assert response.json() == {"results": [each.as_dict() for each in expected], "notices": []}
    assert [each["labels"] for each in response.json()["results"]] == [["cat"], ["pet"]]


def test_only_shortlisted_pairs_count_towards_the_limit(client):
    request = {"texts": ["a cat", "a dog"], "classes": MANY[:16]}
    assert "32 pairs" in refusal(client.post("/classify", json=request), 413)
    first, _ = client.post("/classify", json=request | {"shortlist": 3}).json()["results"]
    assert list(first["scores"].values()).count(None) == 13


def test_verify_answers_as_the_function_does(client):
    [result] = client.post("/verify", json=CLAIMS).json()["results"]
    expected = keras_nli.verify(fake_model()[0], "Rain fell.", document=CLAIMS["document"])
    assert result == expected.as_dict()
    assert result["supported"]


@pytest.mark.parametrize(
    ("path", "change", "status", "message"),
    [
        ("/classify", {"texts": "a cat"}, 400, "must be a list"),
        ("/classify", {"texts": ["a", 3]}, 400, "Text 2 must be text"),
        ("/classify", {"classes": None}, 400, "needs 'classes'"),
        ("/classify", {"classes": "classes.yaml"}, 400, "must be a list"),
        ("/classify", {"multilabel": True}, 400, "multi_label"),
        ("/classify", {"shortlist": "2"}, 400, "number of classes"),
        ("/classify", {"shortlist_encoder": "folder"}, 400, "has the key"),
        ("/classify", {"texts": ["a"] * 5}, 413, "5 rows"),
        ("/classify", {"classes": MANY, "shortlist": 1}, 413, "17 different classes"),
        ("/classify", {"texts": ["a" * 15_000]}, 413, "characters in its pairs"),
        ("/verify", {"claims": [None]}, 400, "Claim 1 must be text"),
        ("/verify", {"document": ["a", "b"]}, 400, "more documents"),
        ("/verify", {"threshold": "labelled.csv"}, 400, "from 0 to 1"),
        ("/verify", {"report": "report.html"}, 400, "has the key"),
        ("/verify", {"claims": ["Rain fell. " * 17]}, 413, "17 "),
        ("/verify", {"claims": ["a" * 10_000]}, 413, "characters in its claims"),
    ],
)
def test_a_bad_request_is_refused_before_the_model_runs(client, path, change, status, message):
    client.scorer.pairs.clear()
    request = (TEXTS if path == "/classify" else CLAIMS) | change
    assert message in refusal(client.post(path, json=request), status)
    assert client.scorer.pairs == []
