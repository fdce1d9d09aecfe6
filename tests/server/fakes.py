"""A scorer that needs no TensorFlow, and a real server for it on a loopback port."""

import base64
import http.client
import io
import json
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import requests
from PIL import Image

from keras_nli.data.photos import photo_problem
from keras_nli.inference.engine import Engine
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.server import running
from keras_nli.server.service import Service
from keras_nli.server.settings import Settings
from tests import toy

LABELS = ["entailment", "neutral", "contradiction"]
PREDICT = "/v1/models/nli:predict"
PATIENCE = 60
MAX_WORDS = 20
WARNING = "Warning: this is in Cyrillic script."


class WordScorer(Scorer):
    """Shared words count for entailment, "not" for contradiction, and a photo's bytes for neutral.

    Attributes:
        batches: The pairs of each call.
        gate: Scoring waits while this is clear.
        permits: A batch that has the premise "heavy" also takes one of these, or waits for one.
    """

    def __init__(self, inputs=("premise", "hypothesis", "image")):
        self.labels, self.inputs = LABELS, inputs
        self.permits = threading.Semaphore(0)
        self.batches = []
        self.gate = threading.Event()
        self.gate.set()

    def score(self, pairs, batch_size):
        self.batches.append(list(pairs))
        if any("heavy" in pair.premise for pair in pairs):
            assert self.permits.acquire(timeout=PATIENCE)
        assert self.gate.wait(PATIENCE)
        if any(pair.hypothesis == "crash" for pair in pairs):
            raise RuntimeError("/private/path")
        if any(pair.hypothesis == "nan" for pair in pairs):
            return Scores(np.full((len(pairs), 3), np.nan))
        problems = {row: photo_problem(pair.image) for row, pair in enumerate(pairs) if pair.image}
        return Scores(
            np.array([expected(pair.premise, pair.hypothesis, pair.image) for pair in pairs]),
            truncated=frozenset(
                row for row, pair in enumerate(pairs) if len(pair.premise.split()) > MAX_WORDS
            ),
            photo_problems={row: problem for row, problem in problems.items() if problem},
        )

    def warning(self, pairs):
        return WARNING if any("собака" in pair.hypothesis for pair in pairs) else None


def expected(premise, hypothesis, photo=None):
    words = hypothesis.split()
    shared = sum(word in premise.split() for word in words)
    counts = np.array([1 + shared, 1.5 + len(photo or b"") / 10, 1 + 9 * words.count("not")])
    return (counts / counts.sum()).tolist()


def png(color="red", size=32):
    Image.new("RGB", (size, size), color).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def b64(content):
    return {"b64": base64.b64encode(content).decode()}


def row(premise="a dog runs", hypothesis="a dog moves", image=""):
    return {"premise": premise, "hypothesis": hypothesis, "image": image}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@dataclass(frozen=True)
class Client:
    url: str
    scorer: Scorer | None = None
    server: running.Server | None = None

    @property
    def address(self):
        return "127.0.0.1", int(self.url.rpartition(":")[2])

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False  # No proxy.
            return session.request(method, self.url + path, timeout=PATIENCE, **options)

    def get(self, path):
        return self.request("GET", path)

    def post(self, path=PREDICT, **options):
        return self.request("POST", path, **options)

    def predict(self, *rows):
        return self.post(json={"instances": rows})

    def start(self, path, content):
        """A connection that has sent a request, and has not read the answer."""
        connection = http.client.HTTPConnection(*self.address, timeout=PATIENCE)
        connection.request("POST", path, json.dumps(content))
        return closing(connection)

    def wait_for_queue(self, length):
        wait_until(lambda: self.get("/health").json()["queue"] == length)


@contextmanager
def serving(scorer, **settings):
    ready = threading.Event()
    with running.reserve_port("127.0.0.1", 0) as listener:
        service = Service(Engine(scorer), Settings(**settings))
        server = running.Server(service, listener, ready.set)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            assert ready.wait(PATIENCE)
            scorer.batches.clear()
            yield Client(running.url_of(listener), scorer, server)
        finally:
            scorer.gate.set()
            scorer.permits.release(10_000)
            server.should_exit = True
            thread.join(PATIENCE)


@contextmanager
def process_and_client(*arguments, **options):
    with toy.python(*arguments, "--port", 0, **options) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), process.stderr.read()
            yield process, Client(url)
        finally:
            process.kill()


def refusal(response, status):
    """The message of an error, after checking its status and its shape."""
    assert (response.status_code, list(response.json())) == (status, ["error"]), response.text
    assert response.headers["content-type"] == "application/json"
    return response.json()["error"]


@contextmanager
def proxy(client, prefix):
    """A client of a proxy that offers the server under `prefix`, and rewrites Host like nginx."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(prefix):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {"Origin": self.headers.get("Origin")}
            path = self.path.removeprefix(prefix) or "/"
            answer = client.request(self.command, path, data=body, headers=headers)
            self.send_response_only(answer.status_code)
            for header in answer.headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(answer.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield Client(f"http://127.0.0.1:{server.server_port}{prefix}")
        finally:
            server.shutdown()
