"""Writes JSON responses, and every error in TensorFlow Serving's shape: `{"error": MESSAGE}`."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from keras_nli.errors import UserError


def json_response(
    content: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    # Unlike Starlette's JSONResponse, this writes NaN, as TensorFlow Serving does.
    return Response(json.dumps(content) + "\n", status, headers, "application/json")


def check_limit(count: int, limit: int, what: str) -> None:
    """Refuse the request with a 413 if it has more than `limit` of `what`, such as "rows"."""
    if count > limit:
        raise HTTPException(413, f"The request has {count:,} {what}, and the limit is {limit:,}.")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return json_response({"error": error.detail}, error.status_code, error.headers)

    @app.exception_handler(UserError)
    async def bad_request(_: Request, error: UserError) -> Response:
        return json_response({"error": str(error)}, 400)

    # Starlette raises the exception again after this response, and uvicorn logs its traceback and
    # closes the connection.
    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> Response:
        message = f"The server failed with {type(error).__name__}. Its log has the details."
        return json_response({"error": message}, 500, {"Connection": "close"})
