"""`keras-nli data`: fetch, check and convert files of pairs."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from keras_nli.cli.options import encoding_option, labels_option, reading_options
from keras_nli.console import echo, notice
from keras_nli.data import corpora
from keras_nli.data.caption_pairs import pairs_from_captions
from keras_nli.data.captions import read_captions
from keras_nli.data.pair import Pair
from keras_nli.data.photos import PhotoFolder
from keras_nli.data.reader import PairReader
from keras_nli.data.results import Output
from keras_nli.data.source import Source
from keras_nli.data.summary import summarise
from keras_nli.errors import UserError, did_you_mean
from keras_nli.escaping import json_text, visible

_PRINTED = ("id", "premise", "hypothesis", "label", "image")


@click.group()
def data() -> None:
    """Fetch, check and convert files of pairs."""


@data.command(epilog=f"Names: {', '.join(corpora.names())}")
@click.argument("name")
def fetch(name: str) -> None:
    """Put a named corpus or weights file in the cache, and print its path.

    A name without its split, such as snli, fetches every split.
    """
    known = corpora.names()
    chosen = [each for each in known if name in (each, each.partition(":")[0])]
    if not chosen:
        raise UserError(
            f"Nothing is named '{name}'.{did_you_mean(name, known)} Choose from {', '.join(known)}."
        )
    for each in chosen:
        echo(str(corpora.resolve(each)))


@data.command()
@click.argument("file")
@reading_options
@labels_option
@click.option("--images", metavar="FOLDER", help="Also check the photos, which are in this folder.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def check(file: str, images: str | None, as_json: bool, **reading: Any) -> None:
    """Summarise FILE: pairs, skipped rows, labels, lengths, repeats and photos."""
    photos = PhotoFolder(_folder(images)) if images else None
    summary = summarise(_reader(file, reading), photos)
    if as_json:
        echo(json_text(summary, indent=2))
    else:
        for heading, text in _report(summary):
            echo(visible(f"{heading:<18}{text}"))


@data.command()
@click.argument("file")
@reading_options
@labels_option
def convert(file: str, **reading: Any) -> None:
    """Print the usable pairs of FILE as JSON Lines. A FILE of - is standard input."""
    Output().check([file])
    reader = _reader(file, reading)
    _print_pairs(reader, _PRINTED)
    reader.tell_skipped()


@data.command("from-captions")
@click.argument("file")
@click.option(
    "--premise",
    type=click.Choice(["caption", "photo"]),
    default="caption",
    show_default=True,
    help="Whether the premise is another caption of the photo, or the photo alone.",
)
@click.option("--seed", type=int, default=0, show_default=True)
@encoding_option
def from_captions(file: str, premise: str, seed: int, encoding: str | None) -> None:
    """Print two-class pairs made from the captions in FILE, as JSON Lines.

    The hypothesis is a caption of the pair's photo (entailment) or of another (not_entailment).
    """
    Output().check([file])
    captions = read_captions(file, encoding)
    pairs = pairs_from_captions(captions, premise == "caption", seed)
    needs = "two photos with different captions"
    if premise == "caption":
        needs += ", and a second caption of its photo to be the premise (or --premise photo)"
    if not pairs:
        raise UserError(f"No pairs can be made from {file}. Each needs {needs}.")
    if unused := len(captions) - len(pairs) // 2:
        notice(f"{file}: left out {unused:,} of {len(captions):,} captions. Each needs {needs}.")
    fields = [field for field in _PRINTED if field != "premise" or premise == "caption"]
    _print_pairs(pairs, fields)


def _reader(file: str, reading: dict[str, Any]) -> PairReader:
    """A reader that accepts a file with no labels or no premises, since no model is named."""
    return PairReader(Source(file, **reading), labelled=None, inputs=None)


def _print_pairs(pairs: Iterable[Pair], fields: Sequence[str]) -> None:
    rows = ({field: getattr(pair, field) for field in fields} for pair in pairs)
    sys.stdout.writelines(f"{json_text(row)}\n" for row in rows)


def _folder(source: str) -> Path:
    folder = corpora.resolve(source)
    if not folder.is_dir():
        raise UserError(f"--images needs a folder, and {source} is a file.")
    return folder


def _report(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    pairs = summary["pairs"]
    yield "Pairs", f"{pairs:,}"
    reasons = [f"{why}: {rows:,}" for why, rows in summary["skipped_by_reason"].items()]
    yield "Skipped rows", _count(summary["skipped"], reasons)
    if summary["unlabelled"]:
        yield "Unlabelled", f"{summary['unlabelled']:,}"
    for index, (label, count) in enumerate(summary["labels"].items()):
        yield "" if index else "Labels", f"{label}: {count:,} ({count / pairs:.1%})"
    for sentence, words in summary["words"].items():
        yield f"{sentence.capitalize()} words", "{min} to {max}, median {median}".format(**words)
    yield "Duplicates", f"{summary['duplicates']:,}"
    conflicts = [f"id {identifier}" for identifier in summary["conflict_examples"]]
    yield "Label conflicts", _count(summary["conflicts"], conflicts)
    if photos := summary.get("photos"):
        yield "Usable photos", f"{photos['usable']:,}, for {photos['pairs_with_photo']:,} pairs"
        yield "Missing photos", _count(photos["missing"], photos["missing_examples"])
        yield "Corrupt photos", f"{len(photos['corrupt']):,}"
        for path, problem in photos["corrupt"].items():
            yield "", f"{path}: {problem}"


def _count(number: int, details: list[str]) -> str:
    return f"{number:,} ({', '.join(details)})" if details else f"{number:,}"
