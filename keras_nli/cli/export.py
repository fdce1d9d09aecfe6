"""`keras-nli export`: write a model for use elsewhere, and print the commands that serve it."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import click

import keras_nli
from keras_nli.cli.options import labels_option, reading_options
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo, notice, stage
from keras_nli.exporting import FORMATS, SERVING_RELEASE, example_row


@click.command()
@click.argument("run")
@click.argument("directory", metavar="DIR")
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    default="saved_model",
    help="saved_model, the default, is for TensorFlow Serving. onnx runs without TensorFlow. "
    "transformers is a checkpoint for that library. run is a copy without logs or your paths.",
)
@click.option(
    "--version",
    type=click.IntRange(0),
    help="Of a SavedModel.  [default: one more than DIR's highest]",
)
@click.option("--int8", is_flag=True, help="Quantize the ONNX graph, and report what that costs.")
@click.option(
    "--validation",
    metavar="FILE",
    help="Labelled pairs for --int8.  [default: the run's validation pairs]",
)
@reading_options
@labels_option
@needs_tensorflow
def export(run: str, directory: str, format: str, **options: Any) -> None:
    """Write RUN for use elsewhere, and print how to use it.

    A SavedModel is written as DIR/<version>/. The other formats write DIR itself, which `predict`,
    `evaluate` and `serve` then accept.
    """
    with stage("Exporting"):
        predictor = keras_nli.load(run, runtime="keras") if format == "saved_model" else None
        target = keras_nli.export(predictor or run, directory, format=format, **options)
    if predictor:
        notice(f"Wrote {target}. Reloaded, it agrees with `predict` within 1e-4.")
        _print_serving_commands(predictor, target)
        return
    megabytes = sum(file.stat().st_size for file in target.rglob("*") if file.is_file()) / 1e6
    notice(f"Wrote {target} ({megabytes:,.1f} MB).")
    echo(shlex.join(["keras-nli", "serve", str(target.absolute())]))


def _print_serving_commands(predictor: "keras_nli.Predictor", target: Path) -> None:
    from keras_nli.inference.loading import engine_of

    base = target.parent.resolve()
    name = re.sub(r"[^A-Za-z0-9_-]", "_", base.name) or "model"
    engine = engine_of(predictor)
    instance = example_row(engine.fields)
    mount = f"{base}:/models/{name}:ro"
    port = "127.0.0.1:8501:8501"  # The server has no authentication.
    docker = ["docker", "run", "--rm", "-p", port, "-v", mount, "-e", f"MODEL_NAME={name}"]
    # With no pretrained network, operations are small, and splitting one among threads slows it.
    large = engine.scorer.has_pretrained_network
    flags = [] if large else ["--tensorflow_intra_op_parallelism=1"]
    echo(shlex.join([*docker, f"tensorflow/serving:{SERVING_RELEASE}", *flags]))
    address = f"http://localhost:8501/v1/models/{name}:predict"
    echo(shlex.join(["curl", "-d", json.dumps({"instances": [instance]}), address]))
