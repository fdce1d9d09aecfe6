"""Turns a request's body into its pydantic model, at a cost that the body's size bounds."""

import json
import re
import reprlib
import zlib
from typing import Annotated, Any, TypeVar

from fastapi import Request
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from starlette.exceptions import HTTPException

from keras_nli.errors import UserError, did_you_mean
from keras_nli.server.responses import check_limit
from keras_nli.server.settings import Settings

Body = TypeVar("Body", bound=BaseModel)

# Once parsed, a list of empty lists takes over twenty times the memory of its text.
_MAX_SEPARATORS = 1_000_000
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_unicode(value: Any) -> Any:
    r"""Text with U+FFFD for each lone surrogate, which JSON can spell as `\ud800`."""
    if isinstance(value, str) and not value.isascii():
        return _SURROGATE.sub("\ufffd", value)
    return value


Text = Annotated[str, BeforeValidator(valid_unicode)]


def at_most(setting: str, what: str) -> BeforeValidator:
    """Refuses a list or a mapping that is longer than this setting, before its items are read."""

    def check(items: Any, info: ValidationInfo) -> Any:
        if isinstance(items, list | dict):
            check_limit(len(items), getattr(info.context, setting), what)
        return items

    return BeforeValidator(check)


def by_json_type(value: Any) -> str:
    """Picks the member of a union that has this tag, so that only it reads the value."""
    return "<list>" if isinstance(value, list) else "<other>"


class Closed(BaseModel):
    """An object that has only the keys of its fields. A null counts as a missing key."""

    model_config = ConfigDict(strict=True, extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        # pydantic's own check would make an error for each of a million keys.
        if not isinstance(given, dict):
            return given
        known = cls.__pydantic_fields__
        for key in given:
            if key not in known:
                raise ValueError(
                    f"The key {reprlib.repr(key)} is unknown.{did_you_mean(key[:100], known)} "
                    f"The keys are {', '.join(known)}"
                )
        return {key: value for key, value in given.items() if value is not None}


def is_compressed(request: Request) -> bool:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("gzip", "identity"):
        raise HTTPException(415, "The only Content-Encoding that the server reads is gzip.")
    return encoding == "gzip"


def decompress(body: bytes | bytearray, limit: int) -> bytes:
    """The content of gzip data, or its first `limit + 1` bytes if it is longer."""
    decompressor = zlib.decompressobj(_GZIP_FORMAT)
    try:
        content = decompressor.decompress(body, limit + 1)
    except zlib.error:
        raise UserError("The body is not gzip data, as its Content-Encoding says.") from None
    if len(content) <= limit and not decompressor.eof:
        raise UserError("The body's gzip data is truncated.")
    return content


def parse(body: bytes | bytearray, model: type[Body], settings: Settings) -> Body:
    """The body as `model`, whose validators get the settings as their context."""
    check_limit(sum(map(body.count, b",[{")), _MAX_SEPARATORS, "commas and brackets")
    try:
        # Invalid UTF-8 becomes U+FFFD, as in the SavedModel. pydantic's parser would refuse it.
        content = json.loads(body.decode("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise UserError(f"The body is not valid JSON: {error}.") from None
    except RecursionError:
        raise UserError("The body's JSON is nested too deeply.") from None
    try:
        return model.model_validate(content, context=settings)
    except ValidationError as error:
        raise UserError(_first_problem(error)) from None


def _first_problem(error: ValidationError) -> str:
    """A message such as "instances[1].premise: Input should be a valid string."."""
    problem = error.errors(include_url=False, include_input=False)[0]
    # The tag of a union's member has angle brackets, and is no place in the body.
    steps = [step for step in problem["loc"] if not re.fullmatch("<.*>", str(step))]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in steps)
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "model_type":
        message = "Input should be a JSON object"
    return f"{place.removeprefix('.') or 'The body'}: {message}."
