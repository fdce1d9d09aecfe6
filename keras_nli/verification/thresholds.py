"""Fits the threshold of `verify` on a user's own labelled claims."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from keras_nli.data.cells import CellError
from keras_nli.data.gold import support_of
from keras_nli.data.source import Source
from keras_nli.inference.judge import Judge
from keras_nli.inference.predictor import Predictor
from keras_nli.verification.claim_rows import ClaimRows
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE
from keras_nli.verification.job import VerifyJob
from keras_nli.verification.sentences import language_code


def fit_threshold(
    run: str | Path | Predictor,
    examples: str | Path | Iterable[Any],
    *,
    language: str = LANGUAGE,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> float:
    """The threshold that gives `verify` the best balanced accuracy on labelled claims.

    Args:
        run: A `Predictor`, or anything that `load` accepts.
        examples: A file or a table of `document`, `claim` and `label`, and perhaps `question`.
        language: As for `verify`.
        columns: The column of each field that has an unusual name.
        label_map: "supported" or "unsupported" for each label that is unusual.
        encoding: For a text file, its encoding. By default it is detected.

    Example:
        >>> threshold = keras_nli.fit_threshold(model, "labelled.csv")
        >>> keras_nli.verify(model, answer, document=text, threshold=threshold)
    """
    language = language_code(language)
    examples = list(examples) if isinstance(examples, Iterator) else examples
    source = Source(examples, columns, label_map=label_map, encoding=encoding, name="examples")
    fitting = Fitting(source)
    return fitting.threshold(Judge(run), language)


class Fitting:
    """Labelled claims. Any that no threshold can be fitted on are refused before a model loads."""

    def __init__(self, source: Source) -> None:
        self._rows = ClaimRows(source)
        reader, labels = self._rows.reader, []
        for row in reader:
            try:
                labels.append(support_of(row, source))
            except CellError as error:
                raise reader.error(row, str(error)) from None
        if not {True, False} <= set(labels):
            problem = "fitting a threshold needs a label column with both 1 (supported) and 0."
            raise reader.error(None, problem)
        self._count = len(labels)

    def threshold(self, judge: Judge, language: str) -> float:
        job, reader = VerifyJob(self._rows, judge, CLAIM_THRESHOLD, language), self._rows.reader
        deque(job.results(self._count), maxlen=0)
        metrics = job.summary.metrics()
        if metrics["roc_auc"] <= 0.5:
            raise reader.error(
                None,
                f"the labels run against the scores (ROC AUC {metrics['roc_auc']:.0%}), so no "
                f"threshold fits them. {job.summary.reversed_labels()}",
            )
        reader.tell(
            "the threshold {best_threshold} fits these {count:,} claims best, with a balanced "
            "accuracy of {best_balanced_accuracy:.1%}.".format(**metrics)
        )
        return float(metrics["best_threshold"])
