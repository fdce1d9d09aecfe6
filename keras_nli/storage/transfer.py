"""Copies a file from a web server with multiurl, which retries and resumes."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import multiurl
import requests

from keras_nli.console import progress
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ARCHIVE_BYTES
from keras_nli.version import VERSION

_TRIES, _PAUSES = 5, (0.25, 4, 2)  # The first pause in seconds, the longest, and their factor.
_OPTIONS = {
    # Zenodo refuses requests' own User-Agent. A range of a compressed answer cannot be resumed.
    "http_headers": {"User-Agent": f"keras-nli/{VERSION}", "Accept-Encoding": "identity"},
    "timeout": (15, 60),
    "chunk_size": 2**16,
    "maximum_retries": 1,  # `_problem` retries, which also covers a break in mid-file.
    "resume_transfers": True,
    # Without this multiurl first asks by HEAD, and empties the file if the server is down.
    "fake_headers": {"accept-ranges": "bytes"},
}

# multiurl would log whole error pages.
logging.getLogger("multiurl").setLevel(logging.CRITICAL)


def transfer(url: str, file: Path) -> str | None:
    """Download `url` into `file`, after whatever that holds. Returns why it failed, or None."""
    with progress("Megabytes", None) as advance:
        meter = nullcontext(_Meter(file, advance))
        options = _OPTIONS | {"progress_bar": lambda **_: meter}
        return _problem(url, lambda: multiurl.download(url, str(file), **options))


def start_problem(url: str) -> str | None:
    """Why `transfer` could not start, or None. It makes the same request, and reads no content."""
    return _problem(url, lambda: multiurl.Downloader(url, **_OPTIONS).issue_request().close())


def _problem(url: str, request: Callable[[], Any]) -> str | None:
    def attempt(_: str) -> requests.Response | None:
        try:
            request()
        except requests.HTTPError as error:
            return error.response
        return requests.Response()

    try:
        status = multiurl.robust(attempt, _TRIES, _PAUSES)(url).status_code
    except requests.RequestException as error:
        return f"the server cannot be reached, or stopped sending ({type(error).__name__})"
    # A server answers 416 when the file here is already as long as its own.
    return None if status in (None, 416) else f"the server answered {status}"


class _Meter:
    """What multiurl tells of each piece that arrives. It stops the download at the size limit."""

    def __init__(self, file: Path, advance: Callable[[int], None]) -> None:
        self._file, self._advance, self._shown = file, advance, 0
        self._size = file.stat().st_size if file.exists() else 0

    def update(self, count: int) -> None:
        self._size += count
        if self._size > MAX_ARCHIVE_BYTES:
            self._file.unlink()
            raise UserError(f"The download is over the limit of {MAX_ARCHIVE_BYTES:,} bytes.")
        self._advance(self._size // 2**20 - self._shown)
        self._shown = self._size // 2**20

    def close(self) -> None:
        pass
