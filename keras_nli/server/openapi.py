"""Describes routes for the OpenAPI document.

The routes read their own bodies, to keep to the server's limits and to TensorFlow Serving's
protocol, so FastAPI cannot work these descriptions out.
"""

from typing import Any

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}

_ERRORS = {
    "400": "The request is malformed, or one of its rows or photos is.",
    "413": "The request is past one of the server's limits.",
    "503": "The server's queue is full.",
}


def list_of(item: Schema, **keywords: Any) -> Schema:
    return {"type": "array", "items": item, **keywords}


def object_of(**properties: Schema) -> Schema:
    """An object that has all of these properties."""
    return {"type": "object", "properties": properties, "required": list(properties)}


def input_schemas(inputs: list[str]) -> dict[str, Schema]:
    """The schema of one value of each input of the serving signature."""
    photo = {
        "description": "A JPEG, PNG, WebP, GIF or BMP file in standard base64. Empty means none.",
        "oneOf": [object_of(b64=STRING), {"const": ""}],
    }
    return {name: photo if name == "image" else STRING for name in inputs}


def example_row(inputs: list[str]) -> dict[str, Any]:
    row = {"premise": "A dog runs.", "hypothesis": "An animal moves.", "image": {"b64": ""}}
    return {name: row[name] for name in inputs}


def operation(request: Schema, examples: dict[str, Any], response: Schema) -> dict[str, Any]:
    """The `openapi_extra` of a POST route, with example requests by their titles."""
    shown = {title: {"value": value} for title, value in examples.items()}
    responses = {"200": {"description": "The answer.", "content": _json(response)}}
    for status, description in _ERRORS.items():
        responses[status] = {"description": description, "content": _json(object_of(error=STRING))}
    return {
        "requestBody": {"required": True, "content": _json(request, examples=shown)},
        "responses": responses,
    }


def _json(schema: Schema, **fields: Any) -> dict[str, Any]:
    return {"application/json": {"schema": schema, **fields}}
