"""Writes JSON responses, and every error in TensorFlow Serving's shape: `{"error": MESSAGE}`."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException

from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.inference.engine import DamagedModel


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


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return error_response(error.status_code, error.detail, error.headers)

    @app.exception_handler(UserError)
    async def bad_request(_: Request, error: UserError) -> Response:
        return error_response(400, str(error))

    @app.exception_handler(DamagedModel)
    async def not_a_number(_: Request, error: DamagedModel) -> Response:
        notice(str(error))  # It names the model's path, which is no business of a client.
        return error_response(500, "The model gave NaN or infinity in place of an answer.")

    # Starlette raises the exception again after this response, and uvicorn logs its traceback and
    # closes the connection.
    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> Response:
        message = f"The server failed with {type(error).__name__}. Its log has the details."
        return error_response(500, message, {"Connection": "close"})
