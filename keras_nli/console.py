"""Prints results on standard output, and notices and progress on standard error."""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from keras_nli.escaping import visible

Item = TypeVar("Item")


class _Console(Console):
    """Shows control characters as text in every string that it prints, table cells included."""

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(visible(text), **options)


# Markup is off because messages quote users' text, where [brackets] are only brackets.
stderr = _Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
stdout = _Console(markup=False, highlight=False, emoji=False)

_SECONDS_BETWEEN_LOG_LINES = 10
_FEW_ITEMS = 256
_recorded: ContextVar[list[str] | None] = ContextVar("recorded", default=None)


def echo(text: object, end: str = "\n") -> None:
    """Print a result. A terminal is shown its control characters, and a file or pipe gets them."""
    print(visible(str(text)) if sys.stdout.isatty() else text, end=end, flush=True)


def notice(message: str) -> None:
    """Tell the user something they should know, without stopping."""
    if (recorded := _recorded.get()) is not None:
        recorded.append(message)
    else:
        stderr.print(message)


@contextmanager
def recording() -> Iterator[list[str]]:
    """Collect the notices that this thread gives inside this block, instead of showing them."""
    notices: list[str] = []
    token = _recorded.set(notices)
    try:
        yield notices
    finally:
        _recorded.reset(token)


@contextmanager
def progress(
    title: str, total: int | None, done: int = 0, hidden: bool = False
) -> Iterator[Callable[..., None]]:
    """Show a progress bar, or an occasional line in a log. Yields `advance(amount, note="")`."""
    if hidden or _recorded.get() is not None:
        yield lambda amount=1, note="": None
        return
    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
        console=stderr,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not stderr.is_terminal,
    )
    task = bar.add_task(visible(title), total=total, completed=done, note="")
    last_line = time.monotonic()

    def advance(amount: int = 1, note: str = "") -> None:
        nonlocal done, last_line
        done += amount
        bar.update(task, completed=done, note=visible(note))
        if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            stderr.print(f"{title}: {done:,}{f' of {total:,}' if total else ''} {note}".rstrip())

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance


def tracked(title: str, items: Collection[Item]) -> Iterator[Item]:
    """The items, with their `progress` if they are many."""
    with progress(title, len(items), hidden=len(items) <= _FEW_ITEMS) as advance:
        for item in items:
            yield item
            advance()
