"""Times keras-nli beside PyTorch and stock Keras, on real pairs.

    python tools/benchmark.py --train snli:train --dev snli:dev
    python tools/benchmark.py --run runs/student --run runs/esim_snli

The second form times trained runs beside a pretrained cross-encoder in PyTorch.

Each system runs in a process of its own. They take turns, so that a change in the machine's speed
falls on all alike, and each ratio is the median of the rounds' ratios. Each may use every core, in
its own default way. Use an idle machine or, on a busy one, one core and `--clock cpu`:

    OMP_NUM_THREADS=1 taskset -c 0 python tools/benchmark.py --clock cpu --task deberta_predict
"""

import json
import multiprocessing
import os
import platform
import statistics
import tempfile
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import click
from benchmarking.workload import Workload, make_workload, peak_megabytes

from keras_nli.cli.startup import start_tensorflow
from keras_nli.storage import hub

TEACHER, DEBERTA = "cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall"
SIGLIP = "google/siglip-base-patch16-224"
PEERS = {"OpenVINO": "open_vino", "CTranslate2": "c_translate"}


def prediction(model: str, *peers: str) -> dict[str, tuple[Any, ...]]:
    return {
        "keras-nli": ("without_tensorflow", "predict", model),
        "keras-nli, in Keras": ("ours", "predict_buckets", model),
        "Transformers, bucketed": ("torch_cross_encoder", "predict_buckets", model),
        **{peer: (PEERS[peer], "predict", model, "float32") for peer in peers},
    }


def in_int8(model: str, *peers: str) -> dict[str, tuple[Any, ...]]:
    return {
        "keras-nli": ("without_tensorflow", "predict_in_int8", model),
        "PyTorch's ONNX export": ("torch_onnx", "predict", model),
        **{peer: (PEERS[peer], "predict", model, "int8") for peer in peers},
    }


def first_answer(model: str) -> dict[str, tuple[Any, ...]]:
    """A round is one new process, so its "pairs/s" is one over its seconds."""
    return {
        "keras-nli": ("first_answer", "ours", model),
        "Transformers": ("first_answer", "transformers", model),
    }


def fine_tuning(model: str) -> dict[str, tuple[Any, ...]]:
    return {
        "keras-nli": ("ours", "fine_tune", model, "model.frozen=0.5"),
        "keras-nli, nothing frozen": ("ours", "fine_tune", model, "model.frozen=null"),
        "Transformers, nothing frozen": ("torch_cross_encoder", "fine_tune", model, None),
        "Transformers, as much frozen": ("torch_cross_encoder", "fine_tune", model, 0.5),
    }


def siglip_tower(function: str) -> dict[str, tuple[Any, ...]]:
    """Its "pairs" are sentences, or photos."""
    return {
        "keras-nli": ("without_tensorflow", function, SIGLIP),
        "Transformers": ("torch_siglip", function, SIGLIP),
    }


LAZY_ADAM = "train.optimizer=lazy_adam"

# For each task: each system's module, function and arguments. Ours is first.
TASKS: dict[str, dict[str, tuple[Any, ...]]] = {
    "esim_train": {
        "keras-nli": ("ours", "train", "esim_snli", LAZY_ADAM),
        "keras-nli, dense Adam": ("ours", "train", "esim_snli", "train.optimizer=adam"),
        "PyTorch, shuffled": ("torch_esim", "train", False),
        "PyTorch, bucketed": ("torch_esim", "train", True),
        "stock Keras, shuffled": ("stock_keras", "train_esim"),
    },
    "esim_predict": {
        "keras-nli": ("ours", "predict"),
        "PyTorch, bucketed": ("torch_esim", "predict"),
    },
    "esim_one_pair": {
        "export, 1 intra-op thread": ("ours", "one_pair", 1),
        "export, server defaults": ("ours", "one_pair", os.cpu_count()),
        "PyTorch": ("torch_esim", "one_pair"),
    },
    "tree_train": {
        "keras-nli, tree": ("ours", "train", "syntactic_tree_snli", LAZY_ADAM),
        "keras-nli, ESIM": ("ours", "train", "esim_snli", LAZY_ADAM),
    },
    "iemlrn_train": {
        "keras-nli": ("ours", "train_iemlrn"),
        "stock Keras, shuffled": ("stock_keras", "train_iemlrn"),
    },
    "minilm_predict": prediction(TEACHER, "OpenVINO", "CTranslate2"),
    "minilm_int8": in_int8(TEACHER, "OpenVINO", "CTranslate2"),
    "minilm_fine_tune": fine_tuning(TEACHER),
    "deberta_predict": prediction(DEBERTA, "OpenVINO"),  # CTranslate2 has no DeBERTa.
    "deberta_int8": in_int8(DEBERTA, "OpenVINO"),
    "deberta_fine_tune": fine_tuning(DEBERTA),
    "deberta_first_answer": first_answer(DEBERTA),
    "siglip_sentences": siglip_tower("read_sentences"),
    "siglip_photos": siglip_tower("read_photos"),
}
MATMUL = ("ours", "matrix_products")


