"""A scorer that needs no TensorFlow, and a real server for it on a loopback port."""

import base64
import io
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import requests
from PIL import Image

from keras_nli.data.photos import photo_problem
from keras_nli.inference.predictor import Predictor
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.server import running
from keras_nli.server.service import Service
from keras_nli.server.settings import Settings
from tests import toy

LABELS = ["entailment", "neutral", "contradiction"]
PREDICT = "/v1/models/nli:predict"
PATIENCE = 60
MAX_WORDS = 20


class WordScorer(Scorer):
    """Shared words count for entailment, "not" for contradiction, and a photo's bytes for neutral.

    Attributes:
        batches: The pairs of each call.
        gate: Scoring waits while this is clear.
    """

    def __init__(self, uses_photos=True, uses_premise=True):
        self.labels, self.uses_photos, self.uses_premise = LABELS, uses_photos, uses_premise
        self.batches = []
        self.gate = threading.Event()
        self.gate.set()

    def score(self, pairs, settings):
        self.batches.append(list(pairs))
        assert self.gate.wait(PATIENCE)
        if any(pair.hypothesis == "crash" for pair in pairs):
            raise RuntimeError("/private/path")
        problems = {row: photo_problem(pair.image) for row, pair in enumerate(pairs) if pair.image}
        return Scores(
            np.array([expected(pair.premise, pair.hypothesis, pair.image) for pair in pairs]),
            truncated=frozenset(
                row for row, pair in enumerate(pairs) if len(pair.premise.split()) > MAX_WORDS
            ),
            photo_problems={row: problem for row, problem in problems.items() if problem},
        )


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

    def wait_for_queue(self, length):
        wait_until(lambda: self.get("/health").json()["queue"] == length)


@contextmanager
def serving(scorer, **settings):
    ready = threading.Event()
    with running.reserve_port("127.0.0.1", 0) as listener:
        service = Service(Predictor(scorer), Settings(**settings))
        server = running.Server(service, listener, ready.set)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            assert ready.wait(PATIENCE)
            scorer.batches.clear()
            yield Client(running.url_of(listener), scorer)
        finally:
            scorer.gate.set()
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
