import gzip
import json
import threading

import pytest

import keras_nli
from tests.inference.fakes import WordScorer, fake_model
from tests.server import fakes
from tests.server.fakes import refusal, serving

TEXTS = {"texts": ["a cat"], "classes": ["cat", "dog"]}
CLAIMS = {"claims": ["Rain fell."], "document": "The café 😀 opened. Rain fell."}
MANY = [f"class {number}" for number in range(17)]


@pytest.fixture(scope="module")
def client(encoder):
    scorer = WordScorer()
    scorer.batches, scorer.gate = scorer.pairs, threading.Event()
    scorer.permits = threading.Semaphore()
    with serving(
        scorer,
        max_rows=4,
        max_body_bytes=20_000,
        max_claim_characters=9000,
        max_document_characters=9000,
        max_passages=20,
        shortlist_encoder=str(encoder),
    ) as each:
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


def test_verify_takes_questions_and_passages(client):
    claims, questions = ["Sure! Rain fell. Cats bark.", "Snow fell."], ["What happened?", None]
    documents = [["What happened", "Rain fell."], "Snow fell."]
    request = {"claims": claims, "document": documents, "question": questions}
    results = client.post("/verify", json=request).json()["results"]
    expected = keras_nli.verify(fake_model()[0], claims, document=documents, question=questions)
    assert results == [each.as_dict() for each in expected]
    first = results[0]
    assert (first["checked"], first["supported_share"], first["skipped"]) == (2, 0.5, ["Sure!"])
    assert len({passage["source"] for passage in first["sentences"][0]["evidence"]}) == 2

    alone = {"claims": claims[:1], "document": documents[0], "question": questions[0]}
    assert client.post("/verify", json=alone).json()["results"] == [first]


def test_a_document_is_never_read_from_a_path_or_an_address(client, tmp_path):
    (file := tmp_path / "notes.txt").write_text("Rain fell.")
    for name in (str(file), file.as_uri(), str(tmp_path)):
        for document in (name, [name], [[name]]):
            [result] = client.post("/verify", json=CLAIMS | {"document": document}).json()[
                "results"
            ]
            assert not result["supported"]


def test_a_few_kilobytes_cannot_ask_for_an_hour_of_work():
    request = {"document": "A b\n" * 300_000, "claims": [f"A b{' a b' * 140}. " * 800]}
    body = gzip.compress(json.dumps(request).encode())
    assert len(body) < 5000
    with serving(fakes.WordScorer()) as client:
        response = client.post("/verify", data=body, headers={"Content-Encoding": "gzip"})
    assert "1,200,000 characters in its documents" in refusal(response, 413)


@pytest.mark.parametrize(
    ("path", "change", "status", "message"),
    [
        ("/classify", {"texts": "a cat"}, 400, "texts: Input should be a valid list"),
        ("/classify", {"texts": ["a", 3]}, 400, "texts[1]: Input should be a valid string"),
        ("/classify", {"classes": None}, 400, "Give the classes"),
        ("/classify", {"classes": "classes.yaml"}, 400, "classes: Input should be"),
        ("/classify", {"classes": [["a"], ["b"]]}, 400, "lists of classes 2"),
        ("/classify", {"classes": [{"a": 1}]}, 400, "classes[0].a: Input should be"),
        ("/classify", {"multilabel": True}, 400, "Did you mean 'multi_label'"),
        ("/classify", {"shortlist": "2"}, 400, "shortlist: Input should be a valid integer"),
        ("/classify", {"shortlist_encoder": "folder"}, 400, "is unknown"),
        ("/classify", {"texts": ["a"] * 5}, 413, "5 rows"),
        ("/classify", {"classes": MANY, "shortlist": 1}, 413, "17 different classes"),
        ("/classify", {"texts": ["a" * 15_000]}, 413, "characters in its pairs"),
        ("/verify", {"claims": [None]}, 400, "claims[0]: Input should be"),
        ("/verify", {"claims": ["a"] * 3, "document": ["a", "b"]}, 400, "the documents 2"),
        ("/verify", {"question": ["a", "b"]}, 400, "the questions 2"),
        ("/verify", {"document": {"path": "notes.txt"}}, 400, "document: Input should be"),
        ("/verify", {"document": [["a", 1]]}, 400, "document[0][1]: Input should be"),
        ("/verify", {"document": "a" * 9001}, 413, "9,001 characters in its documents"),
        ("/verify", {"document": [[""] * 21]}, 413, "21 passages"),
        ("/verify", {"question": "a" * 9000}, 413, "claims and questions"),
        ("/verify", {"threshold": float("inf")}, 400, "threshold"),
        (
            "/verify",
            {"threshold": "labelled.csv"},
            400,
            "threshold: Input should be a valid number",
        ),
        ("/verify", {"report": "report.html"}, 400, "is unknown"),
        ("/verify", {"claims": ["Rain fell. " * 17]}, 413, "17 "),
        ("/verify", {"claims": ["a" * 10_000]}, 413, "characters in its claims"),
    ],
)
def test_a_bad_request_is_refused_before_the_model_runs(client, path, change, status, message):
    client.scorer.pairs.clear()
    request = (TEXTS if path == "/classify" else CLAIMS) | change
    assert message in refusal(client.post(path, data=json.dumps(request)), status)
    assert client.scorer.pairs == []
