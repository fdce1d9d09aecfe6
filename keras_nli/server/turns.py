"""Lets long jobs take turns, and ends a job that nobody waits for any more."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from keras_nli.inference.pausing import on_pause

Result = TypeVar("Result")

# The job that has run least goes next, so that a quick one overtakes the heavy ones. Waiting this
# many seconds makes up for one second of running, so that newcomers cannot starve a heavy one.
_AGEING = 10
# A job may pause at every line of a document, and changing threads costs more than that line.
_SHORTEST_TURN_SECONDS = 0.02


class _Abandoned(BaseException):
    """Unwinds a job. Like `asyncio.CancelledError`, it passes through `except Exception`."""


@dataclass(eq=False)
class _Job:
    seconds_run: float = 0
    since: float = field(default_factory=time.monotonic)
    abandoned: bool = False


class Turns:
    """Runs ordinary functions as jobs, each in a thread of its own, but only one at a time.

    A job calls `pausing.pause` between its slices. Since the others are then asleep, heavy jobs
    together take no more of the cores, or of Python's lock, than one does.
    """

    def __init__(self, max_jobs: int) -> None:
        self._threads = ThreadPoolExecutor(max_jobs, "job")
        self._changed = threading.Condition()
        self._running: _Job | None = None
        self._waiting: list[_Job] = []

    async def run(self, work: Callable[[], Result]) -> Result:
        """The result of `work`. If this is cancelled, `work` ends at its next pause."""
        job = _Job()

        def take_turns() -> Result:
            try:
                on_pause.set(partial(self._pause, job))
                self._wait_for_turn(job)
                return work()
            finally:
                with self._changed:
                    self._pass_on(job)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, take_turns)
        except asyncio.CancelledError:
            with self._changed:
                job.abandoned = True
                self._changed.notify_all()
            raise

    def _pause(self, job: _Job) -> None:
        now = time.monotonic()
        if job.abandoned or now - job.since >= _SHORTEST_TURN_SECONDS:
            job.seconds_run += now - job.since
            job.since = now
            self._wait_for_turn(job)

    def _wait_for_turn(self, job: _Job) -> None:
        with self._changed:
            self._waiting.append(job)
            self._pass_on(job)
            self._changed.wait_for(lambda: self._running is job or job.abandoned)
            if job in self._waiting:
                self._waiting.remove(job)
        if job.abandoned:
            raise _Abandoned
        job.since = time.monotonic()

    def _pass_on(self, job: _Job) -> None:
        """If the turn is this job's or nobody's, give it to the job that is due."""
        if self._running in (job, None):
            self._running = min(
                self._waiting,
                key=lambda each: each.since + _AGEING * each.seconds_run,
                default=None,
            )
            self._changed.notify_all()
