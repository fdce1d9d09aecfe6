import pytest

from tests.server.fakes import WordScorer, serving


@pytest.fixture(scope="module")
def _shared_client():
    with serving(WordScorer()) as client:
        yield client


@pytest.fixture
def client(_shared_client):
    """A client of a server with the default settings, whose model reads photos."""
    _shared_client.scorer.batches.clear()
    yield _shared_client
    _shared_client.scorer.gate.set()
