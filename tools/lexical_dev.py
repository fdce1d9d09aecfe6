"""Makes a lexical development set from training sentences, so that no choice needs Breaking NLI.

    python tools/lexical_dev.py --train snli:train lexical_dev.jsonl

Each pair is a training premise against itself with one word changed: half of the candidates by
WordNet, and half to another word seen between the same neighbours. The labels are a model's: a
pair is kept if the teacher is sure of entailment or contradiction, and WordNet, where it chose the
word, agrees.
"""

import json
import random
from pathlib import Path

import click

import keras_nli
from keras_nli.cli.startup import start_tensorflow
from keras_nli.training.dataset.augmentation import PairMaker

SURE = 0.9
POSSIBLE = {
    "synonym": ["entailment"],
    "hypernym": ["entailment"],
    "antonym": ["contradiction"],
    "shared parent": ["contradiction"],
    "same slot": ["entailment", "contradiction"],
}


@click.command(help=__doc__)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--train", default="snli:train", show_default=True)
@click.option("--teacher", default="hf://cross-encoder/nli-MiniLM2-L6-H768", show_default=True)
@click.option("--candidates", default=6000, show_default=True)
def main(out: Path, train: str, teacher: str, candidates: int) -> None:
    start_tensorflow()
    given = keras_nli.read_pairs(train)
    maker, rng = PairMaker(given, seed=0), random.Random("lexical development set")
    premises = list(dict.fromkeys(pair.premise for pair in given))
    pairs, relations = [], []
    for i in range(candidates):
        premise = rng.choice(premises)
        change = (maker.swap if i % 2 else maker.substitute)(premise, rng)
        if change and change.relation in POSSIBLE:
            pairs.append(keras_nli.Pair(premise, change.sentence))
            relations.append(change.relation)

    answers, rows = keras_nli.load(teacher).predict_pairs(pairs), []
    for pair, relation, answer in zip(pairs, relations, answers, strict=True):
        sureness = max((answer.probabilities or {}).values())
        if answer.label in POSSIBLE[relation] and sureness > SURE:
            sentences = {"premise": pair.premise, "hypothesis": pair.hypothesis}
            rows.append(json.dumps({**sentences, "label": answer.label, "category": relation}))
    out.write_text("\n".join(rows) + "\n", encoding="utf-8")
    click.echo(f"Kept {len(rows):,} of {len(pairs):,} pairs in {out}.")


if __name__ == "__main__":
    main()
