"""Answers the POST routes, whose bodies must be read within the server's limits."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from keras_nli.server.admission import Admission
from keras_nli.server.responses import answer_error

_Answerer = Callable[[Any], Awaitable[Response]]


class Routes:
    """An ASGI application that answers the POST routes itself, and leaves the rest to FastAPI.

    FastAPI only describes those routes. It would read a body of any size, mind its Content-Type,
    and take a good part of a small model's time.
    """

    def __init__(self, api: FastAPI, admission: Admission) -> None:
        self.api, self._admission = api, admission
        self._posts: dict[str, tuple[type[BaseModel], _Answerer]] = {}

    def add_post(
        self,
        path: str,
        answer: _Answerer,
        request: Any,
        response: Any,
        examples: dict[str, Any],
        tag: str,
    ) -> None:
        """Add a route, with the models of its two bodies and example requests by their titles."""
        self._posts[path] = request, answer
        shown: Any = {title: {"value": value} for title, value in examples.items()}

        @self.api.post(
            path,
            name=answer.__name__,
            description=inspect.getdoc(answer),
            response_model=response,
            tags=[tag],
        )
        def described(body: Annotated[request, Body(openapi_examples=shown)]) -> None: ...

    async def answer_post(self, path: str, request: Request) -> Response:
        try:
            return await self._admission.handle(request, *self._posts[path])
        except Exception as error:
            return await answer_error(request, error)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "POST" and scope["path"] in self._posts:
            response = await self.answer_post(scope["path"], Request(scope, receive))
            await response(scope, receive, send)
        else:
            await self.api(scope, receive, send)
