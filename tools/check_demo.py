"""Fails unless a demo run is accurate, and owes that to both the photo and the premise."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import click

import keras_nli
from keras_nli.recipe.loading import members_of
from keras_nli.runs.folder import RunFolder

# A model that ignores the photo or the premise can reach about 75% at most.
MIN_ACCURACY = 0.9
MIN_FALL_WHEN_SHUFFLED = 0.15


@dataclass(frozen=True)
class Scores:
    true: float
    shuffled_photos: float
    shuffled_premises: float


def measure(run: str | Path) -> Scores:
    """Accuracy on the run's demo test set, as it is and with each input shuffled."""
    predictor = keras_nli.load(run)
    pairs = keras_nli.read_pairs(str(members_of(RunFolder(run).recipe())[0].data.test["demo"]))
    others = list(zip(pairs, random.Random(0).sample(pairs, len(pairs)), strict=True))

    def accuracy(given: list[keras_nli.Pair]) -> float:
        answers = zip(given, predictor.predict_pairs(given), strict=True)
        return sum(pair.label == answer.label for pair, answer in answers) / len(given)

    return Scores(
        true=accuracy(pairs),
        shuffled_photos=accuracy([replace(pair, image=other.image) for pair, other in others]),
        shuffled_premises=accuracy(
            [replace(pair, premise=other.premise) for pair, other in others]
        ),
    )


def failures(scores: Scores) -> list[str]:
    found = []
    if scores.true < MIN_ACCURACY:
        found.append(f"The accuracy, {scores.true:.1%}, is under {MIN_ACCURACY:.0%}.")
    shuffled = {"photos": scores.shuffled_photos, "premises": scores.shuffled_premises}
    for name, accuracy in shuffled.items():
        if scores.true - accuracy < MIN_FALL_WHEN_SHUFFLED:
            found.append(f"Shuffling the {name} only takes {scores.true:.1%} to {accuracy:.1%}.")
    return found


@click.command(help=__doc__)
@click.argument("run")
def main(run: str) -> None:
    scores = measure(run)
    click.echo(
        f"The demo scores {scores.true:.1%}: {scores.shuffled_photos:.1%} with shuffled "
        f"photos, and {scores.shuffled_premises:.1%} with shuffled premises."
    )
    if found := failures(scores):
        raise click.ClickException(" ".join(found))


if __name__ == "__main__":
    main()
