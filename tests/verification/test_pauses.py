"""A server can interrupt the reading of a long document, whatever its format."""

import contextvars
import json

import pytest

from keras_nli.inference.pausing import on_pause
from keras_nli.verification.documents import Document
from keras_nli.verification.retrieval import DocumentIndex

ROWS = 50


@pytest.mark.parametrize(
    "text",
    [
        "A b\n" * ROWS,
        "- A b\n" * ROWS,
        "|a|b|\n|-|-|\n" + "|a|b|\n" * ROWS,
        "<p>A b</p>" * ROWS,
        json.dumps([{"a": {"b": "c"}}] * ROWS),
    ],
    ids=["lines", "list", "table", "html", "json"],
)
def test_reading_and_indexing_each_pause_for_every_row(text):
    pauses, context, document = [], contextvars.Context(), Document("document", text)
    context.run(on_pause.set, lambda: pauses.append(1))
    context.run(document.blocks)
    reading = len(pauses)
    context.run(DocumentIndex, [document], "en")
    assert reading >= ROWS and len(pauses) >= 2 * reading + ROWS
