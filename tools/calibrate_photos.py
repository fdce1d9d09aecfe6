"""Fits the calibration in keras_nli/encoders/siglip.py, and measures what it still gets wrong.

    python tools/calibrate_photos.py DATA

DATA has two folders, each with its `photos/`. In `flickr8k/` are development sets:
captions_dev.jsonl.gz (image, caption), expert_dev.jsonl.gz (image, hypothesis, label, scores) and
snli_dev.jsonl.gz (SNLI's columns). In `sugarcrepe/` is pairs.jsonl.gz (image, caption, foil).
"""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np
import scipy

from keras_nli.cli.startup import start_tensorflow
from keras_nli.data.pair import Pair
from keras_nli.evaluation.metrics import balanced_accuracy, roc_auc
from keras_nli.inference.loading import engine_of, load
from keras_nli.text import denial

# From (sentence, photo's name) to SigLIP's own logit, or NaN for a sentence with a denial.
Logits = Callable[[Iterable[tuple[str, str]]], np.ndarray]
Labelled = tuple[np.ndarray, np.ndarray]

OTHER_PHOTOS = 10
# Each thing, and the words with which a caption would show that it may be in the photo.
THINGS = {
    "dog": "dogs? pupp(y|ies) canines? terriers? retrievers? poodles? greyhounds? animals?",
    "ball": r"\w*balls? toys? soccer",
    "bicycle": r"\w*bikes? \w*cycl\w+ bikers? biking bmx",
    "boat": r"\w*boats? canoe\w* kayak\w* raft\w* ships?",
    "water": r"\w*water\w* pool lake river ocean sea waves? beach surf\w* swim\w* stream pond",
    "snow": r"snow\w* ski\w* sled\w* winter",
    "car": r"\w*cars? vehicles? trucks? jeep street road traffic",
    "beach": r"beach\w* sand\w* shore\w* ocean",
    "skateboard": r"skate\w*",
    "hat": r"hats? caps? helmets?",
    "grass": r"grass\w* field lawn yard park meadow",
    "man": r"m[ae]n guys? males? boys? people persons? couple crowd \w+ers?",
    "woman": r"wom[ae]n lad(y|ies) females? girls? people persons? couple crowd",
    "child": r"child\w* kids? boys? girls? toddlers? bab(y|ies) people crowd",
}
PHRASE_BREAK = (
    r"\b(?:and|with|in|on|at|near|next to|by|behind|under|beside|while|of|is|are|to|from|over|that)"
    r"\b|,"
)


def rows_of(file: Path) -> list[dict[str, Any]]:
    with gzip.open(file) as lines:
        return list(map(json.loads, lines))


def development_sets(folder: Path, logits: Logits) -> dict[str, Labelled]:
    """Each set's logits, and whether each sentence is true of its photo."""
    first: dict[str, str] = {}
    for row in rows_of(folder / "captions_dev.jsonl.gz"):
        first.setdefault(row["image"], row["caption"])
    photos, experts = list(first), rows_of(folder / "expert_dev.jsonl.gz")
    sets = {
        "captions": [
            (first[photo], photos[i - shift], shift == 0)
            for i, photo in enumerate(photos)
            for shift in range(1 + OTHER_PHOTOS)
        ],
        "experts": [(x["hypothesis"], x["image"], x["label"] == 1) for x in experts],
        "SNLI": [
            (x["sentence2"], x["captionID"].partition("#")[0], x["gold_label"] == "entailment")
            for x in rows_of(folder / "snli_dev.jsonl.gz")
            if x["gold_label"] != "neutral"
        ],
    }
    scored = {name: logits(row[:2] for row in rows) for name, rows in sets.items()}
    marks = [np.mean(row["scores"]) for row in experts]
    tau = scipy.stats.kendalltau(scored["experts"], marks, variant="c", nan_policy="omit")
    click.echo(f"Kendall's tau-c with the experts' mean marks: {tau.statistic:.2f}")
    return {
        name: (z[~np.isnan(z)], np.array([row[2] for row in sets[name]])[~np.isnan(z)])
        for name, z in scored.items()
    }


