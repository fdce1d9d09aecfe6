"""The options that several commands share, most of them for reading a file of pairs."""

from collections.abc import Callable

import click

from keras_nli.inference import RUNTIMES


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


def _parse_map(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    label_map: dict[str, str] = {}
    for text in given:
        value, equals, name = map(str.strip, text.rpartition("="))
        if not (equals and name) or ("=" in value and "," in value):
            raise click.BadParameter(
                f"'{text}' is not VALUE=CLASS, as in SUPPORTS=entailment. "
                "Repeat the option for each value."
            )
        if label_map.setdefault(value, name) != name:
            raise click.BadParameter(f"'{value}' is given two classes.")
    return label_map


cache_photos_option = click.option(
    "--cache-photos",
    is_flag=True,
    help="Keep new photos' features, and SigLIP's sentence vectors, in the cache for next time.",
)
runtime_option = click.option(
    "--runtime",
    type=click.Choice(RUNTIMES),
    default="auto",
    help="auto converts a pretrained encoder once, for ONNX Runtime, unless there is a GPU.",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The file's encoding, such as cp1250. Detected by default."
)
labels_option = click.option(
    "--labels",
    metavar="A,B,...",
    callback=_parse_labels,
    help="The class names, in the order of integer labels.",
)
_column_option = click.option(
    "--column",
    "columns",
    metavar="FIELD=NAME",
    multiple=True,
    callback=_parse_columns,
    help="The column that holds a field, such as premise=text. May be repeated.",
)
_label_map_option = click.option(
    "--label-map",
    metavar="VALUE=CLASS",
    multiple=True,
    callback=_parse_map,
    help="The class of a label, such as SUPPORTS=entailment, or - to skip it. May be repeated.",
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that arrive as `columns`, `label_map` and `encoding`."""
    return _column_option(_label_map_option(encoding_option(command)))
