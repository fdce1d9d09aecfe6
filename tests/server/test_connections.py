"""Clients that stall, never finish, or send too much."""

import json
import socket
import time
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress

import pytest

from tests.server.fakes import PATIENCE, PREDICT, WordScorer, row, serving

START = f"POST {PREDICT} HTTP/1.1\r\nHost: localhost\r\n".encode()
CHUNKED = START + b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def impatient():
    with serving(WordScorer(), max_idle_seconds=0.3) as client:
        yield client


def connect(client, data):
    connection = socket.create_connection(client.address, PATIENCE)
    connection.sendall(data)
    return connection


def read_until_closed(connection):
    received = b""
    with suppress(ConnectionError):
        while chunk := connection.recv(65536):
            received += chunk
    return received


def test_stalled_uploads_keep_nobody_out():
    declared = START + b"Content-Length: 16000000\r\n\r\n"
    with (
        serving(WordScorer(), max_queue=4, max_idle_seconds=PATIENCE) as client,
        ExitStack() as stack,
    ):
        for start in [CHUNKED, declared] * 16:
            stack.enter_context(connect(client, start))
        client.wait_for_queue(32)
        assert client.predict(row("a" * 1_000_000)).status_code == 200
        stack.close()
        client.wait_for_queue(0)


def test_a_stalled_upload_gets_a_408(impatient):
    with connect(impatient, CHUNKED) as upload:
        assert upload.recv(65536).startswith(b"HTTP/1.1 408")
    impatient.wait_for_queue(0)


@pytest.mark.parametrize("start", [b"", START, HEALTH + START])
def test_a_connection_without_whole_headers_is_closed(impatient, start):
    with connect(impatient, start) as connection:
        assert read_until_closed(connection).count(b"HTTP/1.1") == start.count(HEALTH)


def test_headers_that_drip_are_cut_off(impatient):
    with connect(impatient, START) as connection, pytest.raises(ConnectionError):
        for _ in range(20 * PATIENCE):
            connection.sendall(b"X-More: 1\r\n")
            time.sleep(0.05)


def test_headers_that_pour_are_cut_off(client):
    with connect(client, START + b"X-More: ") as connection, pytest.raises(ConnectionError):
        for _ in range(64):
            connection.sendall(b"a" * 2**20)


def test_a_slow_answer_is_no_idle_connection(impatient):
    with impatient.start(PREDICT, {"instances": [row("heavy")]}) as connection:
        time.sleep(0.6)
        impatient.scorer.permits.release()
        assert connection.getresponse().status == 200


@pytest.mark.parametrize(
    ("path", "headers", "in_chunks", "status"),
    [
        (PREDICT, {}, False, 413),
        (PREDICT, {}, True, 413),
        (PREDICT, {"Origin": "null"}, False, 403),
        ("/elsewhere", {}, False, 404),
    ],
)
def test_a_client_that_sends_before_it_reads_gets_its_refusal(
    client, path, headers, in_chunks, status
):
    body = b" " * 17 * 2**20
    request = urllib.request.Request(
        client.url + path, iter([body] * 2) if in_chunks else body, headers
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError) as refused:
        direct.open(request, timeout=PATIENCE)
    with refused.value as response:
        assert (response.code, list(json.load(response))) == (status, ["error"])
