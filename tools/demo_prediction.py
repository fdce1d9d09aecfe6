"""Shows the demo model one pair of sentences with two unseen photos."""

import click

import keras_nli
from keras_nli.cli.startup import start_tensorflow
from keras_nli.data import corpora


def two_scenes() -> list[keras_nli.Pair]:
    """The first two test pairs that have the same words and different gold labels."""
    seen: dict[tuple[str, str], keras_nli.Pair] = {}
    for pair in keras_nli.read_pairs("demo:test"):
        other = seen.setdefault((pair.premise, pair.hypothesis), pair)
        if other.label != pair.label:
            return [other, pair]
    raise click.ClickException("No two test scenes share their sentences.")


@click.command(help=__doc__)
@click.argument("run")
@click.option("--out", metavar="FILE", help="Also explain both, as in the README's picture.")
def main(run: str, out: str | None) -> None:
    start_tensorflow()
    pairs, photos = two_scenes(), corpora.resolve("demo:images")
    click.echo(f"Premise:    {pairs[0].premise}\nHypothesis: {pairs[0].hypothesis}")
    for pair, answer in zip(pairs, keras_nli.load(run).predict_pairs(pairs), strict=True):
        confidence = max((answer.probabilities or {}).values())
        click.echo(f"  {photos / str(pair.image)}")
        click.echo(f"    {answer.label} ({confidence:.0%}); the gold label is {pair.label}")
    if out:
        click.echo(f"Why: {keras_nli.explain(run, pairs=pairs).save(out)}")


if __name__ == "__main__":
    main()
