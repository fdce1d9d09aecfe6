"""Answers TensorFlow Serving's REST protocol under /v1/models: predict, status and metadata."""

import re
from typing import Any

from fastapi import Request, Response
from starlette.exceptions import HTTPException

from keras_nli.errors import UserError
from keras_nli.exporting import example_row
from keras_nli.inference.prediction import Prediction
from keras_nli.server import protocol
from keras_nli.server.protocol import ColumnResponse, PredictRequest, RowResponse
from keras_nli.server.routes.posting import Routes
from keras_nli.server.service import Service
from keras_nli.server.status import VERSION, ModelMetadata, ModelStatus, describe_model

_MODEL_PATH = re.compile(
    r"(?P<name>[^/:]+)"
    r"(?:/versions/(?P<version>[0-9]+)|/labels/(?P<label>[^/:]+))?"
    r"(?P<action>|/metadata|:predict|:classify|:regress)"
)
_TAG = "TensorFlow Serving's protocol"


def add_routes(routes: Routes, service: Service) -> None:
    name, engine = service.settings.name, service.engine
    path = f"/v1/models/{name}"

    async def predict(request: PredictRequest) -> Response:
        """Label pairs. `instances` is answered with `predictions`, and `inputs` with `outputs`.

        The header `Truncated-Rows` counts the rows that were too long for the model, and
        `Rows-With-Photo` those whose photo it used.
        """
        predictions = await service.predict(request.pairs())
        for index, prediction in enumerate(predictions):
            if prediction.error:
                row = f"instances[{index}]" if request.instances else f"inputs, row {index}"
                raise UserError(f"{row}: {prediction.error}")
        # The protocol has no fields for these, and its clients ignore a header.
        headers = {}
        if truncated := sum(each.truncated for each in predictions):
            headers["Truncated-Rows"] = str(truncated)
        if engine.uses_photos:
            headers["Rows-With-Photo"] = str(sum(each.photo == "used" for each in predictions))
        rows = [_outputs(each, engine.labels) for each in predictions]
        answer = RowResponse(predictions=rows) if request.instances else _as_columns(rows)
        return answer.response(headers=headers)

    row = example_row(engine.fields)
    examples = {
        "Row form": {"instances": [row]},
        "Column form": {"inputs": {key: [value] for key, value in row.items()}},
    }
    models = protocol.request_model(engine.fields), RowResponse | ColumnResponse
    routes.add_post(f"{path}:predict", predict, *models, examples, _TAG)

    @routes.api.get(path, tags=[_TAG])
    async def status() -> ModelStatus:
        """The model's state. It is `AVAILABLE`, because the port opens only once it is."""
        return ModelStatus()

    @routes.api.get(f"{path}/metadata", tags=[_TAG])
    async def metadata() -> ModelMetadata:
        """The names, types and shapes of the model's inputs and outputs."""
        return describe_model(name, engine.fields, len(engine.labels))

    @routes.api.api_route(
        "/v1/models/{rest:path}", methods=["GET", "HEAD", "POST"], include_in_schema=False
    )
    async def any_other_model_path(request: Request, rest: str) -> Any:
        match request.method, _action(rest, name):
            case "POST", ":predict":
                return await routes.answer_post(f"{path}:predict", request)
            case "GET" | "HEAD", "":
                return await status()
            case "GET" | "HEAD", "/metadata":
                return await metadata()
        raise UserError(
            f"Malformed request: {request.method} /v1/models/{rest}. "
            f"The model answers POST {path}:predict, GET {path} and GET {path}/metadata."
        )


def _outputs(prediction: Prediction, classes: list[str]) -> protocol.RowOutputs:
    """As in a SavedModel, a pair that the model cannot judge has an empty label, and zeros."""
    probabilities = prediction.probabilities or dict.fromkeys(classes, 0.0)
    outputs = protocol.RowOutputs(
        label=prediction.label or "", probabilities=list(probabilities.values()), classes=classes
    )
    if prediction.warning:
        outputs.warning = prediction.warning
    return outputs


def _as_columns(rows: list[protocol.RowOutputs]) -> ColumnResponse:
    outputs = protocol.ColumnOutputs(
        label=[row.label for row in rows],
        probabilities=[row.probabilities for row in rows],
        classes=[row.classes for row in rows],
    )
    if any(row.warning for row in rows):
        outputs.warning = [row.warning or "" for row in rows]
    return ColumnResponse(outputs=outputs)


def _action(rest: str, name: str) -> str | None:
    """What follows the model and its version in a path, or None if the path is malformed.

    Another model, version or label is refused with the status that TensorFlow Serving gives it.
    """
    found = _MODEL_PATH.fullmatch(rest)
    if not found:
        return None
    if found["name"] != name or (found["version"] or VERSION).lstrip("0") != VERSION:
        raise HTTPException(
            404, f"Servable not found. This server has only version {VERSION} of '{name}'."
        )
    if found["label"]:
        raise UserError("The model's version has no label.")
    return found["action"]
