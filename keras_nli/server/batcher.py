"""Merges concurrent requests into batches, and scores those on a thread of their own."""

import asyncio
import contextlib
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from keras_nli.data.pair import Pair
from keras_nli.inference.engine import Engine
from keras_nli.inference.prediction import Prediction
from keras_nli.server.slicing import SLICE

# The longest that a batch waits for more requests. It also never waits for longer than the last
# batch took to score.
_MAX_WAIT_SECONDS = 0.02


@dataclass(frozen=True)
class _Job:
    pairs: list[Pair]
    cost: int
    answer: asyncio.Future[list[Prediction]]


class Batcher:
    """Answers requests in their order, in batches that cost at most one slice.

    Requests that arrive while the model is busy form its next batch. Clients that have just been
    answered usually ask again at once, so that batch waits briefly for them too. Without the wait,
    they would split into two groups that take turns, in batches of half the size. A lone client
    never waits.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._thread = ThreadPoolExecutor(1, "batches")
        self._waiting: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._expected_jobs = 0
        self._all_arrived = asyncio.Event()
        self._wait_until = 0.0

    async def predict(self, pairs: list[Pair], cost: int) -> list[Prediction]:
        """Predict one request's pairs, in a batch with those of other requests."""
        job = _Job(pairs, cost, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if len(self._waiting) >= self._expected_jobs:
            self._all_arrived.set()
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await job.answer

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
        full = sum(job.cost for job in self._waiting) >= SLICE
        if seconds > 0 and not full and len(self._waiting) < self._expected_jobs:
            self._all_arrived.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._all_arrived.wait(), seconds)

    def _take_batch(self) -> list[_Job]:
        batch: list[_Job] = []
        cost = 0
        while self._waiting and (not batch or cost + self._waiting[0].cost <= SLICE):
            job = self._waiting.popleft()
            if not job.answer.cancelled():
                batch.append(job)
                cost += job.cost
        return batch

    async def _answer(self, batch: list[_Job]) -> None:
        """Score a batch. If that fails, score each request alone, so that only its cause fails."""
        pairs = [pair for job in batch for pair in job.pairs]
        try:
            loop = asyncio.get_running_loop()
            predictions = await loop.run_in_executor(self._thread, self._engine.answer, pairs)
        except Exception as error:
            if len(batch) > 1:
                for job in batch:
                    await self._answer([job])
            elif batch and not batch[0].answer.cancelled():
                batch[0].answer.set_exception(error)
            return
        start = 0
        for job in batch:
            if not job.answer.cancelled():
                job.answer.set_result(predictions[start : start + len(job.pairs)])
            start += len(job.pairs)
