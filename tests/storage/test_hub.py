"""What the user is told when the Hub fails, with its real client and a loopback server."""

import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from keras_nli import UserError
from keras_nli.storage import hub

PINNED = "hf://owner/model@" + "a" * 40


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status, code = self.server.answer
        if status:
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.end_headers()

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        monkeypatch.setattr(hub, "_resolve", lambda repository, revision: revision)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ((403, "GatedRepo"), r"it is gated\. Ask for access at .*/owner/model, and set HF_TOKEN"),
        ((404, "RepoNotFound"), "no such model, or it is private"),
        ((404, "RevisionNotFound"), "no such revision"),
        ((403, ""), r"refused \(403\)"),
        ((503, ""), r"answered 503\. Try again later"),
        ((None, ""), "cannot be reached .* Check the connection"),
        ((404, "EntryNotFound"), r"has no model\.safetensors\. .* is a pickle"),
    ],
)
def test_the_real_cause_is_named(server, answer, advice):
    server.answer = answer
    with pytest.raises(UserError, match=advice) as refusal:
        hub.weight_files(PINNED)
    assert ("pickle" in str(refusal.value)) == (answer[1] == "EntryNotFound")


def test_offline_mode_is_named(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="HF_HUB_OFFLINE forbids downloads"):
        hub.weight_files(PINNED)


@pytest.mark.parametrize(
    ("given", "is_off"), [({}, True), ({"HF_HUB_DISABLE_TELEMETRY": "0"}, False)]
)
def test_telemetry_is_off_unless_the_user_wants_it(given, is_off, monkeypatch):
    monkeypatch.setattr(os, "environ", given)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    assert is_off == hub.client().constants.HF_HUB_DISABLE_TELEMETRY
