"""Lists the files and pretrained models that a recipe learns from, and checksums them."""

from keras_nli import storage
from keras_nli.data import corpora
from keras_nli.recipe.schema import INHERITED, Recipe
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.runs.readers import training_sources
from keras_nli.runs.resolving import Checkpoint, resolve_model
from keras_nli.storage import hub


def learned_from(recipe: Recipe) -> dict[str, str]:
    """The files and encoders that the recipe names for training, by recipe key."""
    unlabelled, train = recipe.train.distillation.unlabelled, training_sources(recipe.data)
    keys = [f"data.train.{i}" for i in range(len(train))] if train[1:] else ["data.train"]
    sources = {
        **{key: str(source.path) for key, source in zip(keys, train, strict=True)},
        "data.validation": recipe.data.validation and str(recipe.data.validation),
        "text.vectors": recipe.text.vectors,
        "text.encoder": recipe.text.encoder,
        "images.captions": recipe.images.used_captions,
        **{f"train.distillation.unlabelled.{i}": file for i, file in enumerate(unlabelled)},
    }
    inherited = inherited_keys(recipe)
    return {key: source for key, source in sources.items() if source and key not in inherited}


def everything_read(recipe: Recipe) -> list[str | None]:
    """Every file, folder or name that training and scoring the recipe may read."""
    images, train = recipe.images, recipe.train
    others = [images.folder, images.backbone, images.weights, train.init_from, train.teacher]
    return [*learned_from(recipe).values(), *map(str, recipe.data.test.values()), *others]


def inherited_keys(recipe: Recipe) -> list[str]:
    """The recipe keys whose value is to be taken from the `train.init_from` run."""
    values = {
        "text.vectors": recipe.text.vectors,
        "text.encoder": recipe.text.encoder,
        "images.backbone": recipe.images.backbone,
    }
    return [key for key, value in values.items() if value == INHERITED]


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


def commits(recipe: Recipe, uses_photos: bool) -> dict[str, str]:
    """The Hub commit of each `hf://` model that the recipe learns from, by recipe key."""
    sources = {**learned_from(recipe), "train.teacher": recipe.train.teacher or ""}
    if uses_photos:
        sources["images.backbone"] = str(recipe.images.backbone)
    return {key: commit for key, source in sources.items() if (commit := hub.commit(source))}


def _teacher_checksum(name: str) -> str:
    """Resuming compares this with the one that a run recorded, so it must not change."""
    teacher = resolve_model(name)
    if isinstance(teacher, Checkpoint):
        return hub.checksum(teacher.source)
    if isinstance(teacher, OnnxFolder):
        return storage.checksum(teacher.path)
    files = [file for run in teacher.members() for file in (run.model_file, run.tables_file)]
    return storage.fingerprint([teacher.manifest().temperature, *map(storage.checksum, files)])
