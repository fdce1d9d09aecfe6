"""JSON for standard output."""

import json
import re
from typing import Any

# JSON escapes only the first 32 control characters, and a terminal obeys these too.
_OTHER_CONTROLS = re.compile("[\x7f-\x9f]")


def json_text(value: Any, indent: int | None = None) -> str:
    """JSON in which letters are themselves, and every control character is an escape."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _OTHER_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
