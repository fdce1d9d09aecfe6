"""Reads and writes YAML 1.2, within limits, and builds no Python objects but plain values."""

import io
import warnings
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from keras_nli.errors import UserError
from keras_nli.storage.encoding import detect_encoding

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 10_000


def read_document(path: Path) -> dict[str, Any]:
    """The mapping that a YAML file holds."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 1024} KiB, too large for a recipe.")
    document = parse(_decoded(content, path), str(path))
    if not isinstance(document, dict):
        raise UserError(f"{path} should hold keys and values, such as `model: {{name: esim}}`.")
    return document


def _decoded(content: bytes, path: Path) -> str:
    encoding = detect_encoding(content, path, "save it as UTF-8")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: this is not {encoding}. Save it as UTF-8.") from None


def parse(text: str, origin: str) -> Any:
    """The value of some YAML. `origin` names it in errors."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _check_depth(text, origin)
            value = _yaml().load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{origin}{line}: {error.problem or error.context}.{_hint(text)}") from None
    # The YAML library raises all of these for malformed tags, dates and numbers.
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError, OverflowError) as error:
        raise UserError(f"{origin} is not valid YAML: {error}") from None
    return _plain(value, origin, iter(range(MAX_VALUES)), 0)


def dump(value: Any) -> str:
    yaml, text = _yaml(), io.StringIO()
    yaml.default_flow_style = False
    yaml.width = 4096
    # Written as they are, Unicode's other line breaks would be read back as spaces.
    yaml.allow_unicode = not any(mark in repr(value) for mark in (r"\x85", r"\u202"))
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(value, text)
    return text.getvalue()


def _hint(text: str) -> str:
    """A hint about a tab or a no-break space, which breaks YAML and is invisible in an editor."""
    for number, line in enumerate(text.splitlines(), 1):
        if "\xa0" in line or line.lstrip(" ").startswith("\t"):
            return f" Line {number} has a tab or a no-break space, where YAML needs plain spaces."
    return ""


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def _check_depth(text: str, origin: str) -> None:
    depth = 0
    for event in _yaml().parse(text):
        depth += isinstance(event, events.CollectionStartEvent)
        depth -= isinstance(event, events.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1
            raise UserError(f"{origin}, line {line}: nested more than {MAX_DEPTH} deep.")


def _plain(value: Any, origin: str, budget: Any, depth: int) -> Any:
    """Copy a value with its YAML aliases expanded, within limits on size and depth.

    Without the limits, aliases could make a small file expand without end.
    """
    if next(budget, None) is None or depth > MAX_DEPTH:
        raise UserError(
            f"{origin} holds over {MAX_VALUES:,} values, or nests over {MAX_DEPTH} deep."
        )
    if isinstance(value, dict):
        return {str(key): _plain(v, origin, budget, depth + 1) for key, v in value.items()}
    if isinstance(value, list):
        return [_plain(item, origin, budget, depth + 1) for item in value]
    if isinstance(value, str) and any("\ud800" <= c <= "\udfff" for c in value):
        raise UserError(f"{origin} holds text that is not valid Unicode: {value!a}.")
    return value if value is None or isinstance(value, str | int | float) else str(value)
