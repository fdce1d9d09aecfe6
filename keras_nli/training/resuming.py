"""Decides whether a run folder may be started or continued."""

import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.errors import UserError, refuse
from keras_nli.models.registry import options_of
from keras_nli.recipe.loading import differences, members_of
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.runs import upgrade
from keras_nli.runs.folder import RunFolder
from keras_nli.storage import hub
from keras_nli.storage.archives import is_intact
from keras_nli.training.dataset import input_files, stored_pairs
from keras_nli.training.dataset.preparation import Corpus
from keras_nli.training.dataset.reading import Rules


def rules_of(run: RunFolder) -> Rules:
    """The rules by which a run's files are read and split: today's, unless it is an old run."""
    if run.exists() and upgrade.keeps_old_reading(first_format := run.manifest().first_format):
        return Rules(first_format, run.numbered_labels())
    return Rules()


def inherit_scaling(recipe: Recipe | Ensemble, run: RunFolder) -> Recipe | Ensemble:
    """The recipe with the `images.scaling` of the run that it resumes or starts from.

    That run's weights suit no other scaling. A recipe that sets the key itself is left alone.
    """
    if isinstance(recipe, Ensemble):
        members = {name: inherit_scaling(r, run.member(name)) for name, r in recipe.members.items()}
        return recipe.model_copy(update={"members": members})
    earlier = run if run.exists() else RunFolder(recipe.train.init_from or run.path)
    if "scaling" in recipe.images.model_fields_set or not earlier.exists():
        return recipe
    stored = earlier.recipe()
    if isinstance(stored, Ensemble) or stored.images.scaling == recipe.images.scaling:
        return recipe
    notice(
        f"Keeping images.scaling={stored.images.scaling}, with which {earlier.path} was trained."
    )
    images = recipe.images.model_copy(update={"scaling": stored.images.scaling})
    return recipe.model_copy(update={"images": images})


def check_recipe(run: RunFolder, recipe: Recipe | Ensemble, resume: bool) -> None:
    """Refuse to write over a run, or to resume one with a recipe that would train it otherwise."""
    run.check_free()
    if not run.exists():
        return
    finished = run.manifest().finished
    if not resume:
        raise UserError(
            f"{run.path} already holds {'a finished' if finished else 'an unfinished'} run. "
            "Add --resume to continue it, choose another --out, or delete it."
        )
    # A linear schedule spans all the epochs, so adding some would change the rates already used.
    may_grow = all(member.train.schedule != "linear" for member in members_of(recipe))
    hint = "train.epochs may be raised" if may_grow else "a linear schedule fixes train.epochs too"
    as_it_was = ["keras-nli", "fit", str(run.recipe_file), "--out", str(run.path), "--resume"]
    refuse(
        f"{run.path} cannot resume with a changed recipe ({hint}).\n"
        f"To go on with its own: {shlex.join(as_it_was)}\nThe changes are:",
        (
            f"{key} was {old!r}, and is now {new!r}."
            for key, old, new in differences(
                run.recipe(options_of).model_dump(), recipe.model_dump()
            )
            if not _may_change(key, old, new, may_grow)
        ),
    )


def _may_change(key: str, old: Any, new: Any, may_grow: bool) -> bool:
    if key.endswith("train.epochs"):
        return may_grow and new > old
    # These two name their contents in another way, and `check_run` compares the contents.
    if stored_pairs.is_stored(old) and stored_pairs.is_stored(new):
        return True
    if str(old).startswith(hub.HUB) and _without_revision(old) == _without_revision(new):
        return True
    return key.endswith(("train.checkpoint_minutes", "train.micro_batch_tokens"))


def _without_revision(name: Any) -> str:
    return re.sub(r"@[^:]+", "", str(name))


def is_finished(run: RunFolder, recipe: Recipe | Ensemble) -> bool:
    """Whether this is a finished run of exactly that recipe, undamaged, with unchanged inputs."""
    try:
        return (
            run.manifest().finished
            and run.recipe(options_of) == recipe
            and all(
                input_files.checksums(part).items() <= member.manifest().data.items()
                and member.model_file.is_file()
                and is_intact(member.model_file)
                for member, part in zip(run.members(), members_of(recipe), strict=True)
            )
        )
    except UserError:
        return False


def adopt(run: RunFolder, recipe: Recipe | Ensemble, folder: Path) -> None:
    """If `run` has not been started, copy in a finished run of its recipe from that folder."""
    if run.path.exists():
        return
    for manifest in sorted(folder.glob("*/run.json")):
        if is_finished(RunFolder(manifest.parent), recipe):
            notice(f"Copying {manifest.parent}, which has the same recipe and data.")
            with storage.atomic(run.path) as scratch:
                shutil.copytree(manifest.parent, scratch)
            return


def check_run(run: RunFolder, corpus: Corpus) -> None:
    """Refuse to resume a run whose data has changed, or whose checkpoints have been deleted."""
    check_data(run, corpus.checksums, corpus.labels)
    if run.exists() and run.manifest().finished and not any(run.checkpoints.glob("*.npz")):
        raise UserError(
            f"{run.path} has no checkpoint left. To build on it, name it as train.init_from, and "
            "choose another --out."
        )


def check_data(run: RunFolder, checksums: dict[str, str], labels: list[str]) -> None:
    if not run.exists():
        return
    manifest, problems = run.manifest(), []
    for key, _, _ in differences(manifest.data, checksums):
        problem = f"the contents of {key} are not what the run started with."
        if commit := manifest.commits.get(key):
            problem += f" To read the same files, name them as hf://OWNER/NAME@{commit}."
        problems.append(problem)
    if not problems and manifest.labels != labels:
        problems.append(f"its labels were {manifest.labels}, and now read as {labels}.")
    refuse(f"{run.path} cannot resume with changed data:", problems)
