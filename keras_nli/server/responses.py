"""Writes JSON responses, and every error in TensorFlow Serving's shape: `{"error": MESSAGE}`."""

import logging
from collections.abc import Mapping

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from keras_nli.console import notice
from keras_nli.errors import DamagedModel, UserError


class Answer(BaseModel):
    """A response's body, or a part of one. A field that was not set is left out."""

    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)

    def response(self, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
        content = self.model_dump_json(exclude_unset=True)
        return Response(content + "\n", status, headers, "application/json")


class Error(Answer):
    error: str


def error_response(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    if status == 503:
        headers = {"Retry-After": "1"}
    return Error(error=message.encode(errors="replace").decode()).response(status, headers)


def check_limit(count: int, limit: int, what: str) -> None:
    """Refuse the request with a 413 if it has more than `limit` of `what`, such as "rows"."""
    if count > limit:
        raise HTTPException(413, f"The request has {count:,} {what}, and the limit is {limit:,}.")


async def answer_error(_: Request, error: Exception) -> Response:
    """The response to a request that raised this."""
    match error:
        case HTTPException():
            return error_response(error.status_code, error.detail, error.headers)
        case ClientDisconnect():
            return error_response(400, "The client has left.")
        case DamagedModel():
            notice(str(error))  # It names the model's path, which is no business of a client.
            return error_response(500, "The model gave NaN or infinity in place of an answer.")
        case UserError():
            return error_response(400, str(error))
    logging.getLogger("uvicorn.error").error("A request failed.", exc_info=error)
    message = f"The server failed with {type(error).__name__}. Its log has the details."
    return error_response(500, message)
