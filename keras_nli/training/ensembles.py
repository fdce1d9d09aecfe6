"""Finishes an ensemble's run folder once its members are trained."""

from keras_nli import console, storage
from keras_nli.console import notice
from keras_nli.evaluation.test_sets import read_test_sets
from keras_nli.inference.calibration import fit_temperature
from keras_nli.inference.loading import engine_of
from keras_nli.recipe.schema import Ensemble
from keras_nli.runs.folder import Manifest, RunFolder


def finish_ensemble(ensemble: Ensemble, run: RunFolder) -> None:
    """Make a run of the trained members, and calibrate their average."""
    members = list(map(run.member, ensemble.members))
    figures = [member.metrics() for member in members]
    totals = {key: sum(each[key] for each in figures) for key in ("parameters", "training_seconds")}
    storage.write_json(run.metrics_file, totals)
    run.write_recipe(ensemble)
    manifest = Manifest(labels=members[0].manifest().labels, data={})
    run.write_manifest(manifest)

    with console.recording():
        engine = engine_of(run.path, "keras")
    if source := next(iter(ensemble.members.values())).data.validation:
        (test,) = read_test_sets(engine, source)
        probabilities = test.with_photos(engine).probabilities(engine)
        manifest.temperature = fit_temperature(test.gold, probabilities)
    else:
        notice("With no validation file, each member is calibrated, but not their average.")
    manifest.finished = True
    run.write_manifest(manifest)
    notice(f"Finished. {run.path} holds the ensemble.")