def fit_line(sets: dict[str, Labelled]) -> tuple[float, float]:
    """The slope and threshold of a logistic regression in which each set's classes weigh alike."""

    def loss(line: np.ndarray) -> float:
        return sum(
            np.logaddexp(0, sign * line[0] * (line[1] - z[gold == (sign > 0)])).mean()
            for z, gold in sets.values()
            for sign in (1, -1)
        )

    slope, threshold = scipy.optimize.minimize(loss, [0.5, -7.0]).x
    click.echo(f"SLOPE = {slope:.2f}, THRESHOLD = {threshold:.1f}")
    for name, (z, gold) in sets.items():
        accuracy, auc = balanced_accuracy(gold, z > threshold), roc_auc(gold, z)
        click.echo(f"  {name}: balanced accuracy {accuracy:.1%}, ROC AUC {auc:.1%}")
    return slope, threshold


def try_denials(folder: Path, logits: Logits, threshold: float) -> None:
    """A thing is there if three captions name it, and absent if none so much as suggests it."""
    captions = defaultdict(list)
    for row in rows_of(folder / "captions_dev.jsonl.gz"):
        captions[row["image"]].append(row["caption"].lower())

    def naming(words: str) -> dict[str, int]:
        pattern = re.compile(rf"\b(?:{words.replace(' ', '|')})\b")
        return {x: sum(bool(pattern.search(c)) for c in each) for x, each in captions.items()}

    there, absent = {}, {}
    for thing, hints in THINGS.items():
        text = denial.read(f"There is no {thing}.").text
        there[thing] = logits((text, x) for x, count in naming(f"{thing}s?").items() if count >= 3)
        absent[thing] = logits((text, x) for x, count in naming(hints).items() if not count)
    click.echo("The opposite of 'There is no …' passes for:")
    for thing in [*THINGS, "all"]:
        with_it, without = (x.get(thing, np.concatenate([*x.values()])) for x in (there, absent))
        click.echo(
            f"  {thing}: {np.mean(with_it > threshold):.0%} of {len(with_it)} photos with it, and "
            f"{np.mean(without > threshold):.0%} of {len(without)} without"
        )


def judge_by_phrases(folder: Path, logits: Logits, threshold: float) -> None:
    """Compare ways of scoring a sentence, each at the threshold that passes as many captions."""
    rows, scores = rows_of(folder / "pairs.jsonl.gz"), defaultdict(list)
    for side in ("caption", "foil"):
        whole = logits((row[side], row["image"]) for row in rows)
        phrases = [
            logits((text.strip(), row["image"]) for text in parts if text.strip())
            for row in rows
            for parts in [re.split(PHRASE_BREAK, row[side].lower().rstrip(". "))]
        ]
        worst, mean = (np.array([f(z) for z in phrases]) for f in (np.min, np.mean))
        ways = {"whole": whole, "worst phrase": worst, "mean": mean, "whole + worst": whole + worst}
        for name, values in ways.items():
            scores[name].append(values)
    read = ~np.isnan(scores["whole + worst"]).any(axis=0)
    passed = np.mean(scores["whole"][0][read] > threshold)
    click.echo(f"SugarCrepe, {read.sum()} pairs, with {passed:.1%} of true captions passed:")
    for name, (captions, foils) in scores.items():
        captions, foils = captions[read], foils[read]
        click.echo(
            f"  {name}: prefers the true caption {np.mean(captions > foils):.1%}, passes "
            f"{np.mean(foils > np.quantile(captions, 1 - passed)):.1%} of foils"
        )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    start_tensorflow()
    from keras_nli.encoders import siglip

    engine = engine_of(load(siglip.BASE, cache_photos=True))

    def logits_in(folder: Path) -> Logits:
        def logits(rows: Iterable[tuple[str, str]]) -> np.ndarray:
            pairs = [Pair("", text, image=folder / "photos" / photo) for text, photo in rows]
            own = engine.score_all(pairs).logits[:, 0] / siglip.SLOPE + siglip.THRESHOLD
            affirms = [denial.read(x.hypothesis).polarity == denial.AFFIRMS for x in pairs]
            return np.where(affirms, own, np.nan)

        return logits

    flickr, sugarcrepe = data / "flickr8k", data / "sugarcrepe"
    _, threshold = fit_line(development_sets(flickr, logits_in(flickr)))
    try_denials(flickr, logits_in(flickr), threshold)
    judge_by_phrases(sugarcrepe, logits_in(sugarcrepe), threshold)


if __name__ == "__main__":
    main()
