"""Admits requests to the queue and reads their JSON bodies, within the server's limits."""

import asyncio
import json
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from keras_nli.errors import UserError
from keras_nli.server.responses import check_limit
from keras_nli.server.settings import Settings

# Once parsed, a list of empty lists takes over twenty times the memory of its text.
_MAX_SEPARATORS = 1_000_000
_GZIP_FORMAT = 16 + zlib.MAX_WBITS


class Admission:
    """Counts the requests in the server and their bytes. Only the event loop's thread uses it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.requests = 0
        self._bytes = 0

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[dict[str, Any]]:
        """Hold a place in the queue for the length of the block, and yield the request's JSON.

        The Content-Type is ignored, as in TensorFlow Serving, so that a bare `curl -d` works.
        """
        compressed = _is_compressed(request)
        declared = request.headers.get("content-length")
        size = self._settings.max_body_bytes
        if declared is not None:
            check_limit(int(declared), size, "bytes")
            if not compressed:  # Otherwise the size is unknown, and the largest is reserved.
                size = int(declared)
        if (
            self.requests >= self._settings.max_queue
            or self._bytes + size > self._settings.max_queue_bytes
        ):
            raise HTTPException(503, "The server's queue is full. Try again.", {"Retry-After": "1"})
        self.requests += 1
        self._bytes += size
        try:
            body = await self._receive(request)
            if compressed:
                body = self._decompress(body)
            self._bytes -= size - len(body)
            size = len(body)
            yield _parse(body)
        finally:
            self.requests -= 1
            self._bytes -= size

    async def _receive(self, request: Request) -> bytes:
        body = bytearray()
        seconds = self._settings.max_body_seconds
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(body)
        except TimeoutError:
            message = f"The request's body did not arrive within {seconds:g} seconds."
            raise HTTPException(408, message, {"Connection": "close"}) from None
        except ClientDisconnect:
            raise UserError("The client left before it had sent the whole body.") from None
        return bytes(body)

    def _decompress(self, body: bytes) -> bytes:
        decompressor = zlib.decompressobj(_GZIP_FORMAT)
        try:
            body = decompressor.decompress(body, self._settings.max_body_bytes + 1)
        except zlib.error:
            raise UserError("The body is not gzip data, as its Content-Encoding says.") from None
        self._check_size(body)
        if not decompressor.eof:
            raise UserError("The body's gzip data is truncated.")
        return body

    def _check_size(self, body: bytes | bytearray) -> None:
        limit = self._settings.max_body_bytes
        if len(body) > limit:
            raise HTTPException(413, f"The request has more bytes than the limit of {limit:,}.")


def _is_compressed(request: Request) -> bool:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("gzip", "identity"):
        raise HTTPException(415, "The only Content-Encoding that the server reads is gzip.")
    return encoding == "gzip"


def _parse(body: bytes) -> dict[str, Any]:
    check_limit(sum(map(body.count, b",[{")), _MAX_SEPARATORS, "commas and brackets")
    try:
        # Invalid UTF-8 becomes U+FFFD, as it does in the SavedModel.
        content = json.loads(body.decode("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise UserError(f"The body is not valid JSON: {error}.") from None
    except RecursionError:
        raise UserError("The body's JSON is nested too deeply.") from None
    if not isinstance(content, dict):
        raise UserError("The body must be a JSON object.")
    return content
