"""Answers TensorFlow Serving's REST protocol under /v1/models: predict, status and metadata."""

import re
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from keras_nli.errors import UserError
from keras_nli.server import openapi
from keras_nli.server.openapi import NUMBER, STRING, list_of, object_of
from keras_nli.server.responses import json_response
from keras_nli.server.rows import SIGNATURE, read_request, row_name
from keras_nli.server.service import Service

# A process serves one model, so it has one version, numbered as a first export is.
_VERSION = "1"
_MODEL_PATH = re.compile(
    r"(?P<name>[^/:]+)"
    r"(?:/versions/0*(?P<version>[0-9]+)|/labels/(?P<label>[^/:]+))?"
    r"(?P<action>|/metadata|:predict|:classify|:regress)"
)
_TAGS: list[Any] = ["TensorFlow Serving's protocol"]


def add_routes(app: FastAPI, service: Service) -> None:
    name, labels = service.settings.name, list(service.predictor.labels)
    path = f"/v1/models/{name}"

    async def predict(request: Request) -> Response:
        """Label pairs. `instances` is answered with `predictions`, and `inputs` with `outputs`."""
        async with service.admission.admit(request) as content:
            pairs = read_request(content, service.inputs, service.settings.max_rows)
            predictions = await service.worker.predict(pairs)
        rows = []
        for index, prediction in enumerate(predictions):
            if prediction.probabilities is None:
                raise UserError(f"{row_name(content, index)}: {prediction.error}")
            scores = [prediction.probabilities[label] for label in labels]
            rows.append({"label": prediction.label, "probabilities": scores, "classes": labels})
        # The protocol has no field for this, and its clients ignore a header.
        truncated = sum(prediction.truncated for prediction in predictions)
        headers = {"Truncated-Rows": str(truncated)} if truncated else None
        if "instances" in content:
            return json_response({"predictions": rows}, headers=headers)
        outputs = ("label", "probabilities", "classes")
        columns = {output: [row[output] for row in rows] for output in outputs}
        return json_response({"outputs": columns}, headers=headers)

    # The first, a plain Starlette route, answers: it skips FastAPI's search for parameters, which
    # a small model would notice. The second puts the same function in the OpenAPI document.
    app.add_route(f"{path}:predict", predict, ["POST"])
    app.post(f"{path}:predict", tags=_TAGS, openapi_extra=_describe_predict(service))(predict)

    @app.get(path, tags=_TAGS)
    async def status() -> Response:
        """The model's state. It is `AVAILABLE`, because the port opens only once it is."""
        healthy = {"error_code": "OK", "error_message": ""}
        version = {"version": _VERSION, "state": "AVAILABLE", "status": healthy}
        return json_response({"model_version_status": [version]})

    @app.get(f"{path}/metadata", tags=_TAGS)
    async def metadata() -> Response:
        """The names, types and shapes of the model's inputs and outputs."""
        signatures = {SIGNATURE: _signature(service.inputs, len(labels))}
        return json_response(
            {
                "model_spec": {"name": name, "signature_name": "", "version": _VERSION},
                "metadata": {"signature_def": {"signature_def": signatures}},
            }
        )

    @app.api_route("/v1/models/{rest:path}", methods=["GET", "POST"], include_in_schema=False)
    async def any_other_model_path(request: Request, rest: str) -> Response:
        action = _action(rest, name)
        if (request.method, action) == ("POST", ":predict"):
            return await predict(request)
        if (request.method, action) == ("GET", ""):
            return await status()
        if (request.method, action) == ("GET", "/metadata"):
            return await metadata()
        raise UserError(
            f"Malformed request: {request.method} /v1/models/{rest}. "
            f"The model answers POST {path}:predict, GET {path} and GET {path}/metadata."
        )


def _action(rest: str, name: str) -> str | None:
    """What follows the model and its version in a path, or None if the path is malformed.

    Another model, version or label is refused with the status that TensorFlow Serving gives it.
    """
    found = _MODEL_PATH.fullmatch(rest)
    if not found:
        return None
    if found["name"] != name or found["version"] not in (None, _VERSION):
        raise HTTPException(
            404, f"Servable not found. This server has only version {_VERSION} of '{name}'."
        )
    if found["label"]:
        raise UserError("The model's version has no label.")
    return found["action"]


def _signature(inputs: list[str], classes: int) -> dict[str, Any]:
    """The SavedModel's `SignatureDef` as JSON, apart from the names of its graph's tensors."""
    return {
        "inputs": {name: _tensor(f"{SIGNATURE}_{name}", "DT_STRING", [-1]) for name in inputs},
        "outputs": {
            "label": _tensor("label", "DT_STRING", [-1]),
            "probabilities": _tensor("probabilities", "DT_FLOAT", [-1, classes]),
            "classes": _tensor("classes", "DT_STRING", [-1, classes]),
        },
        "method_name": "tensorflow/serving/predict",
        "defaults": {},
    }


def _tensor(name: str, dtype: str, shape: list[int]) -> dict[str, Any]:
    dimensions = [{"size": str(size), "name": ""} for size in shape]
    return {
        "dtype": dtype,
        "tensor_shape": {"dim": dimensions, "unknown_rank": False},
        "name": f"{name}:0",
    }


def _describe_predict(service: Service) -> dict[str, Any]:
    max_rows = service.settings.max_rows
    inputs = openapi.input_schemas(service.inputs)
    outputs = {"label": STRING, "probabilities": list_of(NUMBER), "classes": list_of(STRING)}

    def either_form(rows: str, columns: str, fields: dict[str, openapi.Schema]) -> openapi.Schema:
        lists = {name: list_of(field, maxItems=max_rows) for name, field in fields.items()}
        row_form = object_of(**{rows: list_of(object_of(**fields), maxItems=max_rows)})
        return {"oneOf": [row_form, object_of(**{columns: object_of(**lists)})]}

    row = openapi.example_row(service.inputs)
    examples = {
        "Row form": {"instances": [row]},
        "Column form": {"inputs": {name: [value] for name, value in row.items()}},
    }
    return openapi.operation(
        either_form("instances", "inputs", inputs),
        examples,
        either_form("predictions", "outputs", outputs),
    )
