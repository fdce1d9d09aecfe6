"""Admits requests within the server's limits, and drops those that can no longer be answered."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from keras_nli.errors import UserError
from keras_nli.server.bodies import Body, decompress, is_compressed, parse
from keras_nli.server.responses import check_limit, error_response
from keras_nli.server.settings import Settings

# A body of up to this size always has room, and is parsed at once.
_SMALL_BODY_BYTES = 64 * 1024
_FULL = "The server's queue is full. Try again."


@dataclass(eq=False)
class _Place:
    """One request's place in the server: its task, its body's size, and whether it is dropped."""

    task: "asyncio.Task[Any]"
    size: int = 0
    dropped: bool = False

    def drop(self) -> None:
        if not self.dropped:
            self.dropped = True
            self.task.cancel()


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
        task = asyncio.current_task()
        assert task
        self._places.add(place := _Place(task))
        try:
            body = await self._receive(request, place)
            self._check_queue()
            self._queued += 1
            watcher = asyncio.create_task(_drop_when_client_leaves(request, place))
            try:
                return await answer(await self._read(body, compressed, model, place))
            finally:
                self._queued -= 1
                watcher.cancel()
        except ClientDisconnect:
            raise UserError("The client left before it had sent the whole body.") from None
        except asyncio.CancelledError:
            if not place.dropped or task.uncancel():
                raise
            # A client that has left gets nothing, so this is read only when the server stops.
            return error_response(503, "The server is stopping. Try again.")
        finally:
            self._places.remove(place)
            self._bytes -= place.size

    def drop_all(self) -> None:
        """Answer every unfinished request with a 503."""
        for place in self._places:
            place.drop()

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

    async def _receive(self, request: Request, place: _Place) -> bytearray:
        body, settings, now = bytearray(), self._settings, asyncio.get_running_loop().time
        end = now() + settings.max_body_seconds

        def deadline() -> float:
            return min(end, now() + settings.max_idle_seconds)

        try:
            async with asyncio.timeout_at(deadline()) as timer:
                async for chunk in request.stream():
                    body += chunk
                    self._resize(place, len(body))
                    timer.reschedule(deadline())
        except TimeoutError:
            message = (
                f"A body must arrive within {settings.max_body_seconds:g} seconds, with no pause "
                f"of {settings.max_idle_seconds:g}."
            )
            raise HTTPException(408, message, {"Connection": "close"}) from None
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
            try:
                if compressed:
                    body = decompress(body, self._settings.max_body_bytes)
                self._resize(place, len(body))
                return parse(body, model, self._settings)
            finally:
                self._next_parse = 2 * time.monotonic() - started


async def _drop_when_client_leaves(request: Request, place: _Place) -> None:
    await request.receive()  # After the body, the only message is that of a disconnection.
    place.drop()
