"""Provides the offline mode of `fit --dry-run`, in which no server is contacted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from keras_nli.errors import UserError

_offline = ContextVar("offline", default=False)


class NotDownloaded(UserError):
    """A file was needed that is not in the cache, while no server may be contacted.

    The message names the file.
    """


@contextmanager
def offline() -> Iterator[None]:
    """Inside this block, code that would ask a server raises `NotDownloaded` instead."""
    token = _offline.set(True)
    try:
        yield
    finally:
        _offline.reset(token)


def is_offline() -> bool:
    return _offline.get()
