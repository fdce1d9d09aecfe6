"""Fits the score of `verify` on labelled sets of claims, and tests it on held-out documents.

    python tools/fit_verify.py fit CLAIMS_FOLDER CACHE_FOLDER
    python tools/fit_verify.py test CLAIMS_FOLDER CACHE_FOLDER [--baseline CHECKOUT]

`fit` reads the development documents alone, and writes the weights into the package. `test` reads
the others. Each set is a .jsonl.gz file of `document`, `claim`, `label` and perhaps `question`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import click
import numpy as np
from verifying.cached_model import CachedScorer
from verifying.fitting import JudgedSet, fit, left_out_scores
from verifying.samples import ROWS_PER_LABEL, SEED, Row, sample

from keras_nli import Predictor
from keras_nli.evaluation.metrics import balanced_accuracy, roc_auc
from keras_nli.inference.judge import Judge
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE
from keras_nli.verification.findings import Claim, Finder

_TOOLS = Path(__file__).resolve().parent
_WEIGHTS_FILE = _TOOLS.parent / "keras_nli/verification/weights.py"
_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
_RESAMPLES = 2000


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("fit")
@click.argument("claims", type=_FOLDER)
@click.argument("cache", type=_FOLDER)
def fit_command(claims: Path, cache: Path) -> None:
    """Write the weights, and print each set's balanced accuracy when it is left out."""
    finder = Finder(Judge(Predictor(CachedScorer(cache))), LANGUAGE)
    sets = [_judged(sample(claims, name, "development"), finder) for name in ROWS_PER_LABEL]
    weights = fit(sets)
    lines = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
    docstring = '"""The weights of the score in support.py, as tools/fit_verify.py wrote them."""'
    _WEIGHTS_FILE.write_text(f"{docstring}\n\nWEIGHTS = {{\n{lines}}}\n")
    print(weights, f"\nWithout: mean ROC AUC, mean accuracy; {', '.join(ROWS_PER_LABEL)}")
    for without in ["nothing", *(name for name in weights if name != "intercept")]:
        scored = list(zip(sets, left_out_scores(sets, [without]), strict=True))
        each = [100 * balanced_accuracy(s.gold, scores >= CLAIM_THRESHOLD) for s, scores in scored]
        area = 100 * np.mean([roc_auc(s.gold, scores) for s, scores in scored])
        print(f"{without:16} {area:.1f} {np.mean(each):.1f};", *(f"{x:.0f}" for x in each))


@main.command("test")
@click.argument("claims", type=_FOLDER)
@click.argument("cache", type=_FOLDER)
@click.option("--baseline", type=_FOLDER, help="A checkout of another version, to compare with.")
def test_command(claims: Path, cache: Path, baseline: Path | None) -> None:
    """Print the figures, with 95% intervals from resampling each set's documents."""
    sets = {name: sample(claims, name, "held-out") for name in ROWS_PER_LABEL}
    means = []
    for checkout in filter(None, [_TOOLS.parent, baseline]):
        print(f"\n{checkout}")
        means.append(_print_figures(sets, _outcomes(checkout, claims, cache)))
    if baseline:
        print(f"\nThe difference of the means: {_with_interval(means[0] - means[1])}")


def _judged(rows: list[Row], finder: Finder) -> JudgedSet:
    claims = [Claim.read("", r["claim"], r["document"], r.get("question"), LANGUAGE) for r in rows]
    findings = [[each for each in own if not each.is_skipped] for own in finder.findings(claims)]
    return JudgedSet(np.array([row["label"] for row in rows], bool), findings)


def _outcomes(checkout: Path, claims: Path, cache: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "verifying.held_out", str(claims), str(cache)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return dict(json.loads(subprocess.check_output(command, cwd=_TOOLS, env=environment)))


def _print_figures(sets: dict[str, list[Row]], outcomes: dict[str, Any]) -> np.ndarray:
    """Print a table, and return the mean balanced accuracy and its resamples."""
    print("| Set | Rows | Balanced accuracy | Supported passed | ROC AUC | Subwords a sentence |")
    accuracies, pooled = [], []
    for name, rows in sets.items():
        found, gold = outcomes[name], np.array([row["label"] for row in rows], bool)
        scores, counts = np.array(found["scores"]), _resampled_counts(rows)
        is_right = (scores >= found["threshold"]) == gold
        passed, rejected = (counts[:, c] @ is_right[c] / counts[:, c].sum(1) for c in (gold, ~gold))
        accuracies.append((passed + rejected) / 2)
        pooled.append([scores, gold, 1 / np.where(gold, gold.sum(), (~gold).sum())])
        print(
            f"| {name} | {len(rows)} | {_with_interval(accuracies[-1])} | {_with_interval(passed)} "
            f"| {100 * roc_auc(gold, scores):.1f} | {found['subwords'] / found['sentences']:.0f} |"
        )
    mean = np.mean(accuracies, axis=0)
    subwords, sentences = (
        sum(o[key] for o in outcomes.values()) for key in ("subwords", "sentences")
    )
    print(f"Mean {_with_interval(mean)}. {subwords:,} subwords for {sentences:,} sentences.")
    scores, gold, importance = np.hstack(pooled)
    for fifth in np.unique(fifths := np.minimum(scores * 5, 4).astype(int)):
        inside = fifths == fifth
        said, was = (np.average(x[inside], weights=importance[inside]) for x in (scores, gold))
        print(f"{inside.sum()} claims scored {said:.2f} on average, and {was:.0%} are supported.")
    return np.asarray(mean)


def _resampled_counts(rows: list[Row]) -> np.ndarray:
    """How often each row is in the sample itself, and then in each resample of its documents."""
    documents, of_row = np.unique([row["document"] for row in rows], return_inverse=True)
    count = len(documents)
    drawn = np.random.default_rng([SEED, count]).multinomial(count, [1 / count] * count, _RESAMPLES)
    return np.vstack([np.ones(count), drawn])[:, of_row]


def _with_interval(values: np.ndarray) -> str:
    low, high = 100 * np.nanpercentile(values[1:], [2.5, 97.5])
    return f"{100 * values[0]:.1f} ({low:.1f} to {high:.1f})"


if __name__ == "__main__":
    main()
