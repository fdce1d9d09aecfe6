"""Puts the server's routes together as a FastAPI application."""

from typing import Literal

from fastapi import Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from keras_nli.errors import UserError
from keras_nli.server.connections import DiscardUnreadBody
from keras_nli.server.origins import OriginCheck
from keras_nli.server.responses import Answer, Error, answer_error
from keras_nli.server.routes import classify, models, page, verify
from keras_nli.server.routes.posting import Routes
from keras_nli.server.service import Service
from keras_nli.version import VERSION

_DESCRIPTION = "Natural language inference with keras-nli. The server has no authentication."
_ERRORS = {
    "4XX": "400: a malformed request, row or photo. 403: a foreign Origin or Host. 404: another "
    "model or version. 408: a body that is too slow. 413: past one of the server's limits. 415: "
    "a Content-Encoding other than gzip.",
    "5XX": "500: the model failed. 503: the queue is full, or the server is stopping.",
}


class Health(Answer):
    status: Literal["ready"]
    queue: int
    """The requests that are being received, are waiting or are being answered."""


def create_app(service: Service, loopback: bool) -> ASGIApp:
    """The application. `loopback` says whether only this machine can reach it."""
    settings = service.settings
    # Plain FastAPI's /docs loads its scripts from another host. Every address in ours is relative,
    # so that it also works under a proxy's prefix.
    app = FastAPIOffline(
        title=settings.name,
        description=_DESCRIPTION,
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        static_url="/static",
        servers=[{"url": "."}],
        redirect_slashes=False,
        responses={code: {"model": Error, "description": text} for code, text in _ERRORS.items()},
    )
    app.add_exception_handler(HTTPException, answer_error)
    app.add_exception_handler(UserError, answer_error)
    routes = Routes(app, service.admission)
    for group in (models, page, classify, verify):
        group.add_routes(routes, service)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return get_swagger_ui_html(
            title=f"The API of {settings.name}",
            openapi_url="openapi.json",
            swagger_js_url="static/swagger-ui-bundle.js",
            swagger_css_url="static/swagger-ui.css",
            swagger_favicon_url="data:,",
            swagger_ui_parameters={"validatorUrl": None},
        )

    @app.head("/health", include_in_schema=False)
    @app.get("/health", tags=["Health"])
    async def health() -> Health:
        """Answers at once, however busy the model is."""
        return Health(status="ready", queue=service.admission.requests)

    checked = OriginCheck(routes, settings.allowed_hosts, loopback)
    return DiscardUnreadBody(checked, settings.max_body_seconds)
