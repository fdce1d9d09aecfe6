"""Reads the visible text of a web page into blocks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import cssselect2
import tinycss2
from lxml import etree

from keras_nli.errors import UserError
from keras_nli.inference.pausing import pausing
from keras_nli.verification.formats.blocks import Block, Kind, paragraph_blocks, row_blocks

Element: TypeAlias = etree._Element

_UNSEEN_TAGS = {
    *("script", "style", "template", "noscript", "iframe", "object", "svg", "canvas", "audio"),
    *("video", "datalist", "del", "s", "strike", "rt", "rp"),
}
_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "button", "caption", "center", "dd"),
    *("details", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "li", "main", "nav", "ol", "option", "p", "pre", "section", "summary"),
    *("table", "td", "th", "title", "tr", "ul", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"title": 0}
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|color\s*:\s*transparent"
    r"|(?:opacity|font-size)\s*:\s*0(?:\.0+)?(?![.\d])|(?:left|top|text-indent)\s*:\s*-\d{4})",
    re.I,
)
# The usual names in style sheets, which a saved page links to and does not hold.
_HIDING_CLASSES = {"hidden", "d-none", "invisible", "sr-only", "visually-hidden"}
_SHOWN_ON_WIDE_SCREENS = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
# Each selector is tested on each element, and a cell is copied for each that it spans.
_MAX_SELECTOR_TESTS, _MAX_SPAN = 10_000_000, 50
_MAX_REPEATED_CHARACTERS = 100


def html_blocks(html: str) -> Iterator[Block]:
    """The blocks that a reader sees: no comments, scripts, or hidden or deleted text."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(html.encode(), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        problem = parser.error_log[-1].message.partition(",")[0].strip()
        raise UserError(f"this HTML cannot be read whole ({problem}).")
    if root is None:
        return
    for element in [*_hidden_by_style_sheets(root), *filter(_is_hidden, pausing(root.iter()))]:
        element.clear(keep_tail=True)
    yield from _blocks(root)


def _is_hidden(element: Element) -> bool:
    classes = element.get("class", "")
    return bool(
        element.tag in _UNSEEN_TAGS
        or element.get("hidden") is not None
        or (element.tag == "dialog" and element.get("open") is None)
        or _HIDING_STYLE.search(element.get("style", ""))
        or (_HIDING_CLASSES & set(classes.split()) and not _SHOWN_ON_WIDE_SCREENS.search(classes))
    )


def _hidden_by_style_sheets(root: Element) -> Iterator[Element]:
    sheets = " ".join(style.text or "" for style in root.iter("style"))
    # Only rules at the top level count: those inside @media are for print or for other screens.
    selectors = [
        tinycss2.serialize(rule.prelude)
        for rule in tinycss2.parse_stylesheet(sheets, skip_comments=True)
        if rule.type == "qualified-rule" and _HIDING_STYLE.search(tinycss2.serialize(rule.content))
    ]
    if not selectors:
        return
    count = sum(selector.count(",") + 1 for selector in selectors)
    if count * root.xpath("count(//*)") > _MAX_SELECTOR_TESTS:
        raise UserError("this page's style sheet is too large for its size. Save it as text.")
    matcher = cssselect2.Matcher()
    for selector in selectors:
        with suppress(cssselect2.SelectorError):  # A browser ignores such a rule too.
            for compiled in cssselect2.compile_selector_list(selector):
                if compiled.pseudo_element is None:
                    matcher.add_selector(compiled, None)
    for wrapper in pausing(cssselect2.ElementWrapper.from_html_root(root).iter_subtree()):
        # A page that hides its whole body shows it again from a script.
        if wrapper.local_name not in ("html", "body") and matcher.match(wrapper):
            yield wrapper.etree_element


def _blocks(root: Element) -> Iterator[Block]:
    pieces: list[str] = []
    depth = preformatted = 0
    kind: Kind = "text"
    heading = 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in pausing(walk):
        tag, step = element.tag, 1 if event == "start" else -1
        if tag in _BLOCK_TAGS:
            if text := "".join(pieces).strip():
                lines = [line.span() for line in re.finditer(r"\S(?:.*\S)?", text)]
                level = heading if kind == "heading" else depth
                for block in paragraph_blocks(text, lines, kind, level):
                    yield replace(block, span=None)
                kind = "text"
            pieces.clear()
        if tag in ("li", "dd"):
            depth, kind = depth + step, "item" if event == "start" else "text"
        elif tag in _HEADING_LEVELS:
            heading, kind = _HEADING_LEVELS[tag], "heading" if event == "start" else "text"
        preformatted += step * (tag == "pre")

        text = element.text if event == "start" else element.tail
        if event == "start" and tag == "table" and _holds_data(element):
            yield from _table_blocks(element, depth)
            walk.skip_subtree()
        elif event == "start" and tag == "br":
            pieces.append("\n")
        elif text:
            pieces.append(text if preformatted else re.sub(r"\s+", " ", text))


def _holds_data(table: Element) -> bool:
    """Whether a table has rows of values, or only lays out a page."""
    has_layout = next(table.iterdescendants("table", "h1", "h2", "h3"), None) is not None
    widths = [len(row) for row in table.iter("tr")] if not has_layout else []
    return len(widths) > 1 and max(widths) > 1


def _table_blocks(table: Element, depth: int) -> Iterator[Block]:
    for caption in table.iter("caption"):
        yield Block("text", _cell_text(caption), depth)
    headers: dict[int, str] = {}
    has_marked_headers = next(table.iter("th", "thead"), None) is not None
    was_header = False
    for row, values in _grid(table):
        is_marked = row.getparent().tag == "thead" or row.find("td") is None
        if (
            len(row) == len(set(values)) == 1 < len(values)
        ):  # One wide cell is the title of the rows below it.
            yield Block("text", f"{values[0].rstrip(':')}:", depth)
        elif is_marked if has_marked_headers else (not headers and len(values) > 2):
            above = headers if was_header else {}
            headers = {
                column: value if above.get(column, value) == value else f"{above[column]} {value}"
                for column, value in enumerate(values)
            }
            headers = {
                column: name[:_MAX_REPEATED_CHARACTERS].strip() for column, name in headers.items()
            }
            was_header = True
        elif not headers and len(values) == 2:
            yield from row_blocks([(values[0].rstrip(":"), values[1])], depth)
        else:
            was_header = False
            yield from row_blocks(((headers.get(n, ""), v) for n, v in enumerate(values)), depth)


def _grid(table: Element) -> Iterator[tuple[Element, list[str]]]:
    """Each row with its values. A cell that spans rows or columns is repeated in each."""
    carried: dict[int, tuple[str, int]] = {}
    for row in pausing(table.iter("tr")):
        values = {column: text for column, (text, _) in carried.items()}
        carried = {column: (text, left - 1) for column, (text, left) in carried.items() if left > 1}
        column = 0
        for cell in row.iterchildren("td", "th"):
            text, rows = _cell_text(cell), _span(cell, "rowspan")
            for _ in range(_span(cell, "colspan")):
                while column in values:
                    column += 1
                values[column], text = text, text[:_MAX_REPEATED_CHARACTERS]
                if rows > 1 and column < _MAX_SPAN:
                    carried[column] = text, rows - 1
        yield row, [values.get(column, "") for column in range(max(values, default=-1) + 1)]


def _span(cell: Element, name: str) -> int:
    number = cell.get(name, "").strip()[:4]
    return min(max(int(number), 1), _MAX_SPAN) if number.isdecimal() else 1


def _cell_text(cell: Element) -> str:
    return " ".join(" ".join(block.text for block in _blocks(cell)).split())
