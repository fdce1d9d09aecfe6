"""Copies a run for someone else, without its checkpoints, its logs or its trainer's paths."""

import shutil
from pathlib import Path, PurePath
from typing import Any

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.errors import UserError
from keras_nli.recipe.schema import INHERITED, Distillation, Ensemble, Recipe
from keras_nli.runs.folder import FORMAT, RunFolder
from keras_nli.storage import hub
from keras_nli.text.assets import TOKENIZER_FILE, TextAssets

_ADDRESSES = (hub.HUB, "https://", "http://")


def copy_run(run: str | Path, directory: str | Path) -> Path:
    """Write `directory` as a run that predicts and fine-tunes like `run`, but cannot be resumed.

    The folder appears only once it is whole. Returns its path.
    """
    source, target = RunFolder(run), Path(directory)
    finished = source.manifest().finished
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise UserError(f"{target} exists and is not an empty folder. Choose another.")
    with storage.atomic(target) as scratch:
        _copy(source, RunFolder(scratch))
    if not finished:
        notice(f"{source.path} has not finished training. The copy holds its best model so far.")
    return target


def _copy(run: RunFolder, copy: RunFolder) -> Recipe | Ensemble:
    """Copy one model's run or an ensemble, and return the copy's recipe."""
    copy.path.mkdir(parents=True)
    recipe, manifest = run.recipe(), run.manifest()
    if isinstance(recipe, Ensemble):
        members = {name: _copy(run.member(name), copy.member(name)) for name in recipe.members}
        recipe = recipe.model_copy(update={"members": members})
    else:
        _copy_model(run, copy)
        _copy_encoder(recipe.text.encoder, run, copy)
        recipe = _without_paths(recipe)
        # Format 1 finds these in the training file, which the copy no longer names.
        manifest.numbered_labels = run.numbered_labels()
    if run.metrics_file.exists():
        shutil.copyfile(run.metrics_file, copy.metrics_file)
    copy.write_recipe(recipe)
    manifest.format, manifest.finished = FORMAT, True
    copy.write_manifest(manifest)
    return recipe


def _copy_model(run: RunFolder, copy: RunFolder) -> None:
    if not run.model_file.is_file():
        raise UserError(f"{run.model_file} is missing. A run has a model after its first epoch.")
    run.check_tables()
    if TextAssets.load(run.tables_file).tokenizer_json:
        shutil.copyfile(run.path / TOKENIZER_FILE, copy.path / TOKENIZER_FILE)
    shutil.copyfile(run.tables_file, copy.tables_file)
    shutil.copyfile(run.model_file, copy.model_file)
    if run.backbone.is_dir():
        shutil.copytree(run.backbone, copy.backbone)
        links = storage.read_json(run.photo_links_file)
        relative = {text: name for text, name in links.items() if not PurePath(name).is_absolute()}
        storage.write_json(copy.photo_links_file, relative)


def _copy_encoder(source: str | None, run: RunFolder, copy: RunFolder) -> None:
    """Keep the encoder's config and tokenizer, from which fine-tuning builds it."""
    if not (run.encoder.is_dir() or _is_path(source)):
        return
    try:
        hub.copy_settings(run.encoder_source(), copy.encoder)
    except hub.MissingFile:
        notice(
            f"The encoder is no longer in {run.encoder_source()}. The copy predicts without it, "
            "but can be fine-tuned only with text.encoder=FOLDER."
        )


def _without_paths(recipe: Recipe) -> Recipe:
    """The recipe with each local file dropped, or taken from the run that it fine-tunes."""
    values = recipe.model_dump()
    data, text, images, train = (values[key] for key in ("data", "text", "images", "train"))

    for file in data["train"] if isinstance(data["train"], list) else [data["train"]]:
        if isinstance(file, dict):
            file["path"] = _name_alone(file["path"])
    if isinstance(data["train"], str):
        data["train"] = _name_alone(data["train"])
    data["test"] = {name: source for name, source in data["test"].items() if not _is_path(source)}
    for section, key in [(data, "validation"), (images, "folder"), (images, "captions")]:
        if _is_path(section[key]):
            section[key] = None

    for key in ("vectors", "encoder"):
        if _is_path(text[key]):
            text[key] = INHERITED
    if images["weights"] or (images["backbone"] != "color_grid" and _is_path(images["backbone"])):
        images["backbone"], images["weights"] = images["backbone"] and INHERITED, None

    train["init_from"] = None
    if _is_path(train["teacher"]):
        train["teacher"], train["distillation"] = None, Distillation().model_dump()
    unlabelled = train["distillation"]["unlabelled"]
    train["distillation"]["unlabelled"] = [file for file in unlabelled if not _is_path(file)]
    return Recipe.model_validate(values)


def _name_alone(source: str) -> str:
    return PurePath(source).name if _is_path(source) else source


def _is_path(source: str | dict[str, Any] | None) -> bool:
    """Whether a recipe's value means something only on the machine where the run was trained."""
    if isinstance(source, dict):
        return _is_path(source["path"])
    return source is not None and not source.startswith(_ADDRESSES) and not corpora.is_named(source)
