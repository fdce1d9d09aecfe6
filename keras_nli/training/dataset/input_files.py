"""Lists the files and pretrained models that a recipe learns from, and checksums them."""

import numpy as np

from keras_nli import storage
from keras_nli.data import corpora
from keras_nli.encoders.word_vectors import encoder_vectors
from keras_nli.inference.pretrained import needs_converting
from keras_nli.recipe.schema import Recipe, TextSettings
from keras_nli.runs.folder import RunFolder
from keras_nli.storage import hub
from keras_nli.text.vectors import file_vectors


def learned_from(recipe: Recipe) -> dict[str, str]:
    """Each file or encoder, by recipe key."""
    unlabelled = recipe.train.distillation.unlabelled
    sources = {
        "data.train": recipe.data.train,
        "data.validation": recipe.data.validation,
        "text.vectors": recipe.text.vectors,
        "text.encoder": recipe.text.encoder,
        "images.captions": recipe.images.used_captions,
        **{f"train.distillation.unlabelled.{i}": file for i, file in enumerate(unlabelled)},
    }
    return {key: source for key, source in sources.items() if source}


def names_encoder(key: str, source: str) -> bool:
    return key.startswith("text.") and hub.is_encoder(source)


def checksums(recipe: Recipe) -> dict[str, str]:
    """Checksums of a run's input files, keyed by recipe key. Photos are checked separately."""
    found = {
        key: hub.checksum(source)
        if names_encoder(key, source)
        else storage.checksum(corpora.resolve(source))
        for key, source in learned_from(recipe).items()
    }
    teacher = recipe.train.teacher
    return found | ({"train.teacher": _teacher_checksum(teacher)} if teacher else {})


def find_vectors(words: list[str], settings: TextSettings) -> dict[str, np.ndarray]:
    """Vectors for those words, and for the commonest words of `text.vectors`."""
    source = str(settings.vectors)
    if hub.is_encoder(source):
        return encoder_vectors(source, words, settings.extra_words, settings.width)
    return file_vectors(words, settings)


def _teacher_checksum(source: str) -> str:
    if needs_converting(source):
        # The converted model holds the date of saving, so hash the original files.
        return hub.checksum(source)
    run = RunFolder(source)
    parts = [file for member in run.members() for file in (member.model_file, member.tables_file)]
    return storage.fingerprint([run.manifest().temperature, *map(storage.checksum, parts)])
