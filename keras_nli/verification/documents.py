"""Defines `Document`, and makes documents of what a row or a Python caller holds."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from keras_nli.data.cells import checked_text
from keras_nli.errors import UserError
from keras_nli.verification.formats.blocks import Block
from keras_nli.verification.formats.html import html_blocks
from keras_nli.verification.formats.markdown import markdown_as_html, markdown_blocks
from keras_nli.verification.formats.records import json_text_blocks, table_blocks

Format = Literal["any", "text", "html", "table"]

# For all the documents of one claim together.
MAX_CHARACTERS = 20_000_000
TOO_LONG = (
    f"a claim's documents may have {MAX_CHARACTERS:,} characters in all. Give only the part that "
    "the claims are about."
)

_PAGE = re.compile(r"\s*<(?:!doctype html|html|head|body|\?xml)\b", re.I)
_HTML = re.compile(
    r"<!--|</(?:p|div|span|li|td|h[1-6]|script|style|template|noscript|section|details|del|s)>"
    r"|<\w+ [^<>]{0,200}\b(?:hidden|style=)",
    re.I,
)
# Where frameworks for retrieval keep the text of a passage that has metadata.
_TEXT_KEYS = {"page_content", "pageContent"}


@dataclass(frozen=True)
class Document:
    """A text to check claims against.

    Attributes:
        source: Its name in the evidence.
        text: Its content.
        format: With "any" or "text", the content decides between JSON, a web page, and plain text
            or Markdown. In "text", tags are text too, as they are to the reader of a .txt file.
    """

    source: str
    text: str
    format: Format = "any"

    def blocks(self) -> list[Block]:
        blocks, room = [], MAX_CHARACTERS
        try:
            for block in self._blocks():
                blocks.append(block)
                # Rows repeat their headers, so a table can be far longer than its source.
                if (room := room - len(block.text)) < 0:
                    raise UserError(TOO_LONG)
        except UserError as error:
            raise UserError(f"{self.source}: {error}") from None
        return blocks

    def _blocks(self) -> Iterable[Block]:
        text = self.text
        if self.format == "table":
            return table_blocks(text)
        if self.format == "html" or _PAGE.match(text):
            return html_blocks(text)
        if (blocks := json_text_blocks(text)) is not None:
            return blocks
        if self.format == "any" and _HTML.search(text):
            return html_blocks(markdown_as_html(text))
        return markdown_blocks(text)


def documents_of(value: Any, name: str) -> tuple[Document, ...]:
    """The documents in a string, a JSON object, or a list of those. `name` is for messages."""
    if isinstance(value, np.ndarray | list | tuple):
        passages = enumerate(value, 1)
        found = [_document(f"passage {n}", own, name) for n, own in passages if own is not None]
    else:
        found = [_document("document", value, name)]
    if sum(len(document.text) for document in found) > MAX_CHARACTERS:
        raise UserError(f"{name} is too long: {TOO_LONG}")
    return tuple(found)


def _document(source: str, value: Any, name: str) -> Document:
    if isinstance(value, dict) and (keys := _TEXT_KEYS & value.keys()):
        value = value[min(keys)]
    elif isinstance(value, dict | list | tuple):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return Document(source, checked_text(value, name))
