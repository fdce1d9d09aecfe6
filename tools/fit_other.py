"""Fits the weights with which `classify --other` judges a text, and tries adding cosines.

    python tools/fit_other.py FOLDER MODEL --kept answers

FOLDER has the files that are named below, each ending in .jsonl.gz. Only the training files are
used to choose anything. Texts are cut to 128 subwords, to save time.
"""

import os
from pathlib import Path
from typing import Any

import click
import numpy as np
import scipy
from classifying import evidence, samples
from classifying.evidence import Task

from keras_nli.classification import fit
from keras_nli.evaluation.metrics import roc_auc
from keras_nli.text.token_budget import MAX_SUBWORDS_VARIABLE

DEVELOPMENT = {"snips": 240, "clinc150": 240, "banking77": 240, "goemotions": 240, "bbc_news": 120}
TEST = {
    "snips_test": 300,
    "clinc150_test": 2000,
    "banking77_test": 300,
    "goemotions_test": 300,
    "emotion_dev": 300,
    "ag_news": 300,
    "bbc_news_test": 150,
}
# The samples are balanced, but the weights are for texts of which one in five fits no class.
PRIOR_ODDS = 4
# What a cosine would count for beside an entailment logit: the best on the development sets.
COSINE_WEIGHT = 10

Answered = list[tuple[Task, dict[str, Any]]]


def features(answered: Answered, with_cosines: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Each text's features, and whether its class is among those that it was given."""
    rows = [
        fit.features(
            np.subtract(answer["entailment"], answer["opposite"]),
            np.multiply(answer["cosines"], 1 if with_cosines else np.nan),
            np.array(answer["kept"]),
        )
        for _, answer in answered
    ]
    return np.array(rows), np.array([row.label in classes for (row, classes), _ in answered])


def weights_for(answered: Answered, with_cosines: bool = True) -> np.ndarray:
    x, fits = features(answered, with_cosines)
    best = scipy.optimize.minimize(
        lambda w: (np.logaddexp(0, x @ w) - fits * (x @ w)).sum(), np.zeros(x.shape[1])
    )
    return np.round(best.x + np.array([0, 0, 0, np.log(PRIOR_ODDS)]), 2)


def describe(answered: Answered, weights: Any) -> str:
    x, fits = features(answered)
    log_odds = x @ weights
    return (
        f"AUC {100 * roc_auc(fits, log_odds):.1f}, keeps {(log_odds[fits] >= 0).mean():.0%} of "
        f"those that fit, catches {(log_odds[~fits] < 0).mean():.0%} of the others"
    )


def accuracy(answered: Answered, weight: float) -> str:
    right = []
    for (row, classes), answer in answered:
        if row.label in classes:
            kept = np.flatnonzero(answer["kept"])
            scores = answer["entailment"] + weight * np.array(answer["cosines"])[kept]
            right.append(classes[kept[scores.argmax()]] == row.label)
    return f"{100 * np.mean(right):.1f}"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("model")
@click.option("--kept", type=click.Path(path_type=Path), required=True, help="For the answers.")
def main(folder: Path, model: str, kept: Path) -> None:
    os.environ[MAX_SUBWORDS_VARIABLE] = "128"

    def ask(name: str, tasks: list[Task], file: str) -> Answered:
        return list(zip(tasks, evidence.answers(model, name, tasks, kept / file), strict=True))

    sets = {}
    for name, count in DEVELOPMENT.items():
        tasks = evidence.half_without_their_class(samples.read(folder, f"{name}_train"), count)
        sets[name] = ask(name, tasks, f"{name}_train-some.json")
    rows = samples.read(folder, "clinc150_train")
    misfits = [row for row in rows if row.label == samples.OUT_OF_SCOPE]
    chosen, classes = samples.sample(samples.in_scope(rows), len(misfits)), samples.classes_of(rows)
    tasks = [(row, classes) for row in misfits + chosen]
    sets["clinc150, out of scope"] = ask("clinc150", tasks, "clinc150_train-scope.json")

    click.echo("Development sets, each with the weights of the others:")
    for name, answered in sets.items():
        others = [each for other in sets if other != name for each in sets[other]]
        click.echo(f"  {name}: {describe(answered, weights_for(others))}")
        by_weight = (f"{weight}: {accuracy(answered, weight)}" for weight in (0, 5, 10, 20, 50))
        click.echo(f"    accuracy by the cosine's weight, {', '.join(by_weight)}")
    everything = [each for answered in sets.values() for each in answered]
    click.echo(f"WEIGHTS = {tuple(weights_for(everything).tolist())}")
    click.echo(f"WEIGHTS_WITHOUT_COSINES = {tuple(weights_for(everything, False).tolist())}")

    click.echo("Test sets, with the package's weights. The model, with cosines, and they alone:")
    for file, count in TEST.items():
        tasks = evidence.with_all_classes(samples.read(folder, file), count)
        answered = ask(file.removesuffix("_test").removesuffix("_dev"), tasks, f"{file}.json")
        figures = (accuracy(answered, weight) for weight in (0, COSINE_WEIGHT, 1e6))
        x, fits = features(answered)
        kept_share = (x[fits] @ fit.WEIGHTS >= 0).mean()
        other = f"--other keeps {kept_share:.0%}" if fits.all() else describe(answered, fit.WEIGHTS)
        click.echo(f"  {file}: {', '.join(figures)}; {other}")


if __name__ == "__main__":
    main()
