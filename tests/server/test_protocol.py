"""The server against TensorFlow Serving's REST protocol.

The expectations come from that project's g3doc/api_rest.md, util/json_tensor.cc and
model_servers/http_rest_api_handler.cc.
"""

import base64
import gzip
import json

import pytest

from tests.server.fakes import (
    LABELS,
    PREDICT,
    WARNING,
    WordScorer,
    b64,
    expected,
    png,
    refusal,
    row,
    serving,
)

PHOTO = png()
ROWS = [row(), row("a cat", "not a cat"), row(image=b64(PHOTO))]
COLUMNS = {name: [each[name] for each in ROWS] for name in ROWS[0]}
ANSWERS = {
    "label": ["entailment", "contradiction", "neutral"],
    "probabilities": [
        pytest.approx([3 / 5.5, 1.5 / 5.5, 1 / 5.5]),
        pytest.approx(expected("a cat", "not a cat")),
        pytest.approx(expected("a dog runs", "a dog moves", PHOTO)),
    ],
    "classes": [LABELS] * 3,
}


def test_rows_are_answered_with_rows(client):
    rows = [{output: ANSWERS[output][i] for output in ANSWERS} for i in range(3)]
    response = client.predict(*ROWS)
    assert response.json() == {"predictions": rows}
    assert "Truncated-Rows" not in response.headers


def test_columns_are_answered_with_columns(client):
    request = {"inputs": COLUMNS | {"id": [7]}, "signature_name": "serving_default"}
    assert client.post(json=request).json() == {"outputs": ANSWERS}
    empty = client.post(json={"inputs": {name: [] for name in COLUMNS}})
    assert empty.json() == {"outputs": {output: [] for output in ANSWERS}}


def test_a_header_counts_the_rows_that_were_cut(client):
    long = row("word " * 30)
    assert client.predict(long, row(), long).headers["Truncated-Rows"] == "2"


def test_a_header_counts_the_rows_whose_photo_was_used(client):
    assert client.predict(*ROWS).headers["Rows-With-Photo"] == "1"
    assert client.predict(row()).headers["Rows-With-Photo"] == "0"


def test_every_answer_in_an_unknown_script_has_the_warning(client):
    russian = row(hypothesis="собака")
    for _ in range(2):
        plain, warned = client.predict(row(), russian).json()["predictions"]
        assert ("warning" in plain, warned["warning"]) == (False, WARNING)
        columns = {name: [row()[name], russian[name]] for name in russian}
        assert client.post(json={"inputs": columns}).json()["outputs"]["warning"] == ["", WARNING]
        classify = {"texts": ["a"], "classes": ["собака"]}
        verify = {"claims": ["Тут собака лает."], "document": "Тут собака лает."}
        for path, body in ("/explain", russian), ("/classify", classify), ("/verify", verify):
            assert client.post(path, json=body).json()["notices"] == [WARNING]


def test_curl_needs_no_content_type_and_a_body_may_be_compressed(client):
    body = json.dumps({"inputs": COLUMNS}).encode()
    as_curl = client.post(data=body, headers={"Content-Type": "application/x-www-form-urlencoded"})
    compressed = client.post(data=gzip.compress(body), headers={"Content-Encoding": "gzip"})
    assert as_curl.json() == compressed.json() == {"outputs": ANSWERS}
    for data, problem in [(body, "not gzip"), (gzip.compress(body)[:-9], "truncated")]:
        assert problem in refusal(client.post(data=data, headers={"Content-Encoding": "gzip"}), 400)
    assert "gzip" in refusal(client.post(data=body, headers={"Content-Encoding": "br"}), 415)


def test_every_spelling_of_a_value(client):
    wrapped = {"b64": base64.encodebytes(PHOTO).decode().replace("=", "")}
    rows = [row(b64(b"caf\xc3\xa9 \xff"), "\ud800 狗", wrapped), row("", "BAD", {"b64": ""})]
    body = json.dumps({"instances": rows}).encode().replace(b"BAD", b"\xff")
    assert client.post(data=body).status_code == 200
    assert [(p.premise, p.hypothesis, p.image) for p in client.scorer.batches[0]] == [
        ("café \ufffd", "\ufffd 狗", PHOTO),
        ("", "\ufffd", None),
    ]


