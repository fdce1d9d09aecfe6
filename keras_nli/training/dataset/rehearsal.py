"""Tries the first rows of a recipe's local files, so that a mistake shows before any slow work."""

from contextlib import suppress
from itertools import islice

from keras_nli import console
from keras_nli.data import corpora
from keras_nli.data.captions import read_captions
from keras_nli.data.photos import photo_problem
from keras_nli.data.reader import PairReader
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.readers import reader_for, test_sources, training_sources, validation_source
from keras_nli.storage import hub
from keras_nli.text.vectors import check_vectors
from keras_nli.training.dataset.input_files import learned_from
from keras_nli.training.dataset.photo_features import find_photos, refuse_photos
from keras_nli.training.dataset.preparation import linked_photos
from keras_nli.training.dataset.reading import Rules, read_recipe_pairs

_ROWS = 1000
_PHOTOS = 50


def rehearse(recipe: Recipe, rules: Rules, uses_photos: bool) -> None:
    """Raise the error that preparing the data would, as far as the first rows show it."""
    data, files = recipe.data, learned_from(recipe)
    vectors = files.get("text.vectors")
    if vectors and not corpora.is_named(vectors) and not hub.is_encoder(vectors):
        check_vectors(corpora.resolve(vectors))

    tests = {name: test for name, test in data.test.items() if not corpora.is_named(str(test))}
    recipe = recipe.model_copy(update={"data": data.model_copy(update={"test": tests})})
    with console.recording():  # The real reading gives the notices.
        if any(corpora.is_named(x) for key, x in files.items() if not key.startswith("text.")):
            _read_local_files(recipe, rules)
            return
        with suppress(UserError):
            _read(recipe, rules, uses_photos, _ROWS)
            return
    # First rows can mislead, as in a file that is sorted by label, so the whole files decide.
    # Their notices are shown, since they may explain the error.
    _read(recipe, rules, uses_photos, None)


def _read(recipe: Recipe, rules: Rules, uses_photos: bool, limit: int | None) -> None:
    reading = read_recipe_pairs(recipe, rules, limit)
    if uses_photos:
        name = linked_photos(reading.train).name
        splits = {"train": reading.train + reading.unlabelled, "validation": reading.validation}
        found = find_photos(recipe, {split: list(map(name, x)) for split, x in splits.items()})
        first = islice(filter(None, dict.fromkeys(found["train"] + found["validation"])), _PHOTOS)
        refuse_photos({file: why for file in first if (why := photo_problem(file))})


def _read_local_files(recipe: Recipe, rules: Rules) -> None:
    """Read each local file alone. The rest would have to be downloaded or unpacked first."""
    data = recipe.data
    labelled = [*training_sources(data, rules.numbers), validation_source(data)]
    for source in filter(None, labelled):
        if not corpora.is_named(source.path):
            list(islice(PairReader(source, accepted=data.labels, inputs=data.inputs), _ROWS))
    unlabelled = [Source(file, key=None) for file in recipe.train.distillation.unlabelled]
    for source in [*test_sources(data).values(), *unlabelled]:
        if not corpora.is_named(source.path):
            list(islice(reader_for(source, data, None, inputs=data.inputs), _ROWS))
    if captions := recipe.images.used_captions:
        read_captions(captions, legacy_encoding=data.encoding, key="data")
