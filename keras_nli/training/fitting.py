"""Defines `fit`, which trains a recipe and writes a run folder."""

import shlex
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import tensorflow as tf

from keras_nli import storage
from keras_nli.backend.threads import share_cores
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.models import registry
from keras_nli.recipe.loading import load_recipe, members_of
from keras_nli.recipe.resolving import Overrides
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.runs.folder import FORMAT, RUNS, Manifest, RunFolder
from keras_nli.storage import network
from keras_nli.training import photo_check, preflight, resuming
from keras_nli.training.build import Assembly
from keras_nli.training.captions import learn_from_captions
from keras_nli.training.checkpoints import Checkpoints
from keras_nli.training.distribution import Cluster, join_cluster
from keras_nli.training.ensembles import fit_ensemble
from keras_nli.training.loop import Loop
from keras_nli.training.recorder import Recorder, RunRecorder, count_parameters

_LOST_WORKER = (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError)


def fit(
    recipe: str | Path,
    overrides: Overrides = (),
    *,
    out: str | Path | None = None,
    resume: bool = False,
    dry_run: bool = False,
    check_downloads: bool = False,
) -> Path:
    """Train a recipe, and return the run folder.

    Args:
        recipe: A YAML file, or the name of a shipped recipe.
        overrides: Values by dotted key, as a mapping or as `KEY=VALUE` strings.
        out: The run folder. By default, `runs/` and the recipe's name.
        resume: Continue the run in `out`, if there is one.
        dry_run: Only check the recipe, build its model and look for its files. No server is
            contacted.
        check_downloads: In a dry run, also ask the servers whether they have what is not cached.
    """
    if check_downloads and not dry_run:
        raise UserError("--check-downloads goes with --dry-run. Training always checks first.")
    checked = read_recipe(recipe, overrides)
    run = RunFolder(out or RUNS / Path(recipe).stem)
    with network.offline() if dry_run and not check_downloads else nullcontext():
        fit_recipe(checked, run, resume, dry_run)
    return run.path


def read_recipe(name: str | Path, overrides: Overrides = ()) -> Recipe | Ensemble:
    """A recipe, with its model's options checked and filled in too."""
    return load_recipe(name, overrides, lambda model: registry.find(model).options)


def fit_recipe(
    recipe: Recipe | Ensemble, run: RunFolder, resume: bool, dry_run: bool = False
) -> None:
    recipe = resuming.inherit_scaling(recipe, run)
    members = members_of(recipe)
    if all(member.text.encoder for member in members):
        share_cores(ways=1)  # A transformer's step is one chain of large products.
    cluster = join_cluster("single" if dry_run else members[0].train.strategy)
    models = preflight.check(members)
    if len(models) < len(members):
        notice("The recipe is ready, but its model was not built: that needs the encoder's config.")
        return
    if dry_run:
        notice(
            f"The recipe is ready. Its model has about {sum(map(count_parameters, models)):,} "
            "parameters, not counting word vectors."
        )
        return
    with run.locked() if cluster.chief else nullcontext():
        if cluster.chief:
            resuming.check_recipe(run, recipe, resume)
        if isinstance(recipe, Ensemble):
            fit_ensemble(recipe, run, cluster, partial(fit_recipe, resume=True))
            return
        try:
            _train(Assembly(recipe, list(models[0].input), cluster), run, cluster, resume)
        except _LOST_WORKER as error:
            raise UserError(
                "Another worker stopped or cannot be reached. Start every worker again with "
                f"--resume. ({error.message.splitlines()[0][:200]})"
            ) from None


def _train(parts: Assembly, run: RunFolder, cluster: Cluster, resume: bool) -> None:
    variables = [*parts.model.variables, *parts.steps.optimizer.variables]
    checkpoints, recorder = Checkpoints(run.checkpoints, variables), Recorder()
    if cluster.chief:
        _open_run(parts, run)
        recorder = RunRecorder(run, checkpoints, parts.current_model, parts.read_samples)
    notice(
        f"Training {parts.recipe.model.name}: {count_parameters(parts.model):,} parameters, not "
        "counting word vectors. Follow it with: "
        + shlex.join(["tensorboard", "--logdir", str(run.tensorboard)])
    )
    recipe, captions = parts.recipe, parts.corpus.captions
    loop = Loop(recipe, parts.corpus.labels, parts.steps, parts.batches, recorder)
    if resume:
        loop.resume(checkpoints)
    # Skip caption pretraining on resuming, since the checkpoint holds its result.
    if captions and parts.photos and loop.state.step == 0:
        epochs = recipe.train.caption_epochs
        learn_from_captions(parts.model, captions, parts.photos, epochs, recipe.seed)
    loop.run()
    # A run that was trained as the shuffled-photo control has no true photos to compare.
    if parts.photos and not recipe.images.shuffle:
        check = photo_check.check_photos(loop.predict, parts.batches["validation"], recipe.seed)
        if cluster.chief:
            storage.write_json(run.metrics_file, {**run.metrics(), "photo_check": check})
            notice(photo_check.describe(check, had_captions=captions is not None))


def _open_run(parts: Assembly, run: RunFolder) -> None:
    """Write the files that training does not change, ending with the manifest.

    A folder counts as a run only once it has a manifest.
    """
    if run.exists():
        resuming.check_data(run, parts.checksums)
        if run.manifest().finished and not any(run.checkpoints.glob("*.npz")):
            raise UserError(f"{run.path} has no checkpoint left. Build on it with train.init_from.")
        # If the recipe has changed, a finished run may have more epochs to train.
        finished = run.manifest().finished and resuming.stored_recipe(run) == parts.recipe
        changes = {"finished": finished, "format": FORMAT}
        run.write_manifest(run.manifest().model_copy(update=changes))
    run.write_recipe(parts.recipe)
    parts.corpus.tables.save(run.tables_file)
    if parts.backbone:
        storage.write_json(run.photo_links_file, parts.corpus.photo_links)
        with storage.atomic(run.backbone) as scratch:
            parts.backbone.save(scratch)
            storage.remove(run.backbone)
    if run.exists():
        manifest = run.manifest()
    else:
        labels, numbered = parts.corpus.labels, parts.corpus.numbered_labels
        manifest = Manifest(labels=labels, numbered_labels=numbered, data=parts.checksums)
    manifest.tables_checksum = run.tables_checksum()
    run.write_manifest(manifest)