def test_a_model_of_one_input_needs_no_names():
    with serving(WordScorer(inputs=("hypothesis",))) as client:
        for rows in (["not so"], [b64(b"not so")], [{"hypothesis": "not so"}]):
            assert client.predict(*rows).json()["predictions"][0]["label"] == "contradiction"
        assert client.post(json={"inputs": ["not so"]}).json()["outputs"]["label"] == LABELS[2:]
        assert "The keys are hypothesis." in refusal(client.predict(row()), 400)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "not valid JSON"),
        pytest.param("[" * 100_000, "nested too deeply", id="nested"),
        pytest.param("9" * 5000, "not valid JSON", id="long number"),
        ([], "The body: Input should be a JSON object"),
        ({}, "either 'instances'"),
        ({"instances": ROWS, "inputs": COLUMNS}, "either 'instances'"),
        ({"instances": ROWS, "signature_name": "other"}, "serving_default"),
        ({"instances": []}, "at least 1 item"),
        ({"instances": row()}, "instances: Input should be a valid list"),
        ({"instances": ["a"]}, "instances[0]: Input should be a JSON object"),
        ({"instances": [row(), row(hypothesis=None)]}, "instances[1].hypothesis: Field required"),
        ({"instances": [row(["a"])]}, "instances[0].premise: Input should be a valid string"),
        ({"instances": [row() | {"id\ud800": 1}]}, r"instances[0]: The key 'id\ud800'"),
        ({"instances": [{"premise": "a", "hypothesis": "b"}]}, 'For no photo, send ""'),
        ({"instances": [row(image={"b64": "a_-b"})]}, "image: Input is not standard base64"),
        ({"instances": [row(image={"b64": "é"})]}, "image: Input is not standard base64"),
        ({"inputs": ["a"]}, "inputs: Input should be a JSON object"),
        ({"inputs": {"premise": ["a"], "image": [""]}}, "inputs.hypothesis: Field required"),
        ({"inputs": row()}, "inputs.premise: Input should be a valid list"),
        ({"inputs": COLUMNS | {"image": [""]}}, "hypothesis has 3, image has 1"),
        ({"inputs": COLUMNS | {"premise": ["a", 2, "c"]}}, "inputs.premise[1]: Input should be"),
    ],
)
def test_a_bad_request_is_refused_before_the_model_sees_it(client, body, message):
    data = body if isinstance(body, str) else json.dumps(body)
    assert message in refusal(client.post(data=data), 400)
    assert client.scorer.batches == []


def test_a_photo_is_never_read_from_a_path_or_an_address(client, tmp_path):
    (file := tmp_path / "red.png").write_bytes(PHOTO)
    for name in (str(file), file.as_uri(), f"{client.url}/health"):
        assert "reads no path" in refusal(client.predict(row(image=name)), 400)
        assert "reads no path" in refusal(client.post("/explain", json=row(image=name)), 400)
        assert "not an image" in refusal(client.predict(row(image=b64(name.encode()))), 400)


@pytest.mark.parametrize("model", ["/v1/models/nli", "/v1/models/nli/versions/1"])
def test_status_metadata_and_predict_with_and_without_the_version(client, model):
    healthy = {"error_code": "OK", "error_message": ""}
    assert client.get(model).json() == {
        "model_version_status": [{"version": "1", "state": "AVAILABLE", "status": healthy}]
    }
    assert client.post(f"{model}:predict", json={"inputs": COLUMNS}).json() == {"outputs": ANSWERS}
    metadata = client.get(f"{model}/metadata").json()
    assert metadata["model_spec"] == {"name": "nli", "signature_name": "", "version": "1"}
    signature = metadata["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert list(signature["inputs"]) == ["premise", "hypothesis", "image"]
    assert signature["outputs"]["probabilities"]["tensor_shape"] == {
        "dim": [{"size": "-1", "name": ""}, {"size": "3", "name": ""}],
        "unknown_rank": False,
    }


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("POST", "/v1/models/other:predict", 404),
        ("GET", "/v1/models/other", 404),
        ("POST", "/v1/models/nli/versions/2:predict", 404),
        ("GET", "/v1/models/nli/versions/0/metadata", 404),
        ("POST", "/v1/models/nli/labels/stable:predict", 400),
        ("POST", "/v1/models/nli/versions/x:predict", 400),
        ("POST", "/v1/models/nli:regress", 400),
        ("POST", "/v1/models/nli", 400),
        ("GET", PREDICT, 400),
        ("GET", "/elsewhere", 404),
        ("GET", "/explain", 405),
    ],
)
def test_other_paths_get_an_error_of_the_same_shape(client, method, path, status):
    assert refusal(client.request(method, path, json={"instances": ROWS}), status)


def test_the_openapi_document_describes_every_route_and_its_examples_work(client):
    document = client.get("/openapi.json").json()

    def keys_of(content):
        schema = content["content"]["application/json"]["schema"]
        names = [form["$ref"].rpartition("/")[2] for form in schema.get("anyOf", [schema])]
        return [set(document["components"]["schemas"][name]["properties"]) for name in names]

    posted = set()
    for path, methods in document["paths"].items():
        [(method, route)] = methods.items()
        assert set(route["responses"]) == {"200", "4XX", "5XX"}
        assert keys_of(route["responses"]["4XX"]) == [{"error"}]
        answers = keys_of(route["responses"]["200"])
        if method == "get":
            assert set(client.get(path).json()) in answers
            continue
        for example in route["requestBody"]["content"]["application/json"]["examples"].values():
            assert set(example["value"]) <= keys_of(route["requestBody"])[0]
            assert set(client.post(path, json=example["value"]).json()) in answers
            posted.add(path)
    assert posted == {PREDICT, "/explain", "/classify", "/verify"}


@pytest.mark.parametrize("path", ["/health", "/", "/v1/models/nli"])
def test_head_is_answered(client, path):
    response = client.request("HEAD", path)
    assert (response.status_code, response.content) == (200, b"")
