"""Prints results on standard output, and notices and progress on standard error."""

import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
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

_SECONDS_BETWEEN_LOG_LINES = 5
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


class _Display:
    """Shows the work in progress from a thread of its own, so that no slow step is silent.

    A terminal gets a bar for each task, and a log gets the innermost task's line now and then.
    """

    def __init__(self) -> None:
        self._lock, self._shown, self._bars = threading.Lock(), ExitStack(), bars.Progress()

    @contextmanager
    def task(self, title: str, total: int | None, done: int) -> Iterator[Callable[..., None]]:
        """Yields a function that takes the task's `completed` count, and its `status` in words."""
        with self._lock:
            if not self._bars.tasks:
                self._start()
            task = self._bars.add_task(visible(title), total=total, completed=done, status="")
        try:
            yield partial(self._bars.update, task)
        finally:
            with self._lock:
                self._bars.remove_task(task)
                if not self._bars.tasks:
                    self._shown.close()

    def _start(self) -> None:
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.fields[status]}", markup=False),
            console=stderr,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=stdout.file.isatty(),  # Or a callback's line would be drawn over.
        )
        if stderr.is_terminal:
            self._shown.enter_context(self._bars)
            return
        ended = threading.Event()
        threading.Thread(target=self._log, args=(ended,), daemon=True).start()
        self._shown.callback(ended.set)

    def _log(self, ended: threading.Event) -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOG_LINES):
            for task in self._bars.tasks[-1:]:
                status = task.fields["status"] or f"{task.elapsed:.0f} s so far"
                stderr.print(f"{task.description}: {status}")


_display = _Display()


@contextmanager
def progress(
    title: str, total: int | None, done: int = 0, hidden: bool = False
) -> Iterator[Callable[..., None]]:
    """Show a progress bar, or an occasional line in a log. Yields `advance(amount, note="")`."""
    if hidden or _recorded.get() is not None:
        yield lambda amount=1, note="": None
        return
    of_total = f" of {total:,}" if total else ""
    with _display.task(title, total, done) as update:

        def advance(amount: int = 1, note: str = "") -> None:
            nonlocal done
            done += amount
            update(completed=done, status=f"{done:,}{of_total} {visible(note)}".rstrip())

        yield advance


@contextmanager
def stage(title: str) -> Iterator[None]:
    """Show the `progress` of work that has nothing to count."""
    with progress(title, None):
        yield


def tracked(title: str, items: Collection[Item]) -> Iterator[Item]:
    """The items, with their `progress` if they are many."""
    with progress(title, len(items), hidden=len(items) <= _FEW_ITEMS) as advance:
        for item in items:
            yield item
            advance()
