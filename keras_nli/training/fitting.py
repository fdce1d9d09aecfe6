"""Defines `fit`, which checks a recipe, prepares its data, builds its model and trains it."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

import keras

from keras_nli import storage
from keras_nli.backend.threads import share_cores
from keras_nli.console import notice
from keras_nli.encoders.fine_tuning import core_shares
from keras_nli.errors import UserError
from keras_nli.models.registry import options_of
from keras_nli.recipe.loading import load_recipe, members_of
from keras_nli.recipe.resolving import Overrides
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.recipe.shipped import locate
from keras_nli.runs.folder import RUNS, RunFolder
from keras_nli.storage import network
from keras_nli.training import baseline_check, photo_check, preflight, resuming, starting
from keras_nli.training.build import build_model, count_parameters, model_to_save
from keras_nli.training.callbacks import Callbacks, check_callbacks
from keras_nli.training.captions import learn_from_captions
from keras_nli.training.checkpoints import Checkpoints
from keras_nli.training.classifier.fitting import train_classifier
from keras_nli.training.dataset.input_files import everything_read
from keras_nli.training.dataset.stored_pairs import store_pairs_in_memory
from keras_nli.training.dataset.training_data import prepare_data
from keras_nli.training.distribution import Cluster, join_cluster, lost_workers_reported
from keras_nli.training.ensembles import finish_ensemble
from keras_nli.training.estimates import estimate
from keras_nli.training.global_state import isolated
from keras_nli.training.loop import Loop
from keras_nli.training.plan import Plan
from keras_nli.training.recorder import Recorder
from keras_nli.training.warm_start import EarlierRun


def fit(
    recipe: str | Path,
    overrides: Overrides = (),
    *,
    out: str | Path | None = None,
    resume: bool = False,
    dry_run: bool = False,
    check_downloads: bool = False,
    callbacks: Iterable[keras.callbacks.Callback] | None = None,
) -> Path:
    """Train a recipe, and return the run folder.

    Args:
        recipe: A YAML file, or the name of a shipped recipe.
        overrides: Values by dotted key, as a mapping or as `KEY=VALUE` strings. In a mapping,
            `data.train` and `data.validation` may be pairs in memory: a list of `Pair`s, tuples or
            mappings, a pandas DataFrame or a Hugging Face dataset.
        out: The run folder. By default, `runs/` and the recipe's name.
        resume: Continue the run in `out`, if there is one.
        dry_run: Only check the recipe, build its model, read the first rows of its local files,
            look for their photos, and estimate disk and time. No server is contacted.
        check_downloads: In a dry run, also ask the servers whether they have what is not cached.
        callbacks: Keras callbacks. Their logs have the usual names, such as `loss` and
            `val_accuracy`.
    """
    if check_downloads and not dry_run:
        raise UserError("--check-downloads goes with --dry-run.")
    callbacks = check_callbacks(callbacks)
    checked = read_recipe(recipe, store_pairs_in_memory(recipe, overrides))
    run = RunFolder(out or RUNS / Path(recipe).stem)
    if not run.exists():  # A run that is resumed rewrites only its own files.
        read = [file for member in members_of(checked) for file in everything_read(member)]
        storage.check_output(run.path, [locate(recipe), *read])
    with network.dry_run(check_downloads) if dry_run else nullcontext():
        fit_recipe(checked, run, resume, dry_run, callbacks)
    return run.path


def read_recipe(name: str | Path, overrides: Overrides = ()) -> Recipe | Ensemble:
    """Read a recipe, and check and fill in its model's options too."""
    return load_recipe(name, overrides, options_of)


