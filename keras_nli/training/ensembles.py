"""Trains an ensemble's members inside its run folder."""

from collections.abc import Callable

from keras_nli import console, storage
from keras_nli.console import notice
from keras_nli.evaluation.test_sets import read_test_sets
from keras_nli.inference.calibration import fit_temperature
from keras_nli.inference.loading import load
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.runs.folder import Manifest, RunFolder
from keras_nli.training.distribution import Cluster
from keras_nli.training.resuming import adopt, is_finished


def fit_ensemble(
    ensemble: Ensemble, run: RunFolder, cluster: Cluster, fit: Callable[[Recipe, RunFolder], None]
) -> None:
    for name, recipe in ensemble.members.items():
        notice(f"Member {name}:")
        member = run.member(name)
        # Workers must agree on what to train, so in a cluster every member goes through `fit`.
        alone = cluster.strategy.cluster_resolver is None
        if alone:
            adopt(member, recipe, run.path.parent)
        if alone and is_finished(member, recipe):
            notice("It is already trained.")
        else:
            fit(recipe, member)
    if cluster.chief:
        _finish(ensemble, run)


def _finish(ensemble: Ensemble, run: RunFolder) -> None:
    members = list(map(run.member, ensemble.members))
    figures = [member.metrics() for member in members]
    totals = {key: sum(each[key] for each in figures) for key in ("parameters", "training_seconds")}
    storage.write_json(run.metrics_file, totals)
    run.write_recipe(ensemble)
    manifest = Manifest(labels=members[0].manifest().labels, data={})
    run.write_manifest(manifest)

    with console.recording():
        predictor = load(run.path)
    if source := predictor.provenance.data.validation:
        (test,) = read_test_sets(predictor, source)
        probabilities = test.with_photos(predictor).probabilities(predictor)
        manifest.temperature = fit_temperature(test.gold, probabilities)
    else:
        notice("With no validation file, each member is calibrated, but not their average.")
    manifest.finished = True
    run.write_manifest(manifest)
    notice(f"Finished. {run.path} holds the ensemble.")
