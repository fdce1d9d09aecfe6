"""Ends connections well: a silent client's is closed, and a refused client gets to read why."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from keras_nli.server.settings import Settings

_MAX_HEADER_BYTES = 64 * 1024
_MAX_PAUSE_IN_REFUSED_BODY = 2


class Connection(HttpToolsProtocol):
    """uvicorn's HTTP connection, with the limits on the time and size of headers that it lacks."""

    def __init__(self, **uvicorn_arguments: Any) -> None:
        super().__init__(**uvicorn_arguments)
        self._header_bytes = 0
        self._in_body = False
        self._idle_since = time.monotonic()

    def close_if_idle(self, settings: Settings) -> None:
        """Close once the last answer is sent, or at once if the client is too slow to read it."""
        idle = time.monotonic() - self._idle_since
        if idle > settings.max_body_seconds:
            self.transport.abort()
        elif idle > settings.max_idle_seconds:
            self.transport.close()

    def data_received(self, data: bytes) -> None:
        if self._header_bytes > _MAX_HEADER_BYTES:
            self.transport.abort()
            return
        if not self._in_body:
            self._header_bytes += len(data)
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._header_bytes, self._in_body, self._idle_since = 0, True, math.inf
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._in_body = False
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self._idle_since = time.monotonic()
        super().on_response_complete()


@dataclass(frozen=True)
class DiscardUnreadBody:
    """ASGI middleware that sends an early answer at once, and ends it when the request has ended.

    Many clients send their whole body before they read. If the connection closed on that body,
    they would see a reset and not the refusal.
    """

    app: ASGIApp
    max_seconds: float

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = True

        async def receive_and_note() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def send_and_discard(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.max_seconds):
                        while unread:
                            await asyncio.wait_for(receive_and_note(), _MAX_PAUSE_IN_REFUSED_BODY)
                message = {"type": "http.response.body"}
            await send(message)

        await self.app(scope, receive_and_note, send_and_discard)
