"""Adds a POST route whose body is read within the server's limits, and which /docs describes."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from pydantic import BaseModel

from keras_nli.server.service import Service

Endpoint = Callable[[Request], Awaitable[Response]]


def add_post(
    app: FastAPI,
    service: Service,
    path: str,
    answer: Callable[[Any], Awaitable[Response]],
    request_model: type[BaseModel],
    response_model: Any,
    examples: dict[str, Any],
    tag: str,
) -> Endpoint:
    """Have `answer` answer each body, as a `request_model`. `examples` are bodies, by title."""

    async def endpoint(request: Request) -> Response:
        return await service.admission.handle(request, request_model, answer)

    shown: Any = {title: {"value": value} for title, value in examples.items()}

    def described(body: Annotated[request_model, Body(openapi_examples=shown)]) -> None:  # type: ignore[valid-type]
        """Never called: FastAPI would read a body of any size, and would mind its Content-Type."""

    # The first route that matches a path answers it. The second is for the OpenAPI document.
    app.add_route(path, endpoint, ["POST"])
    app.post(
        path,
        name=answer.__name__,
        description=inspect.getdoc(answer),
        response_model=response_model,
        tags=[tag],
    )(described)
    return endpoint
