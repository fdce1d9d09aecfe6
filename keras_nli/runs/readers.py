"""Turns a recipe's `data` into sources, and applies it to other files that a run is given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from keras_nli.data.labels import THREE_CLASSES, fold_label, is_number
from keras_nli.data.pair_columns import SENTENCES
from keras_nli.data.reader import PairReader
from keras_nli.data.source import Source
from keras_nli.data.texts import TextReader
from keras_nli.recipe.schema import Data, File, Reading

# The class of each integer label in a run's training file.
Numbers = Mapping[str, str] | None


def training_sources(data: Data, numbers: Numbers = None) -> list[Source]:
    """The sources of `data.train`. Each takes from `data` the settings that it does not give."""
    shared = Source(
        None,
        data.columns,  # type: ignore[arg-type]
        data.labels,
        data.label_map,
        key="data" if isinstance(data.train, str) else "data.train",
        defaults=Source(None, label_map=numbers, encoding=data.encoding),
    )
    files = data.train if isinstance(data.train, list) else [data.train]
    return [_source(file, shared) for file in files]


def validation_source(data: Data, numbers: Numbers = None) -> Source | None:
    """The source of `data.validation`, whose labels are read as the training file's are."""
    if not data.validation:
        return None
    trained = Source(None, **data.reading)
    own_order = isinstance(data.validation, File) and data.validation.labels
    label_map = _trained_map(trained, numbers, bool(own_order))
    shared = Source(
        None,
        labels=data.labels,
        label_map=data.label_map,
        key="data.validation",
        defaults=replace(trained, labels=None, label_map=label_map),
    )
    return _source(data.validation, shared)


def test_sources(data: Data) -> dict[str, Source]:
    """The sources of `data.test`, with only their own settings. `reader_for` adds the run's."""
    return {
        name: _source(file, Source(None, key=f"data.test.{name}"))
        for name, file in data.test.items()
    }


def reader_for(
    source: Source,
    data: Reading,
    classes: Sequence[str] | None,
    *,
    inputs: Collection[str] = SENTENCES,
    numbered_labels: Numbers = None,
    keep_gold: bool = False,
) -> PairReader | TextReader:
    """A reader of labelled pairs of a run's `classes` or, given `None`, of every row.

    The run's `data` and `numbered_labels` are defaults, used where they fit the file. The source's
    own settings take precedence. A reader of every row applies those about labels only with
    `keep_gold`.
    """
    trained = Source(None, **data.reading)
    if "hypothesis" not in inputs:
        return TextReader(replace(source, defaults=trained), classes)
    label_map = _trained_map(trained, numbered_labels, bool(source.labels))
    if not classes and keep_gold:
        source = replace(source, defaults=replace(trained, label_map=label_map))
        return PairReader(source, labelled=False, inputs=inputs)
    if not classes:
        source = replace(
            source, labels=None, defaults=replace(trained, labels=None, label_map=None)
        )
        return PairReader(source, labelled=False, inputs=inputs)
    # A three-class model can be scored on a two-class set.
    merged = ["not_entailment"] if set(classes) == set(THREE_CLASSES) else []
    order = data.labels and list(dict.fromkeys([*data.labels, *merged]))
    source = replace(source, defaults=replace(trained, labels=order, label_map=label_map))
    return PairReader(source, accepted=[*classes, *merged], inputs=inputs)


def numbers_to_keep(reader: PairReader, data: Data) -> dict[str, str]:
    """The class of each integer label in a training file, unless `data.labels` says the same."""
    follows_recipe = data.labels and reader.source.labels == data.labels
    return {} if follows_recipe else dict(sorted(reader.numbers.items()))


def _source(file: str | File, shared: Source) -> Source:
    own = file.model_dump(exclude_none=True) if isinstance(file, File) else {"path": file}
    return replace(shared, **own)


def _trained_map(trained: Source, numbers: Numbers, has_own_order: bool) -> dict[str, str]:
    """The class of each value in the training file, but for numbers if a file orders its own."""
    label_map = {**(numbers or {}), **(trained.label_map or {})}
    return {
        x: name for x, name in label_map.items() if not (has_own_order and is_number(fold_label(x)))
    }
