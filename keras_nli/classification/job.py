"""Describes the work of `classify` to the writer of results, for the command."""

from collections.abc import Callable, Mapping
from typing import Any

from keras_nli.classification.classes import Text
from keras_nli.classification.options import Options
from keras_nli.classification.result import Classification
from keras_nli.classification.sorters import Sorter
from keras_nli.classification.summary import Summary
from keras_nli.data.results import Job, Output, Result
from keras_nli.data.rows import Row, RowReader
from keras_nli.inference.judge import PAIRS_AT_ONCE
from keras_nli.storage import hub


def write_classes(
    output: Output, sorter: Sorter, reader: RowReader, classes: Mapping[str, str]
) -> None:
    """Classify every row, write the results, and tell their score."""
    options, summary = sorter.options, Summary(reader, sorter)
    is_zero_shot = not sorter.engine.reads_texts

    def answer(rows: list[Row]) -> list[Result]:
        texts = (Text(row.id, row["text"], classes) for row in rows)
        return [result.as_dict() for result in sorter.classify(texts)]

    def depends_on() -> dict[str, Any]:
        has_encoder = is_zero_shot and options.needs_encoder
        encoder = hub.checksum(str(options.shortlist_encoder)) if has_encoder else None
        return {
            "the model": sorter.engine.provenance.identity(),
            "the list of classes": list(classes.items()),
            "the shortlist's encoder": encoder,
        }

    pairs_for_a_text = min(len(classes), options.shortlist or len(classes)) if is_zero_shot else 1
    job = Job(
        reader,
        answer,
        _columns(classes, options),
        depends_on,
        block_rows=max(1, PAIRS_AT_ONCE // pairs_for_a_text),
        each=lambda row, result: summary.add(row, classes, Classification(**result)),
    )
    output.write(job)
    summary.tell()


def _columns(classes: Mapping[str, str], options: Options) -> dict[str, Callable[[Result], Any]]:
    """The columns that a table adds to the input's."""

    def score_of(name: str) -> Callable[[Result], Any]:
        return lambda result: result["scores"].get(name)

    columns = {"predicted_label": lambda result: result["label"]}
    if options.multi_label:
        columns["predicted_labels"] = lambda result: "|".join(result["labels"])
    if options.needs_fit:
        columns["prediction_fit"] = lambda result: result.get("fit")
    columns |= {f"score_{name}": score_of(name) for name in classes}
    return columns | {"prediction_truncated": lambda result: result.get("truncated", False)}
