"""`keras-nli data`: fetch, check and convert files of pairs."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.caption_pairs import pairs_from_captions
from keras_nli.data.captions import read_captions
from keras_nli.data.photos import PhotoFolder
from keras_nli.data.reader import PairReader
from keras_nli.data.summary import summarise
from keras_nli.errors import UserError, did_you_mean

_PRINTED = ("id", "premise", "hypothesis", "label", "image")


@click.group()
def data() -> None:
    """Fetch, check and convert files of pairs."""


def _parse_columns(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for text in given:
        field, _equals, name = text.partition("=")
        if not name:
            raise click.BadParameter(f"'{text}' is not FIELD=NAME, as in premise=text.")
        columns[field.strip()] = name
    return columns


def _parse_labels(_: click.Context, __: click.Parameter, given: str | None) -> list[str] | None:
    if given is None:
        return None
    labels = [label.strip() for label in given.split(",")]
    if len(labels) < 2 or not all(labels):
        raise click.BadParameter("give two or more names, as in entailment,neutral,contradiction.")
    return labels


column_option = click.option(
    "--column",
    "columns",
    metavar="FIELD=NAME",
    multiple=True,
    callback=_parse_columns,
    help="The column that holds a field, such as premise=text. May be repeated.",
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--column` and `--labels`, which arrive as `columns` and `labels`."""
    labels = click.option(
        "--labels",
        metavar="A,B,...",
        callback=_parse_labels,
        help="The class names, in the order of integer labels.",
    )
    return column_option(labels(command))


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
        click.echo(corpora.resolve(each))


@data.command()
@click.argument("file")
@reading_options
@click.option("--images", metavar="FOLDER", help="Also check the photos, which are in this folder.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def check(
    file: str, columns: dict[str, str], labels: list[str] | None, images: str | None, as_json: bool
) -> None:
    """Summarise FILE: pairs, skipped rows, labels, lengths, repeats and photos."""
    photos = PhotoFolder(_folder(images)) if images else None
    summary = summarise(
        PairReader(file, columns=columns, labels=labels, needs_premise=None), photos
    )
    if as_json:
        click.echo(json.dumps(summary, indent=2))
    else:
        for heading, text in _report(summary):
            _print(f"{heading:<18}{text}")


@data.command()
@click.argument("file")
@reading_options
def convert(file: str, columns: dict[str, str], labels: list[str] | None) -> None:
    """Print the usable pairs of FILE as JSON Lines."""
    reader = PairReader(file, columns=columns, labels=labels, needs_premise=None)
    for pair in reader:
        _print(json.dumps({field: getattr(pair, field) for field in _PRINTED}, ensure_ascii=False))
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
def from_captions(file: str, premise: str, seed: int) -> None:
    """Print two-class pairs made from the captions in FILE, as JSON Lines.

    The hypothesis is a caption of the pair's photo (entailment) or of another (not_entailment).
    """
    captions = read_captions(file)
    pairs = pairs_from_captions(captions, premise == "caption", seed)
    needs = "two photos with different captions"
    if premise == "caption":
        needs += ", and a second caption of its photo to be the premise (or --premise photo)"
    if not pairs:
        raise UserError(f"No pairs can be made from {file}. Each needs {needs}.")
    if unused := len(captions) - len(pairs) // 2:
        notice(f"{file}: left out {unused:,} of {len(captions):,} captions. Each needs {needs}.")
    fields = [field for field in _PRINTED if field != "premise" or premise == "caption"]
    for pair in pairs:
        _print(json.dumps({field: getattr(pair, field) for field in fields}, ensure_ascii=False))


def _print(line: str) -> None:
    """Write UTF-8, whatever the locale."""
    sys.stdout.buffer.write(line.encode(errors="backslashreplace") + b"\n")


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
