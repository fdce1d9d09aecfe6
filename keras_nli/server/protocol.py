"""Describes the bodies of TensorFlow Serving's `:predict`, in its row form and its column form.

What TensorFlow Serving refuses is refused here too, so a client of this server works with that one.
"""

import base64
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, create_model, model_validator

from keras_nli.data.pair import Pair
from keras_nli.server.bodies import Closed, at_most, valid_unicode
from keras_nli.server.responses import Answer

SIGNATURE = "serving_default"


class Base64(Closed):
    b64: str
    """Standard base64. Its line breaks and its padding are optional."""


def _is_base64(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("b64"), str)


def _decode(value: dict[str, str]) -> bytes:
    try:
        digits = value["b64"].encode("ascii").translate(None, b" \t\r\n")
        return base64.b64decode(digits + b"=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise ValueError("Input is not standard base64") from None


def _sentence(value: Any) -> Any:
    return _decode(value).decode(errors="replace") if _is_base64(value) else valid_unicode(value)


def _photo(value: Any) -> bytes:
    """A photo's bytes. It is never a string, which the model would take for a file's name."""
    if _is_base64(value):
        return _decode(value)
    if value == "":
        return b""
    raise ValueError(
        'Input should be a photo\'s bytes as {"b64": "..."}, or "" for no photo. '
        "The server reads no path and no address"
    )


_Sentence = Annotated[str, BeforeValidator(_sentence, json_schema_input_type=str | Base64)]
_Photo = Annotated[
    bytes,
    BeforeValidator(_photo, json_schema_input_type=Base64 | Literal[""]),
    Field(description="A JPEG, PNG, WebP, GIF or BMP file. Empty means no photo."),
]
_INPUT_TYPES = {"text": _Sentence, "premise": _Sentence, "hypothesis": _Sentence, "image": _Photo}


def _pair(text: str = "", premise: str = "", hypothesis: str = "", image: bytes = b"") -> Pair:
    return Pair(text or premise, hypothesis, image=image or None)


class _Inputs(BaseModel):
    """An object with a key for each of the model's inputs."""

    @model_validator(mode="before")
    @classmethod
    def _check_names(cls, given: Any) -> Any:
        names = cls.__pydantic_fields__
        if not isinstance(given, dict) or _is_base64(given):
            # A model of one input may leave the name out.
            return dict.fromkeys(names, given) if len(names) == 1 else given
        if "image" in names and "image" not in given:
            raise ValueError("The key 'image' is missing. For no photo, send \"\"")
        return given


class Row(_Inputs, Closed):
    def pair(self) -> Pair:
        return _pair(**vars(self))


class Columns(_Inputs):
    """In this form, TensorFlow Serving ignores keys that are not inputs of the model."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len({len(column) for column in vars(self).values()}) > 1:
            lengths = ", ".join(f"{name} has {len(column)}" for name, column in vars(self).items())
            raise ValueError(f"The inputs differ in length: {lengths}")
        return self

    def pairs(self) -> list[Pair]:
        names, rows = vars(self).keys(), zip(*vars(self).values(), strict=True)
        return [_pair(**dict(zip(names, row, strict=True))) for row in rows]


class PredictRequest(BaseModel):
    signature_name: Literal["", "serving_default"] = ""
    instances: list[Row] | None = None
    inputs: Columns | None = None

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if (self.instances is None) == (self.inputs is None):
            raise ValueError("Give either 'instances' (row form) or 'inputs' (column form)")
        return self

    def pairs(self) -> list[Pair]:
        return self.inputs.pairs() if self.inputs else [row.pair() for row in self.instances or []]


@cache
def row_model(inputs: tuple[str, ...]) -> type[Row]:
    """One row, for a model with these inputs."""
    fields: Any = {name: (_INPUT_TYPES[name], ...) for name in inputs}
    return create_model("Row", __base__=Row, **fields)


def request_model(inputs: tuple[str, ...]) -> type[PredictRequest]:
    """A whole request, for a model with these inputs."""
    fields: Any = {name: (_list_of(_INPUT_TYPES[name]), ...) for name in inputs}
    columns = create_model("Columns", __base__=Columns, **fields)
    rows = _list_of(row_model(inputs), min_length=1)
    forms: Any = {"instances": (rows | None, None), "inputs": (columns | None, None)}
    description = "Holds either `instances` (the row form) or `inputs` (the column form)."
    return create_model("PredictRequest", __base__=PredictRequest, __doc__=description, **forms)


def _list_of(item: Any, min_length: int = 0) -> Any:
    return Annotated[list[item], Field(min_length=min_length), at_most("max_rows", "rows")]


class RowOutputs(Answer):
    label: str
    probabilities: list[float]
    classes: list[str]
    """The class of each probability."""
    warning: str | None = None
    """Present only if the model is unsuited to this row, as to a script that it cannot read."""


class ColumnOutputs(Answer):
    label: list[str]
    probabilities: list[list[float]]
    classes: list[list[str]]
    warning: list[str] | None = None
    """Present only if some row has a warning. It is empty for the other rows."""


class RowResponse(Answer):
    predictions: list[RowOutputs]


class ColumnResponse(Answer):
    outputs: ColumnOutputs
