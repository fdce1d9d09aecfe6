"""Compares our pretrained encoders with Transformers', on real pairs.

    python tools/compare_transformers.py snli:dev xnli_fr.jsonl xnli_zh.jsonl --documents wice.jsonl

For each checkpoint, every pair must have the same subwords, both in prediction and in the graph of
a SavedModel. Probabilities must agree within 1e-4. An encoder with no head is compared by its final
hidden states, which must agree within 1e-4 of the pair's largest value. Where they do not, both
sides run again in float64, which tells rounding from a fault. It prints a table, and fails if any
checkpoint does.

It needs the `benchmark` extra, here or in the environment of `--python`. Each checkpoint's result
is kept in `--out`, so a comparison that was stopped continues. Empty that folder to start afresh.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from comparing.pairs import choose_pairs

from keras_nli import Pair, storage
from keras_nli.cli.startup import start_tensorflow

CHECKPOINTS = [
    "cross-encoder/nli-MiniLM2-L6-H768",
    "cross-encoder/nli-deberta-v3-xsmall",
    "cross-encoder/nli-deberta-v3-small",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "facebook/bart-large-mnli",
    "answerdotai/ModernBERT-base",
    "FacebookAI/xlm-roberta-base",
    "distilbert/distilbert-base-uncased",
]
TOLERANCE = 1e-4
# Only ModernBERT has more positions than this, and all 8,192 would take minutes for one pair.
MAX_SUBWORDS = 1024
PAIRS = 500


def measure(job: dict[str, Any], pairs: Sequence[Pair], python: str) -> dict[str, Any]:
    """The result of a job. Transformers runs in a process of its own, and both results are kept."""
    reference = Path(job["out"])
    if not reference.exists():
        script = Path(__file__).with_name("comparing") / "reference.py"
        subprocess.run([python, "-I", script], input=json.dumps(job).encode(), check=True)
    if not (kept := reference.with_suffix(".json")).exists():
        with np.load(reference) as arrays:
            storage.write_json(kept, compare(job, pairs, arrays))
    return storage.read_json(kept)


def compare(job: dict[str, Any], pairs: Sequence[Pair], reference: Any) -> dict[str, Any]:
    """How we differ from the `reference`. The networks are compared on the job's `rows` only."""
    start_tensorflow()
    from comparing.ours import Ours

    ours, rows = Ours(f"hf://{job['name']}", MAX_SUBWORDS, job["dtype"]), job["rows"]
    expected = [reference[f"ids_{row}"] for row in range(len(pairs))]

    def differing(found: list[np.ndarray]) -> list[int]:
        return [row for row, ids in enumerate(expected) if not np.array_equal(ids, found[row])]

    result = {
        "transformers": str(reference["version"]),
        "other_subwords": differing(ours.ids(pairs)),
        "other_graph_subwords": differing(ours.graph_ids(pairs)),
        "longest": max(map(len, expected)),
    }
    if rows:
        outputs = zip(rows, ours.outputs([pairs[row] for row in rows]), strict=True)
        result["outputs"] = "probabilities" if ours.has_head else "hidden states"
        result["gaps"] = [_gap(found, reference[f"output_{row}"]) for row, found in outputs]
        # Hidden states reach 40, and float32's rounding moves Transformers' own by more than 1e-4.
        result["scales"] = [max(1, float(abs(reference[f"output_{row}"]).max())) for row in rows]
    return result


def _gap(found: np.ndarray, expected: np.ndarray) -> float:
    if found.shape != expected.shape or not np.isfinite(found).all():
        return np.inf
    return float(np.abs(found - expected).max())


def differing_outputs(result: dict[str, Any], rows: list[int]) -> list[int]:
    gaps = zip(rows, np.divide(result.get("gaps", []), result.get("scales", [])), strict=True)
    return [row for row, gap in gaps if gap > TOLERANCE]


def problems(result: dict[str, Any], pairs: Sequence[Pair], other_outputs: list[int]) -> list[str]:
    failing = {
        "other subwords": result["other_subwords"],
        "other subwords in the graph": result["other_graph_subwords"],
        "other outputs": other_outputs,
    }
    return [
        f"{what} for {len(bad)} pairs, such as {pairs[bad[0]].premise[:200]!r} "
        f"with {pairs[bad[0]].hypothesis[:200]!r}"
        for what, bad in failing.items()
        if bad
    ]


def table_row(title: str, result: dict[str, Any], count: int) -> str:
    same = [count - len(result[key]) for key in ("other_subwords", "other_graph_subwords")]
    cells = [title, *(f"{n} of {count}" for n in same), f"{result['longest']:,}"]
    if gaps := result.get("gaps"):
        cells += [f"{result['outputs']} of {len(gaps)} pairs", f"{max(gaps):.1e}"]
    return "| " + " | ".join(cells) + " |"


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True)
@click.option("--documents", required=True, help="Pairs whose premises have over 1,024 words.")
@click.option("--checkpoint", "names", multiple=True, default=CHECKPOINTS, help="OWNER/NAME.")
@click.option(
    "--network-pairs",
    type=click.IntRange(0, PAIRS),
    default=PAIRS,
    help="Run the networks on only this many real pairs. With 0, no weights are downloaded.",
)
@click.option("--python", default=sys.executable, help="The Python that has Transformers.")
@click.option("--out", type=click.Path(path_type=Path), default="runs/compare_transformers")
def main(
    files: list[str], documents: str, names: list[str], network_pairs: int, python: str, out: Path
) -> None:
    pairs = choose_pairs(files, documents, PAIRS)
    rows = [*range(network_pairs), *range(PAIRS, len(pairs))] if network_pairs else []
    texts = [(pair.premise, pair.hypothesis) for pair in pairs]
    job = {"pairs": texts, "rows": rows, "max_subwords": MAX_SUBWORDS}
    folder = out / storage.fingerprint(job)[:12]
    folder.mkdir(parents=True, exist_ok=True)

    print("| Checkpoint | Same subwords | In the graph | Longest | Compared | Largest difference |")
    print("|---|---|---|---|---|---|")
    failures = []
    for name in names:
        stem = folder / name.replace("/", "--")
        first = job | {"name": name, "dtype": "float32", "out": f"{stem}.npz"}
        result = measure(first, pairs, python)
        print(table_row(f"`{name}`", result, len(pairs)), flush=True)
        differing = differing_outputs(result, rows)
        if differing and result["outputs"] == "hidden states":
            second = first | {"rows": differing, "dtype": "float64", "out": f"{stem}-float64.npz"}
            again = measure(second, pairs, python)
            print(table_row(f"`{name}`, in float64", again, len(pairs)), flush=True)
            differing = differing_outputs(again, differing)
        failures += [f"{name}: {problem}" for problem in problems(result, pairs, differing)]
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