def work(pipe: Connection, workload: Workload, module: str, function: str, *arguments: Any) -> None:
    """In a child process: do one round each time the parent asks."""
    if module in ("ours", "stock_keras"):
        start_tensorflow()
    system = __import__(f"benchmarking.{module}", fromlist=[function])
    rounds = getattr(system, function)(workload, *arguments)
    while pipe.recv():
        pipe.send({"peak_mb": peak_megabytes(), **next(rounds)})


def take_turns(
    systems: dict[str, tuple[Any, ...]], workload: Workload, rounds: int
) -> dict[str, list[Any]]:
    context, pipes = multiprocessing.get_context("spawn"), {}
    for name, system in systems.items():
        pipes[name], theirs = context.Pipe()
        context.Process(target=work, args=(theirs, workload, *system), daemon=True).start()
        theirs.close()
        pipes[name].send(True)
    for pipe in pipes.values():
        pipe.recv()  # The first round traces graphs and fills caches, and is not counted.
    results: dict[str, list[Any]] = {name: [] for name in systems}
    for _ in range(rounds):
        for name, pipe in pipes.items():
            pipe.send(True)
            results[name].append(pipe.recv())
    for pipe in pipes.values():
        pipe.send(False)
    for process in multiprocessing.active_children():
        process.join()
    return results


def beside_teacher(runs: tuple[str, ...]) -> dict[str, tuple[Any, ...]]:
    return {
        **{run: ("ours", "predict_sample", run) for run in runs},
        "PyTorch teacher, in order": ("torch_cross_encoder", "predict_sample", TEACHER, False),
        "PyTorch teacher, bucketed": ("torch_cross_encoder", "predict_sample", TEACHER, True),
    }


def spread(values: list[float]) -> dict[str, float]:
    return {"median": statistics.median(values), "min": min(values), "max": max(values)}


def summarise(results: dict[str, list[Any]], clock: str) -> dict[str, Any]:
    limit = [each["flop"] / each[clock] for each in results.pop("matmul")]
    rates = {name: [r["pairs"] / r[clock] for r in rounds] for name, rounds in results.items()}
    ours, systems = next(iter(rates.values())), {}
    for name, rounds in results.items():
        systems[name] = {
            "pairs_per_second": spread(rates[name]),
            "ours_over_this": spread([a / b for a, b in zip(ours, rates[name], strict=True)]),
            "peak_mb": rounds[-1]["peak_mb"],
        }
        if "flop" in rounds[0]:
            shares = [r["flop"] / r[clock] / top for r, top in zip(rounds, limit, strict=True)]
            systems[name]["share_of_matmul_rate"] = spread(shares)
    return {"matmul_gflops": spread([rate / 1e9 for rate in limit]), "systems": systems}


def show(task: str, summary: dict[str, Any]) -> None:
    click.echo(f"\n{task} (matrix products: {summary['matmul_gflops']['median']:.0f} GFLOP/s)")
    width = max(map(len, summary["systems"]))
    for name, figures in summary["systems"].items():
        rate = "{median:7.4g} pairs/s ({min:.3g} to {max:.3g})".format(
            **figures["pairs_per_second"]
        )
        ratio = "ours is {median:.2f}x ({min:.2f} to {max:.2f})".format(**figures["ours_over_this"])
        share = figures.get("share_of_matmul_rate")
        tail = f"  {share['median']:.0%} of the matrix-product rate" if share else ""
        click.echo(f"  {name:<{width}}{rate:<32}{ratio:<32}{figures['peak_mb']:6.0f} MB{tail}")


@click.command(help=__doc__)
@click.option("--train", default="snli:train", show_default=True)
@click.option("--dev", default="snli:dev", show_default=True)
@click.option(
    "--task", "tasks", type=click.Choice(list(TASKS)), multiple=True, help="[default: all]"
)
@click.option("--run", "runs", multiple=True, help="Time this run instead. Ratios are the first's.")
@click.option("--rounds", default=5, show_default=True)
@click.option(
    "--pairs",
    default=960,
    show_default=True,
    help="Pairs in a round of training, of a cross-encoder or of --run.",
)
@click.option(
    "--exports",
    type=click.Path(path_type=Path),
    default="runs/benchmark",
    show_default=True,
    help="Where the exports are kept. Empty it to export afresh.",
)
@click.option("--clock", type=click.Choice(["wall", "cpu"]), default="wall", show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(
    train: str,
    dev: str,
    tasks: tuple[str, ...],
    runs: tuple[str, ...],
    rounds: int,
    pairs: int,
    exports: Path,
    clock: str,
    as_json: bool,
) -> None:
    hub.client()  # This turns the Hub's telemetry off, for the peers too.
    versions = {name: metadata.version(name) for name in ("tensorflow", "keras", "torch")}
    report: dict[str, Any] = {"machine": platform.platform(), "cores": os.cpu_count(), **versions}
    report["clock"] = clock
    with tempfile.TemporaryDirectory() as folder:
        workload = make_workload(dev if runs else train, dev, pairs, Path(folder), exports)
        chosen = {"runs": beside_teacher(runs)} if runs else {t: TASKS[t] for t in tasks or TASKS}
        for task, systems in chosen.items():
            results = take_turns({**systems, "matmul": MATMUL}, workload, rounds)
            report[task] = summarise(results, clock)
            if not as_json:
                show(task, report[task])
    if as_json:
        click.echo(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
