"""Copies a file from a web server, resuming and retrying with multiurl."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import multiurl
import requests

from keras_nli.console import notice, progress
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ARCHIVE_BYTES
from keras_nli.version import VERSION

# Some hosts refuse requests' own User-Agent. A range of a compressed answer could not be resumed.
_HEADERS = {"User-Agent": f"keras-nli/{VERSION}", "Accept-Encoding": "identity"}
_PROBE_SECONDS = 5
_CONNECT_SECONDS, _STALL_SECONDS = 15, 60
_TRIES = 5
_PAUSES = (1, 8, 2)  # The first pause in seconds, the longest, and the factor between them.
_CHUNK_BYTES, _MEGABYTE = 2**16, 2**20

# multiurl would log whole error pages. The notices here say what happened.
logging.getLogger("multiurl").setLevel(logging.CRITICAL)


def probe(url: str) -> str | None:
    """Why the server does not offer this file, or None if it does."""
    try:
        answer = requests.head(url, headers=_HEADERS, timeout=_PROBE_SECONDS, allow_redirects=True)
        # These two come from a server that is up but takes no HEAD requests.
        if answer.status_code not in (405, 501):
            answer.raise_for_status()
    except requests.RequestException as error:
        return _cause(error)
    return None


def transfer(url: str, file: Path) -> str | None:
    """Download `url` into `file`, resuming after whatever the file already holds.

    Returns None, or why it failed once five tries have made no progress. The bytes that have
    arrived are kept.
    """
    retried = multiurl.robust(_attempt, maximum_tries=_TRIES, retry_after=_PAUSES)
    furthest = _size(file)
    while True:
        try:
            answer = retried(url, file)
            # A server answers 416 when the file here is already as long as its own.
            if answer.status_code != requests.codes.range_not_satisfiable:
                answer.raise_for_status()
            return None
        except requests.RequestException as error:
            if _size(file) <= furthest:
                return _cause(error)
            furthest = _size(file)


def _cause(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    return "the server cannot be reached, or stopped sending"


def _attempt(url: str, file: Path) -> requests.Response:
    if start := _size(file):
        notice(f"Resuming after {start:,} bytes.")
    watcher = _Watcher(url, file)
    # After an HTTP error, the answer's status tells the caller whether to try again.
    with requests.Session() as session, suppress(requests.HTTPError):
        session.hooks["response"].append(watcher.answered)
        multiurl.download(
            url,
            str(file),
            session=session,
            http_headers=_HEADERS,
            timeout=(_CONNECT_SECONDS, _STALL_SECONDS),
            chunk_size=_CHUNK_BYTES,
            maximum_retries=1,
            resume_transfers=True,
            # Otherwise multiurl sends a HEAD request, and empties the file if the server is down.
            fake_headers={"accept-ranges": "bytes"},
            progress_bar=lambda **_: closing(watcher),
        )
    return watcher.answer


class _Watcher:
    """Follows one request, as multiurl's progress bar, and stops it at the size limit."""

    answer: requests.Response
    _advance: Callable[..., None]

    def __init__(self, url: str, file: Path) -> None:
        self._bar = ExitStack()
        self._url, self._file, self._received = url, file, 0

    def answered(self, answer: requests.Response, **_: Any) -> None:
        self.answer = answer
        if answer.is_redirect or not answer.ok:
            return
        if answer.status_code != requests.codes.partial_content:
            self._file.write_bytes(b"")  # The server is sending the whole file, whatever we asked.
        self._received = _size(self._file)
        length = answer.headers.get("Content-Length", "")
        total = (self._received + int(length)) // _MEGABYTE if length.isdecimal() else None
        bar = progress("Megabytes", total, self._received // _MEGABYTE)
        self._advance = self._bar.enter_context(bar)

    def close(self) -> None:
        self._bar.close()

    def update(self, count: int) -> None:
        before, self._received = self._received, self._received + count
        self._advance(self._received // _MEGABYTE - before // _MEGABYTE)
        if self._received > MAX_ARCHIVE_BYTES:
            self._file.unlink()
            raise UserError(f"{self._url} is over the limit of {MAX_ARCHIVE_BYTES:,} bytes.")


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
