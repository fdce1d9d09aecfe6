"""Formats JSON so that it is readable and safe to print on a terminal."""

import json
import re
from typing import Any

# JSON escapes only the first 32 control characters, but a terminal also obeys these.
_OTHER_CONTROLS = re.compile("[\x7f-\x9f]")


def json_text(value: Any, indent: int | None = None) -> str:
    """JSON that leaves non-ASCII letters as they are, and escapes every control character."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _OTHER_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
