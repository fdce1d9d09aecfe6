"""Runs the model on one thread, and merges concurrent requests into batches for it."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from keras_nli.console import recording
from keras_nli.data.pair import Pair

if TYPE_CHECKING:
    from keras_nli import Prediction, Predictor

Result = TypeVar("Result")

# The longest that a batch waits for more requests. It also never waits for longer than the last
# batch took to score.
_MAX_WAIT_SECONDS = 0.02


@dataclass(frozen=True)
class _Job:
    pairs: list[Pair]
    answer: "asyncio.Future[list[Prediction]]"


class Worker:
    """The only caller of the predictor, so that the model has the cores to itself.

    Requests that arrive while the model is busy form its next batch. Clients that have just been
    answered usually ask again at once, so that batch waits briefly for them too. Without the wait,
    they would split into two groups that take turns, in batches of half the size. A lone client
    never waits.
    """

    def __init__(self, predictor: "Predictor", max_rows: int) -> None:
        self.predictor = predictor
        self._max_rows = max_rows
        self._thread = ThreadPoolExecutor(1, "model")
        self._waiting: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._one_long_job = asyncio.Lock()
        self._expected_jobs = 0
        self._all_arrived = asyncio.Event()
        self._wait_until = 0.0

    async def predict(self, pairs: list[Pair]) -> list["Prediction"]:
        """Predict one request's pairs, in a batch with those of other requests."""
        job = _Job(pairs, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if len(self._waiting) >= self._expected_jobs:
            self._all_arrived.set()
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await job.answer

    async def run_alone(self, work: Callable[[], Result]) -> tuple[Result, list[str]]:
        """Run other work that uses the predictor, and return its result and its notices.

        Such work takes turns with batches, so that a batch waits for at most one of them.
        """

        def recorded() -> tuple[Result, list[str]]:
            with recording() as notices:
                return work(), notices

        async with self._one_long_job:
            return await self._run(recorded)

    async def _run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def _drain(self) -> None:
        while self._waiting:
            await self._wait_for_expected_jobs()
            batch = self._take_batch()
            started = time.monotonic()
            await self._answer(batch)
            finished = time.monotonic()
            self._expected_jobs = len(batch) + len(self._waiting)
            self._wait_until = finished + min(finished - started, _MAX_WAIT_SECONDS)
            del batch  # Its photos must not stay in memory while the next batch gathers.

    async def _wait_for_expected_jobs(self) -> None:
        seconds = self._wait_until - time.monotonic()
        full = sum(len(job.pairs) for job in self._waiting) >= self._max_rows
        if seconds > 0 and not full and len(self._waiting) < self._expected_jobs:
            self._all_arrived.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._all_arrived.wait(), seconds)

    def _take_batch(self) -> list[_Job]:
        batch = [self._waiting.popleft()]
        rows = len(batch[0].pairs)
        while self._waiting and rows + len(self._waiting[0].pairs) <= self._max_rows:
            batch.append(self._waiting.popleft())
            rows += len(batch[-1].pairs)
        return batch

    async def _answer(self, batch: list[_Job]) -> None:
        """Score a batch. If that fails, score each request alone, so that only its cause fails."""
        pairs = [pair for job in batch for pair in job.pairs]
        try:
            predictions = await self._run(lambda: self.predictor.answer(pairs))
        except Exception as error:
            if len(batch) > 1:
                for job in batch:
                    await self._answer([job])
            elif not batch[0].answer.cancelled():
                batch[0].answer.set_exception(error)
            return
        start = 0
        for job in batch:
            if not job.answer.cancelled():
                job.answer.set_result(predictions[start : start + len(job.pairs)])
            start += len(job.pairs)
