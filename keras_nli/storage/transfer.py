"""Copies a file from a web server, going on from whatever arrived before."""

import logging
from pathlib import Path

import multiurl
import requests

from keras_nli.console import progress
from keras_nli.errors import UserError
from keras_nli.limits import MAX_ARCHIVE_BYTES
from keras_nli.version import VERSION

_TRIES, _PAUSES = 5, (0.25, 4, 2)  # The first pause in seconds, the longest, and their factor.
_TIMEOUT, _CHUNK_BYTES = (15, 60), 2**16
# Zenodo refuses requests' own User-Agent. A range of a compressed answer cannot be resumed.
_HEADERS = {"User-Agent": f"keras-nli/{VERSION}", "Accept-Encoding": "identity"}

logging.getLogger("multiurl").setLevel(logging.ERROR)  # It would log every try.


def transfer(url: str, file: Path | None) -> str | None:
    """Download `url` into `file`, or given None only ask for it. Returns why that failed."""
    try:
        status = multiurl.robust(_request, _TRIES, _PAUSES)(url, file).status_code
    except requests.RequestException as error:
        return f"the server cannot be reached, or stopped sending ({type(error).__name__})"
    # A server answers 416 when the file here is already as long as its own.
    return None if status in (200, 206, 416) else f"the server answered {status}"


def _request(url: str, file: Path | None) -> requests.Response:
    held = file.stat().st_size if file and file.exists() else 0
    headers = _HEADERS | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(url, headers=headers, timeout=_TIMEOUT, stream=True) as answer:
        if file and answer.ok:
            _save(answer, file)
    return answer


def _save(answer: requests.Response, file: Path) -> None:
    mode = "ab" if answer.status_code == 206 else "wb"  # A server may ignore the range.
    with file.open(mode) as output, progress("Megabytes", None, output.tell() >> 20) as advance:
        for chunk in answer.iter_content(_CHUNK_BYTES):
            megabytes = output.tell() >> 20
            output.write(chunk)
            advance((output.tell() >> 20) - megabytes)
            if output.tell() > MAX_ARCHIVE_BYTES:
                file.unlink()
                raise UserError(f"The download is over the limit of {MAX_ARCHIVE_BYTES:,} bytes.")
