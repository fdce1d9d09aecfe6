"""Which pages and names the server answers. The names are only headers: nothing resolves them."""

import asyncio
import json

import pytest
from starlette.responses import Response

from keras_nli.server.origins import OriginCheck
from tests.server.fakes import PREDICT, WordScorer, refusal, row, serving

BODY = json.dumps({"instances": [row()]})


def status(host, origin, loopback):
    headers = [(b"host", host.encode())] + [(b"origin", origin.encode())] * bool(origin)
    sent = []

    async def send(message):
        sent.append(message)

    check = OriginCheck(Response(), ["proxy.test", "box.test:8080"], loopback)
    asyncio.run(check({"type": "http", "headers": headers}, None, send))
    return sent[0]["status"]


@pytest.mark.parametrize(
    ("host", "origin", "on_loopback", "on_every_address"),
    [
        # Programs.
        ("127.0.0.1:8501", "", 200, 200),
        ("LOCALHOST", "", 200, 200),
        ("container.test:8501", "", 403, 200),
        ("127.0.0.1.other.test", "", 403, 200),
        # The server's own page, also through a forwarded port.
        ("[::1]:8501", "http://[::1]:8501", 200, 200),
        ("localhost:9000", "http://localhost:9000", 200, 200),
        ("192.0.2.7:8501", "http://192.0.2.7:8501", 403, 200),
        # A proxy that was named, which keeps Host or rewrites it.
        ("proxy.test", "https://proxy.test", 200, 200),
        ("127.0.0.1:8501", "https://proxy.test:8443", 200, 200),
        ("127.0.0.1:8501", "http://box.test:8080", 200, 200),
        # Other pages, and DNS rebinding.
        ("127.0.0.1:8501", "http://box.test:9090", 403, 403),
        ("127.0.0.1:8501", "https://proxy.test.other.test", 403, 403),
        ("localhost:8501", "http://localhost:3000", 403, 403),
        ("127.0.0.1:8501", "null", 403, 403),
        ("proxy.test", "https://other.test", 403, 403),
        ("other.test:8501", "http://other.test:8501", 403, 403),
    ],
)
def test_who_is_answered(host, origin, on_loopback, on_every_address):
    assert status(host, origin, loopback=True) == on_loopback
    assert status(host, origin, loopback=False) == on_every_address


@pytest.mark.parametrize("headers", [{"Origin": "https://nli.test:81"}, {"Host": "nli.test:81"}])
def test_a_refusal_covers_every_route_and_its_advice_works(client, headers):
    for path in (PREDICT, "/explain", "/classify", "/verify"):
        message = refusal(client.post(path, data=BODY, headers=headers), 403)
    assert refusal(client.request("GET", "/", headers=headers), 403) == message
    assert client.scorer.batches == []
    with serving(WordScorer(), allowed_hosts=(message.partition("--allow-host ")[2],)) as named:
        assert named.post(data=BODY, headers=headers).status_code == 200
