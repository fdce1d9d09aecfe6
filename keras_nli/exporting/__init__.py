"""Exports models as SavedModels, ONNX folders, Transformers checkpoints and copies of runs."""

from collections.abc import Sequence
from typing import Any

FORMATS = ("saved_model", "onnx", "run", "transformers")

# The release of TensorFlow Serving that exports are made for, as its Docker image is tagged.
SERVING_RELEASE = "2.20.0"


def example_row(fields: Sequence[str]) -> dict[str, Any]:
    """One row of a request to a model with these inputs."""
    row = {
        "text": "Where is my order?",
        "premise": "A dog runs.",
        "hypothesis": "An animal moves.",
        "image": {"b64": ""},
    }
    return {name: row[name] for name in fields}
