"""Shows control characters as text, so that they cannot steer a terminal or break a page."""

import json
import re
from typing import Any

# Control characters other than tab and line feed, the two marks that reverse the text after them,
# and the code points that XML or UTF-8 forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    r"""The text with each control character written as Python writes it, such as `\x1b`.

    Tabs and line feeds stay. Applying this twice gives the same result as applying it once.
    """
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def json_text(value: Any, indent: int | None = None) -> str:
    """JSON that leaves non-ASCII letters as they are, and escapes every control character."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
