"""Says how a dry run treats what is not cached: it lists it, or only asks its server."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from keras_nli.errors import UserError

# None outside a dry run.
_asks_servers: ContextVar[bool | None] = ContextVar("asks_servers", default=None)


class NotDownloaded(UserError):
    """The file that the message names is not in the cache, and no server may be contacted."""


@contextmanager
def dry_run(asks_servers: bool) -> Iterator[None]:
    """Unless it `asks_servers`, code in this block that would do so raises `NotDownloaded`."""
    token = _asks_servers.set(asks_servers)
    try:
        yield
    finally:
        _asks_servers.reset(token)


def is_offline() -> bool:
    return _asks_servers.get() is False


def checks_downloads() -> bool:
    return _asks_servers.get() is True
