"""Provides the pairs with which an int8 export is calibrated and measured."""

from collections.abc import Sequence
from os import PathLike

from keras_nli.data.pair import Pair
from keras_nli.data.reader import PairReader
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.evaluation.test_sets import Labelled, TestSet, read_test_sets
from keras_nli.inference.engine import Engine
from keras_nli.inference.reference import awkward_pairs
from keras_nli.recipe.loading import members_of
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.readers import training_sources, validation_source
from keras_nli.runs.upgrade import hold_out_of

_CALIBRATION_PAIRS = 128


def calibration_pairs(validation: Sequence[Pair]) -> list[Pair]:
    """The awkward pairs, and some from all over the validation set."""
    return [*awkward_pairs(), *validation[:: -(-len(validation) // _CALIBRATION_PAIRS)]]


def read_validation(engine: Engine, source: Labelled | None, reading: Source) -> TestSet:
    """The labelled pairs of `source`, or else those that the run was validated on."""
    if engine.scorer.multi_label:
        raise UserError("--int8 measures accuracy, so it is not for a multi-label classifier.")
    if source is not None:
        name = str(source) if isinstance(source, str | PathLike) else "the given pairs"
        return next(read_test_sets(engine, {name: source}, reading=reading))

    advice = "Name a file of labelled pairs with --validation, such as --validation snli:dev."
    if engine.reads_texts:
        raise UserError("--int8 needs labelled texts. Name a file of them with --validation.")
    if not isinstance(run := engine.provenance.stored, RunFolder):
        raise UserError(f"--int8 needs pairs, and {engine.name} has none of its own. {advice}")
    try:
        pairs = _own_validation(engine, run)
    except UserError as error:
        raise UserError(
            f"The validation pairs of {engine.name} cannot be read. {error}\n{advice}"
        ) from None
    if not pairs:
        raise UserError(f"{engine.name} has no validation pairs. {advice}")
    return TestSet("the run's validation set", None, pairs, engine.labels, skipped=0)


def _own_validation(engine: Engine, run: RunFolder) -> list[Pair]:
    def read(source: Source) -> list[Pair]:
        return list(PairReader(source, accepted=engine.labels, inputs=engine.inputs))

    (recipe,), numbers = members_of(run.recipe()), engine.provenance.numbered_labels()
    if source := validation_source(recipe.data, numbers):
        return read(source)
    pairs = [pair for source in training_sources(recipe.data, numbers) for pair in read(source)]
    hold_out = hold_out_of(run.manifest().first_format)
    _, held = hold_out(pairs, recipe.data.validation_share, recipe.seed)
    return held
