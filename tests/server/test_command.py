"""`keras-nli serve` itself: its options, its start and its end."""

import json
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest

import keras_nli
from keras_nli.cli.serve import serve
from keras_nli.inference.engine import Engine
from keras_nli.server import running
from keras_nli.server.service import Service
from keras_nli.server.settings import Settings
from tests import toy
from tests.server.fakes import (
    PATIENCE,
    WordScorer,
    b64,
    process_and_client,
    refusal,
    row,
    wait_until,
)

STORED = toy.ROOT / "tests" / "runs" / "format_1"

# Serves a model that answers "hold" only once it has read a line from standard input.
_HELD_SERVER = """
import sys
from keras_nli.cli.serve import serve
from keras_nli.inference import loading
from tests.server.fakes import Engine, WordScorer

class HeldScorer(WordScorer):
    def score(self, pairs, batch_size):
        if pairs[0].hypothesis == "hold":
            sys.stdin.readline()
        return super().score(pairs, batch_size)

loading.engine_of = lambda run, runtime: Engine(HeldScorer())
try:
    serve(sys.argv[1:])
finally:
    print("tensorflow" in sys.modules)
"""


def refuses_connections(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) != 0


def test_the_port_opens_only_after_the_warm_up():
    scorer, ready = WordScorer(), threading.Event()
    scorer.gate.clear()
    with running.reserve_port("127.0.0.1", 0) as listener, ThreadPoolExecutor(1) as pool:
        address = listener.getsockname()
        server = running.Server(Service(Engine(scorer), Settings()), listener, ready.set)
        pool.submit(server.run)
        try:
            wait_until(lambda: scorer.batches)
            assert scorer.batches[0][0].image  # The backbone is warmed up too.
            assert refuses_connections(address) and not ready.is_set()
            scorer.gate.set()
            assert ready.wait(PATIENCE) and not refuses_connections(address)
        finally:
            scorer.gate.set()
            server.should_exit = True


@pytest.mark.slow
def test_sigterm_closes_the_port_and_finishes_the_requests():
    options = ["run", "--name", "my.model", "--max-rows", 2, "--max-stop-seconds", PATIENCE]
    with (
        ThreadPoolExecutor(3) as pool,
        process_and_client("-c", _HELD_SERVER, *options, stdin=PIPE) as (process, client),
    ):

        def predict(*rows):
            return client.post("/v1/models/my.model:predict", json={"instances": rows})

        assert "limit is 2" in refusal(predict(*[row()] * 3), 413)
        assert "Why my.model" in client.post("/explain", json=row()).json()["html"]
        futures = [pool.submit(predict, row(hypothesis="hold"))]
        client.wait_for_queue(1)
        futures += [pool.submit(predict, row()) for _ in range(2)]
        client.wait_for_queue(3)
        process.send_signal(signal.SIGTERM)
        wait_until(lambda: refuses_connections(client.address))
        imported_tensorflow, errors = process.communicate("\n", PATIENCE)
    assert [future.result().status_code for future in futures] == [200] * 3
    assert (process.returncode, imported_tensorflow) == (0, "False\n")
    assert errors.startswith("Ready.") and errors.count("\n") == 1


def test_a_taken_port_is_reported_before_the_run_is_opened(monkeypatch):
    monkeypatch.setattr(running, "exit_cleanly_on_sigterm", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = toy.invoke("serve", "no_such_run", "--port", port)
    assert result.exit_code == 1
    assert f"Cannot listen on 127.0.0.1, port {port}: Address already in use." in result.stderr


@pytest.mark.parametrize(
    "option", [("--name", "a/b"), ("--name", ".."), ("--host", ""), ("--allow-host", "*")]
)
def test_bad_options_are_refused(option):
    result = toy.invoke("serve", "run", *option)
    assert (result.exit_code, f"Invalid value for '{option[0]}'" in result.stderr) == (2, True)


def test_an_allowed_host_may_be_given_as_an_address():
    options = ["--allow-host", "https://NLI.example.org/prefix/", "--allow-host", "box:8080"]
    params = serve.make_context("serve", ["run", *options]).params
    assert params["allowed_hosts"] == ("nli.example.org", "box:8080")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[serve]"' in toy.invoke("serve", "run").stderr


def test_the_defaults_are_loopback_and_tensorflow_servings_port():
    defaults = serve.make_context("serve", ["run"]).params
    assert (defaults["host"], defaults["port"], defaults["name"]) == ("127.0.0.1", 8501, "nli")


@pytest.mark.slow
def test_a_stored_run_is_served_as_its_saved_model_would_be(tmp_path):
    from google.protobuf import json_format
    from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

    from keras_nli.exporting.saved_model.checking import run_in_session

    cases = json.loads((STORED / "photo.json").read_text(encoding="utf-8"))
    photos = [(STORED / case["image"]).read_bytes() if case["image"] else b"" for case in cases]
    columns = {side: [case[side] for case in cases] for side in ("premise", "hypothesis")}
    (private := tmp_path / "private").mkdir()
    places = {"KERAS_NLI_CACHE": str(private), "TMPDIR": str(private)}
    command = ["-m", "keras_nli", "serve", STORED / "photo"]
    with process_and_client(*command, env=places, cwd=private) as (process, client):
        files_before = set(private.rglob("*"))
        request = {"inputs": columns | {"image": list(map(b64, photos))}}
        served = client.post(json=request).json()["outputs"]
        corrupt = row(image=b64(photos[0][:50]))
        assert "corrupt" in refusal(client.predict(corrupt), 400)
        assert "corrupt" in refusal(client.post("/explain", json=corrupt), 400)
        page = client.post("/explain", json=row(image=b64(photos[0]))).json()["html"]
        metadata = client.get("/v1/models/nli/metadata").json()["metadata"]
        assert set(private.rglob("*")) == files_before
        process.terminate()
        assert process.wait(PATIENCE) == 0
    assert "Where words look" in page and str(STORED) not in page

    folder = keras_nli.export(STORED / "photo", tmp_path / "export")
    exported = run_in_session(folder, columns | {"image": photos})
    assert served.keys() == exported.keys()
    assert served["label"] == [label.decode() for label in exported["label"]]
    for index, case in enumerate(cases):
        scores = served["probabilities"][index]
        assert served["classes"][index] == [name.decode() for name in exported["classes"][index]]
        assert scores == pytest.approx(exported["probabilities"][index], abs=1e-4)
        assert scores == pytest.approx(list(case["probabilities"].values()), abs=1e-4)

    saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    theirs = saved.meta_graphs[0].signature_def["serving_default"]
    described = metadata["signature_def"]["signature_def"]["serving_default"]
    ours = json_format.ParseDict(described, meta_graph_pb2.SignatureDef())
    for tensor in (*ours.outputs.values(), *theirs.outputs.values()):
        tensor.ClearField("name")  # An output is named after the graph's node.
    assert ours == theirs
