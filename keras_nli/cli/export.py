"""`keras-nli export`: write a SavedModel, and print the commands that serve and query it."""

import json
import re
import shlex

import click

import keras_nli
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import notice
from keras_nli.serving import SERVING_RELEASE


@click.command()
@click.argument("run")
@click.argument("directory", metavar="DIR")
@click.option("--version", type=click.IntRange(0), help="[default: one more than DIR's highest]")
@needs_tensorflow
def export(run: str, directory: str, version: int | None) -> None:
    """Write RUN as DIR/<version>/ for TensorFlow Serving, and print how to serve it."""
    predictor = keras_nli.load(run)
    target = keras_nli.export(predictor, directory, version=version)
    notice(f"Wrote {target}. Reloaded, it agrees with `predict` within 1e-4.")

    base = target.parent.resolve()
    name = re.sub(r"[^A-Za-z0-9_-]", "_", base.name) or "model"
    instance: dict[str, object] = {"premise": "A dog runs.", "hypothesis": "An animal moves."}
    if not predictor.uses_premise:
        del instance["premise"]
    if predictor.uses_photos:
        instance["image"] = {"b64": ""}
    mount = f"{base}:/models/{name}:ro"
    docker = ["docker", "run", "--rm", "-p", "8501:8501", "-v", mount, "-e", f"MODEL_NAME={name}"]
    # With no pretrained network, operations are small, and splitting one among threads slows it.
    large = predictor.graph().has_large_operations
    flags = [] if large else ["--tensorflow_intra_op_parallelism=1"]
    click.echo(shlex.join([*docker, f"tensorflow/serving:{SERVING_RELEASE}", *flags]))
    address = f"http://localhost:8501/v1/models/{name}:predict"
    click.echo(shlex.join(["curl", "-d", json.dumps({"instances": [instance]}), address]))
