"""Makes the heaviest requests that the server's default limits allow, for `load_test.py`."""

import base64
import io
import itertools
import json
import random
import string
from collections.abc import Iterator, Sequence
from typing import Any

from PIL import Image

from keras_nli.limits import MAX_PIXELS
from keras_nli.server.settings import Settings

PREDICT = "/v1/models/nli:predict"

_RANDOM = random.Random(0)
_LIMITS = Settings()
_ROOM = _LIMITS.max_body_bytes - 64 * 1024


def heaviest_requests(inputs: Sequence[str]) -> dict[str, tuple[str, bytes]]:
    """The path and body of each request, by name, for a model with these inputs."""
    return {name: (path, json.dumps(content).encode()) for name, path, content in _requests(inputs)}


def _requests(inputs: Sequence[str]) -> Iterator[tuple[str, str, Any]]:
    def row(characters: int, photo: bytes = b"") -> dict[str, Any]:
        image = {"b64": base64.b64encode(photo).decode()}
        return {name: image if name == "image" else _dense(characters) for name in inputs}

    rows = [row(_ROOM // _LIMITS.max_rows // 2) for _ in range(_LIMITS.max_rows)]
    yield "predict, long rows", PREDICT, {"instances": rows}
    yield "predict, one long pair", PREDICT, {"instances": [row(_ROOM // 2)]}
    yield "predict, many values", PREDICT, {"instances": [row(20)], "ignored": [[]] * 499_000}
    photo = b""
    if "image" in inputs:
        photo = _largest_photo()
        # Bytes after a PNG's end make each photo a new one.
        count = min(_LIMITS.max_rows, _ROOM // (len(photo) * 4 // 3 + 500))
        photos = (photo + bytes(n) for n in range(count))
        yield "predict, large photos", PREDICT, {"instances": [row(20, each) for each in photos]}
    yield "explain", "/explain", row(_LIMITS.max_explained_characters, photo)
    if "premise" not in inputs:
        return

    classes = [_dense(2000) for _ in range(_LIMITS.max_pairs // _LIMITS.max_rows)]
    texts = [_dense(_ROOM // _LIMITS.max_pairs - 2000) for _ in range(_LIMITS.max_rows)]
    yield "classify", "/classify", {"texts": texts, "classes": classes}

    words = _LIMITS.max_claim_characters // _LIMITS.max_pairs // 4 - 2
    claims = [f"A b{' a b' * words}. " * _LIMITS.max_pairs]
    document = "A b\n" * (_LIMITS.max_document_characters // 4)
    yield "verify, short lines", "/verify", {"claims": claims, "document": document}
    document = _dense(_LIMITS.max_document_characters)
    yield "verify, one long line", "/verify", {"claims": claims, "document": document}


def _dense(characters: int) -> str:
    """Text of one-letter words, which has the most tokens for its length."""
    letters = _RANDOM.choices(string.ascii_lowercase, k=min(characters // 2, 5000))
    return " ".join(itertools.islice(itertools.cycle(letters), characters // 2))


def _largest_photo() -> bytes:
    side = int(MAX_PIXELS**0.5)
    Image.new("RGB", (side, side), "teal").save(content := io.BytesIO(), "PNG")
    return content.getvalue()
