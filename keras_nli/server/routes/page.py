"""Serves the page where a person tries a pair, and the explanation that it shows."""

from dataclasses import replace
from pathlib import Path

import jinja2
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse

import keras_nli
from keras_nli.server import openapi
from keras_nli.server.openapi import STRING, list_of, object_of
from keras_nli.server.responses import check_limit, json_response
from keras_nli.server.rows import read_row
from keras_nli.server.service import Service

_TEMPLATES = Path(__file__).parents[1] / "templates"


def add_routes(app: FastAPI, service: Service) -> None:
    settings = service.settings
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("index.html").render(settings=settings, inputs=service.inputs)
    description = openapi.operation(
        object_of(**openapi.input_schemas(service.inputs)),
        {"One pair": openapi.example_row(service.inputs)},
        object_of(html=STRING, notices=list_of(STRING)),
    )

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return HTMLResponse(page)

    @app.post("/explain", tags=["Explanation"], openapi_extra=description)
    async def explain(request: Request) -> Response:
        """Explain one pair. `html` is the page that `keras-nli explain` would write."""
        async with service.admission.admit(request) as content:
            pair = read_row(content, service.inputs, "The request")
            longest = max(len(pair.premise), len(pair.hypothesis))
            check_limit(longest, settings.max_explained_characters, "characters in one sentence")

            def render() -> str:
                explanation = keras_nli.explain(service.predictor, pairs=[pair])
                # The page names its run, whose path is no business of a client.
                return replace(explanation, run=settings.name).html()

            html, notices = await service.worker.run_alone(render)
        return json_response({"html": html, "notices": notices})
