"""The former name of `open_encoder`, for the callers that have not moved yet."""

from typing import Any

from keras_nli.encoders.families import open_encoder


class Checkpoint:
    def __new__(cls, source: str, shape_only: bool = False) -> Any:
        encoder: Any = open_encoder(source, shape_only)
        encoder.shape = {"positions": encoder.max_length}
        return encoder
