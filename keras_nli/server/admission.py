"""Admits requests within the server's limits, and drops those that can no longer be answered."""

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from keras_nli.server.bodies import Body, decompress, is_compressed, parse
from keras_nli.server.responses import check_limit
from keras_nli.server.settings import Settings

# A body of up to this size always has room, and is parsed at once.
_SMALL_BODY_BYTES = 64 * 1024
_FULL = "The server's queue is full. Try again."


@dataclass(eq=False)
class _Place:
    """One request's place in the server.

    Attributes:
        task: The task that answers it.
        started: When its headers came.
        last_heard: When the last part of its body came, or None once the body is whole.
        size: The bytes of its body.
        watcher: The task that waits for its client to leave.
        refusal: What it is answered with, once it has been dropped.
    """

    request: Request
    task: asyncio.Task[Any]
    started: float
    last_heard: float | None
    size: int = 0
    watcher: asyncio.Task[None] | None = None
    refusal: Exception | None = None

    def drop(self, refusal: Exception) -> None:
        if self.refusal is None:
            self.refusal = refusal
            self.task.cancel()

    async def drop_when_client_leaves(self) -> None:
        await self.request.receive()  # After the body, the only message is that of a disconnection.
        self.drop(ClientDisconnect())


class Admission:
    """Counts the requests in the server and their bytes. Only the event loop's thread uses it.

    An upload counts only for the bytes that have come, so a stalled one keeps nobody out.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._places: set[_Place] = set()
        self._queued = self._bytes = 0
        self._parsing = asyncio.Lock()
        self._next_parse = 0.0

    @property
    def requests(self) -> int:
        """How many requests are being received, are waiting or are being answered."""
        return len(self._places)

    async def handle(
        self, request: Request, model: type[Body], answer: Callable[[Body], Awaitable[Response]]
    ) -> Response:
        """Read the request's body as `model`, and answer it unless the client leaves first.

        The Content-Type is ignored, as in TensorFlow Serving, so that a bare `curl -d` works.
        """
        compressed, declared = is_compressed(request), int(request.headers.get("content-length", 0))
        check_limit(declared, self._settings.max_body_bytes, "bytes")
        self._check_queue()
        self._check_bytes(declared, self._bytes + declared)
        task, now = asyncio.current_task(), time.monotonic()
        assert task
        self._places.add(place := _Place(request, task, now, now))
        try:
            body = await self._receive(place)
            self._check_queue()
            self._queued += 1
            try:
                return await answer(await self._read(body, compressed, model, place))
            finally:
                self._queued -= 1
        except asyncio.CancelledError:
            if place.refusal is None or task.uncancel():
                raise
            raise place.refusal from None
        finally:
            self._places.remove(place)
            self._bytes -= place.size
            if place.watcher:
                place.watcher.cancel()

    def look_for_lost_clients(self) -> None:
        """Drop the uploads that are too slow, and watch for the other clients to leave.

        The server calls this often. A timer and a task for every request would slow a small model.
        """
        limit, pause = self._settings.max_body_seconds, self._settings.max_idle_seconds
        for place in self._places:
            if place.last_heard is None:
                if place.watcher is None:
                    place.watcher = asyncio.create_task(place.drop_when_client_leaves())
            elif time.monotonic() > min(place.started + limit, place.last_heard + pause):
                message = f"A body must arrive within {limit:g} s, with no pause of {pause:g} s."
                place.drop(HTTPException(408, message, {"Connection": "close"}))

    def drop_all(self) -> None:
        """Answer every unfinished request with a 503."""
        for place in self._places:
            place.drop(HTTPException(503, "The server is stopping. Try again."))

    def _check_queue(self) -> None:
        if self._queued >= self._settings.max_queue:
            raise HTTPException(503, _FULL)

    def _check_bytes(self, size: int, total: int) -> None:
        if size > _SMALL_BODY_BYTES and total > self._settings.max_queue_bytes:
            raise HTTPException(503, _FULL)

    def _resize(self, place: _Place, size: int) -> None:
        if size > (limit := self._settings.max_body_bytes):
            raise HTTPException(413, f"The request has more bytes than the limit of {limit:,}.")
        total = self._bytes - place.size + size
        self._check_bytes(size, total)
        self._bytes, place.size = total, size

    async def _receive(self, place: _Place) -> bytearray:
        body = bytearray()
        async for chunk in place.request.stream():
            body += chunk
            self._resize(place, len(body))
            place.last_heard = time.monotonic()
        place.last_heard = None
        return body

    async def _read(
        self, body: bytes | bytearray, compressed: bool, model: type[Body], place: _Place
    ) -> Body:
        small = decompress(body, _SMALL_BODY_BYTES) if compressed else body
        if max(len(small), len(body)) <= _SMALL_BODY_BYTES:
            self._resize(place, len(small))
            return parse(small, model, self._settings)
        # Parsing holds Python's lock in any thread, so large bodies get at most half of the time.
        async with self._parsing:
            await asyncio.sleep(self._next_parse - time.monotonic())
            started = time.monotonic()
            gc.disable()  # Collections would take most of the time, and JSON has no cycles.
            try:
                if compressed:
                    body = decompress(body, self._settings.max_body_bytes)
                self._resize(place, len(body))
                return parse(body, model, self._settings)
            finally:
                gc.enable()
                self._next_parse = 2 * time.monotonic() - started
