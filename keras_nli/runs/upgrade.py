"""Brings what earlier versions stored up to today's format, in memory, as a run is read.

Each function fills in what is missing, and leaves today's files as they are. A copy of an old run
has today's format number but the old files, so the number alone does not say what is missing.

| Before format | A run |
|---|---|
| 2 | Scaled each region of a photo to unit length, and did not say so |
| 2 | Recorded fewer figures, no meaning of integer labels, and no checksum of tables.json |
| 2 | Approximated an encoder's tokenizer. `TextAssets` still reads those tables |
| 3 | Held out pairs by premise and photo alone, and read 1 as not_entailment in a file of claims |
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from keras_nli import console, storage
from keras_nli.data import corpora
from keras_nli.data.pair import Pair
from keras_nli.data.reader import PairReader
from keras_nli.data.split import KeptAndHeld, hold_out, hold_out_by_premise
from keras_nli.errors import UserError
from keras_nli.recipe.resolving import each_member
from keras_nli.recipe.schema import Data
from keras_nli.runs.readers import numbers_to_keep, training_sources

Values = dict[str, Any]


def manifest(values: Any) -> Any:
    """Record the format in which the run was started, before resuming raises its `format`."""
    if isinstance(values, dict) and "format" in values:
        return {"first_format": values["format"], **values}
    return values


def keeps_old_reading(first_format: int) -> bool:
    """Whether a run resumes with its stored integer labels, and with its looser hold-out."""
    return first_format < 3


def hold_out_of(first_format: int) -> Callable[[Sequence[Pair], float, int], KeptAndHeld]:
    """The function that holds out a run's validation pairs."""
    return hold_out_by_premise if keeps_old_reading(first_format) else hold_out


def recipe(values: Values) -> Values:
    if "members" in values:
        return each_member(values, recipe)
    images = values.get("images")
    if isinstance(images, dict) and images.get("backbone"):
        return {**values, "images": {"scaling": "unit_length", **images}}
    return values


def backbone_settings(values: Values) -> Values:
    return {"unit_length": True, **values}


def history(logs: list[dict[str, float]]) -> dict[str, list[float | None]]:
    """Each figure's values by epoch. The first epochs of a resumed run may lack newer figures."""
    return {name: [each.get(name) for each in logs] for name in logs[-1]}


def numbered_labels(data: Data, checksum: str | None) -> dict[str, str]:
    """Read the class of each integer label from the training file, if that is still the same."""
    (source,) = training_sources(data)
    if not checksum or corpora.is_named(source.path):
        return {}
    with console.recording(), suppress(UserError):
        reader = PairReader(source, inputs=data.inputs)
        for _ in reader:
            if not reader.numbers:
                return {}
        if storage.checksum(reader.path) == checksum:
            return numbers_to_keep(reader, data)
    return {}
