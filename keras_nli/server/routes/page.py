"""Serves the page where a person tries the model, and the explanation that it shows."""

from dataclasses import replace
from pathlib import Path

import jinja2
from fastapi import Response
from fastapi.responses import HTMLResponse

from keras_nli.errors import UserError
from keras_nli.explanation.explaining import explain_pairs
from keras_nli.exporting import example_row
from keras_nli.inference.engine import Engine
from keras_nli.inference.judge import Judge
from keras_nli.inference.pausing import pause
from keras_nli.server.protocol import Row, row_model
from keras_nli.server.responses import Answer, check_limit
from keras_nli.server.routes.posting import Routes
from keras_nli.server.service import Service

_TEMPLATES = Path(__file__).parents[1] / "templates"


class ExplainResponse(Answer):
    html: str
    """The page that `keras-nli explain` would write."""
    notices: list[str]


def add_routes(routes: Routes, service: Service) -> None:
    settings, inputs = service.settings, service.engine.fields
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("index.html").render(
        settings=settings, inputs=inputs, can_verify=_can_verify(service.engine)
    )

    @routes.api.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def index() -> Response:
        return HTMLResponse(page)

    async def explain(row: Row) -> Response:
        """Explain one pair, given as one row of `instances`."""
        pair = row.pair()
        longest = max(len(pair.premise), len(pair.hypothesis))
        check_limit(longest, settings.max_explained_characters, "characters in one sentence")

        def render(engine: Engine) -> str:
            explanation = explain_pairs(engine, [pair])
            pause()
            # The page names its run, whose path is no business of a client.
            return replace(explanation, run=settings.name).html()

        html, notices = await service.run_job(render)
        return ExplainResponse(html=html, notices=notices).response()

    examples = {"One pair": example_row(inputs)}
    routes.add_post("/explain", explain, row_model(inputs), ExplainResponse, examples, "Explain")


def _can_verify(engine: Engine) -> bool:
    try:
        Judge(engine)
    except UserError:
        return False
    return True
