"""Puts the server's routes together as a FastAPI application."""

from fastapi import FastAPI, Response
from fastapi_offline import FastAPIOffline

from keras_nli.server.responses import handle_errors, json_response
from keras_nli.server.routes import applications, models, page
from keras_nli.server.service import Service
from keras_nli.version import VERSION

_DESCRIPTION = (
    "Natural language inference with keras-nli. The server has no authentication. "
    'Every error is `{"error": MESSAGE}`.'
)


def create_app(service: Service) -> FastAPI:
    # Plain FastAPI's /docs loads its scripts from another host.
    app = FastAPIOffline(
        title=service.settings.name,
        description=_DESCRIPTION,
        version=VERSION,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
    )
    handle_errors(app)
    for group in (models, page, applications):
        group.add_routes(app, service)

    @app.get("/health", tags=["Health"])
    async def health() -> Response:
        """Answers at once, however busy the model is, with the number of requests in the queue."""
        return json_response({"status": "ready", "queue": service.admission.requests})

    return app
