"""Long requests share the server: they run in slices, take turns, and stop when they should."""

import contextvars
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from keras_nli.inference.pausing import on_pause
from keras_nli.server.slicing import SLICE, SlicedEncoder, cost
from tests.server.fakes import PREDICT, WordScorer, b64, expected, png, row, serving, wait_until

LONG = "heavy rain fell " * 30
HEAVY = {
    PREDICT: {"instances": [row(LONG)] * 100},
    "/explain": row(LONG, "it rained"),
    "/classify": {"texts": [LONG] * 50, "classes": ["rain", "sun"]},
    "/verify": {"claims": ["The heavy rain fell all day."] * 100, "document": LONG},
}
every_route = pytest.mark.parametrize("path", HEAVY)


@pytest.fixture
def client():
    with serving(WordScorer()) as each:
        yield each


def heavy_batches(client):
    return [batch for batch in client.scorer.batches if "heavy" in batch[0].premise]


def test_short_requests_are_answered_while_every_route_is_busy(client):
    with ExitStack() as stack:
        heavy = [stack.enter_context(client.start(*request)) for request in HEAVY.items()]
        client.wait_for_queue(4)
        wait_until(lambda: heavy_batches(client))
        for short in (row(), row(image=b64(png())), row("word " * 1000)):
            assert client.predict(short).status_code == 200
        assert client.get("/health").json() == {"status": "ready", "queue": 4}
        assert len(heavy_batches(client)) == 1
        client.scorer.permits.release(1000)
        assert [each.getresponse().status for each in heavy] == [200] * 4
    assert max(map(cost, heavy_batches(client))) <= SLICE


def test_slices_are_bounded_by_cost_and_their_answers_keep_their_order(client):
    rows = [row("a " * (1000 * (n % 7 == 0)), "a " * n + "not") for n in range(60)]
    rows += [row(image=b64(png(size=size))) for size in range(1, 5)]
    response = client.predict(*rows)
    answers = [each["probabilities"] for each in response.json()["predictions"]]
    assert np.allclose(answers[:60], [expected(r["premise"], r["hypothesis"]) for r in rows[:60]])
    assert (response.headers["Truncated-Rows"], response.headers["Rows-With-Photo"]) == ("9", "4")
    for batch in client.scorer.batches:
        assert sum(len(pair.premise) > 1000 or bool(pair.image) for pair in batch) <= 1


def test_the_sentence_encoder_runs_in_slices_too():
    events = []

    class Encoder:
        def encode(self, texts):
            events.append(len(texts))
            return np.array([[len(text)] for text in texts])

    texts = ["a" * size for size in (2000, 2001, 10, 20)]
    context = contextvars.Context()
    context.run(on_pause.set, lambda: events.append("pause"))
    vectors = context.run(SlicedEncoder(Encoder()).encode, texts)
    assert (vectors.ravel().tolist(), events) == ([2000, 2001, 10, 20], ["pause", 1, "pause", 3])


def test_a_quick_job_overtakes_a_heavy_one(client):
    quick = {"texts": ["a cat"], "classes": ["cat", "dog"]}
    with client.start(PREDICT, HEAVY[PREDICT]), ThreadPoolExecutor(1) as pool:
        wait_until(lambda: heavy_batches(client))
        answer = pool.submit(client.post, "/classify", json=quick)
        wait_until(lambda: client.server._service._turns._waiting)
        time.sleep(0.05)  # The heavy job's slice has now lasted a whole turn.
        client.scorer.permits.release()
        assert answer.result().json()["notices"] == []
        assert len(heavy_batches(client)) <= 2


@every_route
def test_work_is_dropped_when_its_client_leaves(client, path):
    with client.start(path, HEAVY[path]):
        wait_until(lambda: heavy_batches(client))
        with client.start(path, HEAVY[path]):
            client.wait_for_queue(2)
    client.wait_for_queue(0)
    client.scorer.permits.release(1000)
    assert client.post("/explain", json=row()).status_code == 200
    wait_until(lambda: client.server._service._turns._running is None)
    assert len(heavy_batches(client)) == 1


def test_a_short_request_whose_client_has_left_is_not_scored(client):
    with client.start(PREDICT, {"instances": [row("heavy")]}) as first:
        wait_until(lambda: heavy_batches(client))
        with client.start(PREDICT, {"instances": [row("gone")]}):
            client.wait_for_queue(2)
        client.wait_for_queue(1)
        client.scorer.permits.release()
        assert first.getresponse().status == 200
    assert client.predict(row("live")).status_code == 200
    assert [pair.premise for batch in client.scorer.batches for pair in batch] == ["heavy", "live"]


@every_route
def test_a_server_that_is_told_to_stop_does_not_wait_for_a_long_job(path):
    with (
        serving(WordScorer(), max_stop_seconds=0) as client,
        client.start(path, HEAVY[path]) as job,
    ):
        wait_until(lambda: heavy_batches(client))
        client.server.should_exit = True
        response = job.getresponse()
        assert (response.status, response.getheader("Retry-After")) == (503, "1")
        assert "stopping" in json.load(response)["error"]
    assert len(heavy_batches(client)) == 1
