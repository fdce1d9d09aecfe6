"""Checks, before any long work, that everything a recipe needs can be had."""

import functools
from collections.abc import Callable, Iterator, Sequence

import keras

from keras_nli.data import corpora
from keras_nli.errors import UserError
from keras_nli.images import sources
from keras_nli.pretrained import files
from keras_nli.pretrained.checkpoint import Checkpoint
from keras_nli.recipe.schema import Distillation, Recipe, Train
from keras_nli.runs.folder import RunFolder
from keras_nli.text.features import features_of
from keras_nli.training.sources import learned_from, names_encoder


def obstacles(members: Sequence[Recipe], models: Sequence[keras.Model]) -> list[str]:
    """What is missing and how to get it, by recipe key, for one recipe or an ensemble's."""
    look = functools.cache(corpora.obstacle)  # Members share most files, and a look can be slow.
    found = [
        problem
        for recipe, model in zip(members, models, strict=True)
        for problem in _obstacles(recipe, list(model.input), look)
    ]
    if any(member.data != members[0].data for member in members):
        found.append("members: every member of an ensemble must have the same `data`.")
    return list(dict.fromkeys(found))


def _obstacles(
    recipe: Recipe, inputs: list[str], look: Callable[[str], str | None]
) -> Iterator[str]:
    data, images = recipe.data, recipe.images
    tests = {f"data.test.{name}": source for name, source in data.test.items()}
    for key, source in (learned_from(recipe) | tests).items():
        if problem := _failure(Checkpoint, source) if names_encoder(key, source) else look(source):
            optional = key.startswith(("data.test", "text.vectors"))
            yield f"{key}: {problem}" + (f"\nOr go without: {key}=null" if optional else "")

    if recipe.text.encoder and "pieces" not in features_of(inputs):
        yield f"text.encoder: {recipe.model.name} reads no encoder. Did you mean text.vectors?"

    if "image" in inputs:
        without = "Or train without photos: images.backbone=null"
        if not images.folder:
            yield f"images.folder: name the folder that holds the photos.\n{without}"
        elif problem := look(images.folder):
            yield f"images.folder: {problem}{_flickr_hint(images.folder)}\n{without}"
        if problem := sources.obstacle(images):
            yield f"images.backbone: {problem}"

    if data.validation and corpora.is_named(data.validation) and not corpora.is_named(data.train):
        yield (
            f"data.validation: it is {data.validation}, but data.train is a file of your own. Name "
            "your own validation file; or pass data.validation=null to hold some pairs out; or "
            "start from esim_custom or iemlrn_custom.\nTo validate on that corpus on purpose, give "
            f"the path that `keras-nli data fetch {data.validation}` prints."
        )

    yield from _train_obstacles(recipe.train)


def _train_obstacles(train: Train) -> Iterator[str]:
    if train.init_from and (problem := _failure(_open_run, train.init_from)):
        yield f"train.init_from: {problem}"
    if train.teacher:
        attempt = Checkpoint if files.is_encoder(train.teacher) else _open_run
        if problem := _failure(attempt, train.teacher):
            yield f"train.teacher: {problem}"
    elif train.distillation != Distillation():
        yield (
            "train.distillation: it needs train.teacher, a run or an hf:// cross-encoder. "
            "To train with no teacher, pass train.distillation=null."
        )


def _open_run(path: str) -> None:
    RunFolder(path).manifest()


def _failure(attempt: Callable[[str], object], source: str) -> str | None:
    try:
        attempt(source)
    except UserError as error:
        return str(error)
    return None


def _flickr_hint(folder: str) -> str:
    if "flickr30k" not in folder.lower():
        return ""
    return "\nFlickr30k is given on request: http://hockenmaier.cs.illinois.edu/DenotationGraph/"
