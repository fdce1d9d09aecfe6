"""Chooses how a model sorts texts: as an NLI model, or as the classifier that it is."""

from dataclasses import replace
from pathlib import Path

from keras_nli.classification.options import Options
from keras_nli.classification.trained import Trained
from keras_nli.classification.zero_shot import ZeroShot
from keras_nli.data.source import Source
from keras_nli.data.texts import TextRows
from keras_nli.errors import UserError
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.inference.predictor import Predictor
from keras_nli.inference.provenance import provenance_of
from keras_nli.recipe.schema import Reading
from keras_nli.runs.resolving import resolve_model

Sorter = ZeroShot | Trained

NO_CLASSES = "Give the classes. Only a classifier that `fit` has trained has its own."


def sorter_of(engine: Engine, options: Options) -> Sorter:
    return Trained(engine, options) if engine.reads_texts else ZeroShot(engine, options)


def own_classes(engine: Engine) -> list[str]:
    if not engine.reads_texts:
        raise UserError(NO_CLASSES)
    return engine.labels


def settings_of(run: str | Path | Predictor) -> Reading:
    """How the model's files are read. It is not loaded for this, so that refusals come first."""
    if isinstance(run, Predictor):
        return engine_of(run).provenance.settings
    return provenance_of(resolve_model(run)).settings


def rows_of(source: Source, settings: Reading) -> TextRows:
    """A reader of the texts. A classifier's are read as its training file was."""
    trained = Source(None, **settings.reading) if settings.single_texts else None
    return TextRows(replace(source, defaults=trained))
