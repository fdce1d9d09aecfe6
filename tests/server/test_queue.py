"""Batching, the independence of requests, and the server's limits."""

import asyncio
import gzip
import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from keras_nli import Pair
from keras_nli.inference.engine import Engine
from keras_nli.server import batcher
from tests.server.fakes import (
    PATIENCE,
    PREDICT,
    WordScorer,
    b64,
    expected,
    png,
    refusal,
    row,
    serving,
    wait_until,
)


def send_while_busy(client, requests):
    """Queue these requests, each a list of rows, behind one that holds the model up."""
    client.scorer.gate.clear()
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        pool.submit(client.predict, row())
        wait_until(lambda: client.scorer.batches)
        futures = [pool.submit(client.predict, *rows) for rows in requests]
        client.wait_for_queue(len(requests) + 1)
        client.scorer.gate.set()
    return [future.result() for future in futures]


def probabilities(response):
    return [pytest.approx(each["probabilities"]) for each in response.json()["predictions"]]


def start_request(client, length):
    """A connection that has announced a body of that length, and sent none of it."""
    connection = http.client.HTTPConnection(*client.address, timeout=PATIENCE)
    connection.request("POST", PREDICT, headers={"Content-Length": str(length)})
    return closing(connection)


def test_waiting_requests_share_a_batch_and_each_gets_its_own_answers(client):
    hypotheses = [[("a " * i) + ("not " * j) for j in range(1 + i % 3)] for i in range(12)]
    responses = send_while_busy(client, [[row("a", h) for h in each] for each in hypotheses])
    assert list(map(len, client.scorer.batches)) == [1, 24]
    for response, each in zip(responses, hypotheses, strict=True):
        assert probabilities(response) == [expected("a", hypothesis) for hypothesis in each]


def test_a_corrupt_photo_fails_only_its_own_request(client):
    good, corrupt = row(image=b64(png())), row(image=b64(png()[:50]))
    first, bad, last = send_while_busy(client, [[good], [corrupt], [good]])
    assert refusal(bad, 400).startswith("instances[0]: The photo: truncated or corrupt")
    assert refusal(client.predict(good, good, corrupt), 400).startswith("instances[2]: The photo")
    wanted = [expected(good["premise"], good["hypothesis"], png())]
    assert probabilities(first) == wanted == probabilities(last)


def test_a_crash_of_the_model_fails_only_the_request_that_caused_it(client):
    first, bad, last = send_while_busy(client, [[row("a", h)] for h in ("a", "crash", "not")])
    assert refusal(bad, 500) == "The server failed with RuntimeError. Its log has the details."
    assert probabilities(first) + probabilities(last) == [expected("a", "a"), expected("a", "not")]
    client.wait_for_queue(0)


def test_a_nan_is_never_an_answer(client):
    first, bad = send_while_busy(client, [[row("a", "a")], [row("a", "nan")]])
    assert probabilities(first) == [expected("a", "a")]
    others = {
        "/explain": row("a", "nan"),
        "/classify": {"texts": ["a"], "classes": ["nan"], "template": "{}"},
    }
    for response in (bad, *(client.post(path, json=body) for path, body in others.items())):
        assert refusal(response, 500) == "The model gave NaN or infinity in place of an answer."


def test_clients_that_ask_again_are_gathered_into_one_batch(monkeypatch):
    # With this clock, every batch takes long, and so the next may wait long.
    class Clock:
        now = 0

        def monotonic(self):
            return self.now

    class SlowScorer(WordScorer):
        def score(self, pairs, batch_size):
            clock.now += PATIENCE
            return super().score(pairs, batch_size)

    monkeypatch.setattr(batcher, "time", clock := Clock())
    monkeypatch.setattr(batcher, "_MAX_WAIT_SECONDS", PATIENCE)
    scorer = SlowScorer()

    async def run():
        model = batcher.Batcher(Engine(scorer))

        async def ask_three_times(pause):
            for _ in range(3):
                await model.predict([Pair("a", "b")], 1)
                await asyncio.sleep(pause)

        await asyncio.gather(*(ask_three_times(0.01 * i) for i in range(4)))

    asyncio.run(run())
    assert list(map(len, scorer.batches)) == [4, 4, 4]


def test_the_limit_on_rows_holds_in_both_forms():
    with serving(WordScorer(), max_rows=4) as client:
        message = "The request has 5 rows, and the limit is 4."
        assert refusal(client.predict(*[row()] * 5), 413) == message
        columns = {name: [value] * 5 for name, value in row().items()}
        assert refusal(client.post(json={"inputs": columns}), 413) == message


def test_a_merged_batch_is_bounded_by_its_cost(client):
    responses = send_while_busy(client, [[row("a" * 900)]] * 6)
    assert [response.status_code for response in responses] == [200] * 6
    assert list(map(len, client.scorer.batches)) == [1, 4, 2]


def test_the_limit_on_bytes_holds_however_the_body_is_sent():
    body = json.dumps({"instances": [row()]}).encode().ljust(1000)
    with serving(WordScorer(), max_body_bytes=1000) as client:
        for send in (
            lambda data: client.post(data=data),
            lambda data: client.post(data=iter([data[:600], data[600:]])),
            lambda data: client.post(
                data=gzip.compress(data), headers={"Content-Encoding": "gzip"}
            ),
        ):
            assert send(body).status_code == 200
            assert "1,000" in refusal(send(body + b" "), 413)
        with start_request(client, 10**12) as connection:
            assert connection.getresponse().status == 413


def test_a_body_of_millions_of_values_is_not_parsed(client):
    body = '{"instances": [' + "[]," * 600_000 + "[]]}"
    assert "commas and brackets" in refusal(client.post(data=body), 413)


def test_a_full_queue_refuses_without_waiting_for_the_model_and_recovers():
    with serving(WordScorer(), max_queue=3) as client, ThreadPoolExecutor(3) as pool:
        client.scorer.gate.clear()
        admitted = [pool.submit(client.predict, row()) for _ in range(3)]
        client.wait_for_queue(3)
        for response in (client.predict(row()), client.post("/explain", json=row())):
            assert "queue is full" in refusal(response, 503)
            assert response.headers["Retry-After"] == "1"
        client.scorer.gate.set()
        assert [future.result().status_code for future in admitted] == [200] * 3
        assert client.predict(row()).status_code == 200


def test_large_bodies_fill_the_queue_only_for_other_large_bodies():
    large = {"instances": [row("heavy".ljust(99_000))]}
    with serving(WordScorer(), max_body_bytes=100_000) as client:
        with ExitStack() as requests:
            for _ in range(16):
                requests.enter_context(client.start(PREDICT, large))
            client.wait_for_queue(16)
            wait_until(lambda: client.post("/explain", json=large).status_code == 503)
            assert client.predict(row()).status_code == 200
        client.wait_for_queue(0)
        assert client.post("/explain", json=large).status_code == 400


def test_long_sentences_are_not_explained(client):
    assert "501 characters" in refusal(client.post("/explain", json=row("a" * 501)), 413)
