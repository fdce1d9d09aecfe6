"""Reads Markdown and plain text into blocks that keep their offsets."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from keras_nli.inference.pausing import pause, pausing
from keras_nli.verification.formats.blocks import Block, Kind, paragraph_blocks, row_blocks

# The inline parser takes quadratic time on some texts, so it is given no more than this at once.
_MAX_INLINE_CHARACTERS = 4000
_LINE_END = re.compile(r"\r\n?|\n")
_INLINE_MARKUP = re.compile(r"[*_`<&\\~]|\]\(")
_FORMATTING_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|code|mark|sub|sup|small|kbd|br)\b", re.I)
_PRODUCT_SIGN = re.compile(r"(?<=\d)\*(?=\d)")
# What is left of emphasis that began in another sentence, and of the marks of a quoted paragraph.
_STRAY_MARKS = re.compile(r"\*\*+|(?<=\n)[> ]+")

# A rule that may end these blocks is tried at each of their lines. Tables ask as blockquotes do.
_AT_EVERY_LINE: Any = {"alt": ["paragraph", "reference", "blockquote", "list"]}


def _pause_rule(*_: object) -> bool:
    """A rule that matches nothing, so that the parser pauses as it goes."""
    pause()
    return False


# Plain text is often indented without being code.
_BLOCKS = MarkdownIt("js-default").disable(["code", "inline"])
_BLOCKS.block.ruler.before("table", "pause", _pause_rule, _AT_EVERY_LINE)
_INLINE = MarkdownIt("js-default", {"html": True, "maxNesting": 4})


def markdown_blocks(text: str) -> Iterator[Block]:
    """The blocks of the text, with their inline markup still in them."""
    starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    tokens = _BLOCKS.parse(text)
    depth, row_line = 0, 0
    kind: Kind = "text"
    headers: list[str] = []
    cells: list[str] = []

    def line_span(number: int, content: str | None = None) -> tuple[int, int]:
        line = text[starts[number] : starts[number + 1]]
        content = (line if content is None else content).strip()
        start = starts[number] + max(line.rfind(content), 0)
        return start, start + len(content)

    for place, token in pausing(enumerate(tokens)):
        first, last = token.map or (0, 0)
        parent = tokens[place - 1]
        if token.type == "list_item_open":
            depth, kind = depth + 1, "item"
            # CommonMark takes the answer "1992." for an empty item of a numbered list.
            if token.info and (len(token.info) > 2 or tokens[place + 1].nesting < 0):
                start = text.index(token.info, starts[first])
                span = start, start + len(token.info) + 1
                yield Block("text", text[slice(*span)], depth - 1, span)
        elif token.type == "list_item_close":
            depth, kind = depth - 1, "text"
        elif token.type == "tr_open":
            cells, row_line = [], first
        elif token.type == "thead_close":
            headers = cells
        elif token.type == "tr_close" and tokens[place + 1].type != "thead_close":
            yield from row_blocks(zip(headers, cells, strict=False), depth, line_span(row_line))
        elif token.type == "inline" and parent.tag in ("th", "td"):
            cells.append(token.content)
        elif token.type in ("inline", "fence"):
            numbered = enumerate(token.content.split("\n"), first + (token.type == "fence"))
            lines = [
                line_span(n, line) for n, line in pausing(numbered) if line.strip() and n < last
            ]
            if parent.type == "heading_open":
                yield from paragraph_blocks(text, lines, "heading", int(parent.tag[1]))
            else:
                yield from paragraph_blocks(text, lines, kind, depth)
            kind = "text"


def visible_text(markdown: str) -> str:
    """A block's text on one line, without emphasis, link addresses or what is struck through."""
    if _INLINE_MARKUP.search(markdown):
        starts = range(0, len(markdown), _MAX_INLINE_CHARACTERS)
        parts = (markdown[start : start + _MAX_INLINE_CHARACTERS] for start in pausing(starts))
        markdown = "".join(text for part in parts for text in _inline_texts(part))
    return " ".join(_STRAY_MARKS.sub("", markdown).split())


def markdown_as_html(text: str) -> str:
    """For Markdown with HTML in it, since only the whole page says what is hidden."""
    parser = MarkdownIt("js-default", {"html": True, "breaks": True}).disable("code")
    parser.inline = _INLINE.inline
    parser.block.ruler.before("table", "pause", _pause_rule, _AT_EVERY_LINE)
    parser.core.ruler.before("inline", "long_paragraphs", _pass_long_paragraphs)
    return str(parser.render(text))


def _pass_long_paragraphs(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "inline" and len(token.content) > _MAX_INLINE_CHARACTERS:
            token.type, token.content = "html_block", token.content.replace("\n", "<br>")


def _inline_texts(markdown: str) -> Iterator[str]:
    struck = 0
    for token in _INLINE.parseInline(_PRODUCT_SIGN.sub(r"\\*", markdown))[0].children or []:
        if token.tag == "s":
            struck += token.nesting
        elif token.tag == "br" or token.content.startswith("<br"):
            yield "\n"
        elif not struck and not (
            token.type == "html_inline" and _FORMATTING_TAG.match(token.content)
        ):
            yield token.content