@isolated()
def fit_recipe(
    recipe: Recipe | Ensemble,
    run: RunFolder,
    resume: bool,
    dry_run: bool = False,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> None:
    """Check everything that can be checked quickly, and then train the model or each member."""
    recipe = resuming.inherit_scaling(recipe, run)
    members = members_of(recipe)
    share_cores(core_shares(members))
    cluster = join_cluster("single" if dry_run else members[0].train.strategy)
    plans = preflight.check(members, resuming.rules_of(run) if resume else None)
    if dry_run:
        notice(preflight.describe(plans, members))
        if len(plans) == len(members):
            notice(estimate(plans))
        return

    with run.locked() if cluster.chief else nullcontext(), lost_workers_reported():
        if cluster.chief:
            resuming.check_recipe(run, recipe, resume)
        if isinstance(recipe, Ensemble):
            for name, plan in zip(recipe.members, plans, strict=True):
                notice(f"Member {name}:")
                _train_member(plan, run.member(name), run.path.parent, cluster, callbacks)
            if cluster.chief:
                finish_ensemble(recipe, run)
        elif recipe.data.single_texts:
            if callbacks:
                notice("A classifier has no epochs, so no callback is called.")
            if cluster.chief:
                train_classifier(plans[0], run)
        else:
            _train(plans[0], run, cluster, callbacks)


def _train_member(
    plan: Plan,
    member: RunFolder,
    other_runs: Path,
    cluster: Cluster,
    callbacks: Sequence[keras.callbacks.Callback],
) -> None:
    """Train a member of an ensemble, unless it is finished or `other_runs` holds the same run."""
    # Workers must agree on what to train, so in a cluster no member is skipped.
    if not cluster.has_other_workers:
        resuming.adopt(member, plan.recipe, other_runs)
        if resuming.is_finished(member, plan.recipe):
            notice("It is already trained.")
            return
    with member.locked() if cluster.chief else nullcontext():
        if cluster.chief:
            resuming.check_recipe(member, plan.recipe, resume=True)
        _train(plan, member, cluster, callbacks)


def _train(
    plan: Plan, run: RunFolder, cluster: Cluster, callbacks: Sequence[keras.callbacks.Callback]
) -> None:
    """Train one model, from its run's last checkpoint if there is one."""
    recipe = plan.recipe

    # Prepare the data.
    earlier = EarlierRun(recipe.train.init_from) if recipe.train.init_from else None
    data = prepare_data(plan, resuming.rules_of(run), earlier)
    if cluster.chief:
        resuming.check_run(run, data.corpus)
    if skewed := baseline_check.skew_notice(recipe, data.corpus):
        notice(skewed)

    # Build the model, and restore its checkpoint.
    model = build_model(plan, data, cluster, earlier)
    del earlier  # Its model is as large as the new one.
    loop = Loop(recipe, model, data, cluster)
    checkpoints, recorder = Checkpoints(run.checkpoints, loop.variables), None
    if cluster.chief:
        saved_model = model_to_save(plan, data, model)
        recorder = Recorder(plan, run, checkpoints, data, model, saved_model)
        recorder.start()
    notice(
        f"Training {recipe.model.name}: {count_parameters(model):,} parameters, not counting word "
        f"vectors. Follow it with: {shlex.join(['tensorboard', '--logdir', str(run.tensorboard)])}"
    )
    starting.prepare(model, loop.training, data.corpus.labels, recipe)
    loop.resume(checkpoints)

    # Train. A checkpoint already holds what the captions taught.
    captions = data.corpus.splits.get("captions")
    if captions and data.store and loop.state.step == 0:
        learn_from_captions(model, captions, data.store, recipe.train.caption_epochs, recipe.seed)
    hooks = Callbacks(callbacks, model, loop.steps.optimizer)
    loop.run(recorder, hooks)

    # Finish: save the best model, and tell the user whether it has learned anything.
    starting.settle(model, loop)
    if recorder:
        recorder.finish(loop.state)
    if warning := baseline_check.warning(recipe, data.corpus, loop.state):
        notice(warning)
    # A run that was trained as the shuffled-photo control has no true photos to compare.
    if data.store and not recipe.images.shuffle:
        check = photo_check.check_photos(loop.predict, loop.validation, recipe.seed)
        if recorder:
            recorder.photo_check(check)
    hooks.train_end(loop.state.history[-1])
