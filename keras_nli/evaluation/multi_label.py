"""Scores a classifier that gives a text any number of classes."""

from dataclasses import replace
from itertools import compress
from typing import Any

from keras_nli.data.pair import Pair
from keras_nli.data.source import Source
from keras_nli.data.texts import TextReader
from keras_nli.errors import UserError
from keras_nli.evaluation.metrics import Tally, interval
from keras_nli.inference.engine import Engine


def multi_label_figures(engine: Engine, source: Source) -> dict[str, Any]:
    """A `Tally`'s figures, for the classes that reach 0.5."""
    trained = Source(None, **engine.provenance.settings.reading)
    reader = TextReader(replace(source, defaults=trained), engine.labels)
    rows = list(reader.labelled(multi_label=True))
    reader.tell_skipped()
    if not any(gold for _, gold in rows):
        raise UserError(f"{reader.path} holds no labelled texts.")
    texts, tally = [Pair(row["text"], "") for row, _ in rows], Tally()
    engine.warn_if_unsuited(texts)
    scores = engine.score(texts)
    engine.tell_truncated(len(scores.truncated))
    for (_, gold), probabilities in zip(rows, scores.probabilities, strict=True):
        tally.add(gold, list(compress(engine.labels, probabilities >= 0.5)))
    figures = tally.figures()
    return figures | {
        "interval": interval(round(figures["accuracy"] * len(rows)), len(rows)),
        "skipped": reader.skipped.total(),
        "truncated": len(scores.truncated),
    }
