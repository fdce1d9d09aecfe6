"""Lists the files and pretrained models that a recipe learns from, and checksums them."""

from keras_nli import storage
from keras_nli.data import corpora
from keras_nli.recipe.schema import INHERITED, Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.storage import hub


def learned_from(recipe: Recipe) -> dict[str, str]:
    """The files and encoders that the recipe names for training, by recipe key."""
    unlabelled = recipe.train.distillation.unlabelled
    sources = {
        "data.train": recipe.data.train,
        "data.validation": recipe.data.validation,
        "text.vectors": recipe.text.vectors,
        "text.encoder": recipe.text.encoder,
        "images.captions": recipe.images.used_captions,
        **{f"train.distillation.unlabelled.{i}": file for i, file in enumerate(unlabelled)},
    }
    inherited = inherited_keys(recipe)
    return {key: source for key, source in sources.items() if source and key not in inherited}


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


def commits(recipe: Recipe) -> dict[str, str]:
    """The Hub commit of each `hf://` encoder that the recipe names, by recipe key."""
    sources = {**learned_from(recipe), "train.teacher": recipe.train.teacher or ""}
    return {key: commit for key, source in sources.items() if (commit := hub.commit(source))}


def _teacher_checksum(source: str) -> str:
    run = RunFolder(source)
    if not run.exists() and hub.is_encoder(source):
        return hub.checksum(source)
    parts = [file for member in run.members() for file in (member.model_file, member.tables_file)]
    return storage.fingerprint([run.manifest().temperature, *map(storage.checksum, parts)])
