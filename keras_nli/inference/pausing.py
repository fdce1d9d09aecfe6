"""Marks the places where long work may be interrupted, so that a server can share its time."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# What `pause` does in this context. It may wait, and it may raise to end the work.
on_pause: ContextVar[Callable[[], None]] = ContextVar("on_pause", default=lambda: None)


def pause() -> None:
    """Let other work run. Outside a server, this does nothing."""
    on_pause.get()()


def pausing(items: Iterable[Item]) -> Iterator[Item]:
    """The items, with a pause before each."""
    for item in items:
        pause()
        yield item
