"""`keras-nli classify`: sort texts into classes that the model was never trained on."""

import re
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from keras_nli.classification.defaults import CLASS_THRESHOLD, SHORTLIST_ENCODER, TEMPLATE
from keras_nli.cli.options import reading_options
from keras_nli.cli.output import result_options
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.data.results import Output
from keras_nli.data.rows import RowReader
from keras_nli.data.source import Source

# The options that mean nothing without another.
_NEEDS = {"threshold": "multi_label", "shortlist_encoder": "shortlist"}


@click.command(context_settings={"show_default": True})
@click.argument("run")
@click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
@click.option("--text", help="One text, instead of a FILE.")
@click.option("--classes", metavar="A,B,...", help="The names of the classes.")
@click.option(
    "--classes-file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="The classes: one a line, a table of class and description, or a YAML or JSON mapping.",
)
@click.option("--template", default=TEMPLATE, help="The hypothesis, with {} where a class goes.")
@click.option("--multi-label", is_flag=True, help="Score each class by itself.")
@click.option(
    "--threshold",
    type=float,
    default=CLASS_THRESHOLD,
    help="With --multi-label: the least score of a class in `labels`.",
)
@click.option(
    "--shortlist",
    metavar="K",
    type=click.IntRange(1),
    help="Score only the K classes that a sentence encoder finds closest to each text.",
)
@click.option(
    "--shortlist-encoder", metavar="NAME", default=SHORTLIST_ENCODER, help="That encoder."
)
@result_options("classes_file", "shortlist_encoder", "label_map")
@reading_options
@needs_tensorflow
def classify(
    run: str,
    file: Path | None,
    text: str | None,
    classes: str | None,
    classes_file: Path | None,
    output: Output,
    columns: dict[str, str],
    label_map: dict[str, str],
    encoding: str | None,
    **options: Any,
) -> None:
    """Sort the texts of FILE, or one text, into classes that RUN was never trained on.

    FILE has a column `text`, or is a .txt file of one text a line. A FILE of - is standard input.
    If it has a column `label`, the answers are also scored.
    """
    if (file is None) == (text is None):
        raise click.UsageError("Give either FILE or --text.")
    if (classes is None) == (classes_file is None):
        raise click.UsageError("Give either --classes or --classes-file.")
    for option, needed in _NEEDS.items():
        origin = click.get_current_context().get_parameter_source(option)
        if origin is not ParameterSource.DEFAULT and not options[needed]:
            raise click.UsageError(f"--{option} needs --{needed}.".replace("_", "-"))
    if classes and re.fullmatch(r"[^,]+\.(txt|csv|tsv|jsonl?|ya?ml|xlsx)", classes, re.IGNORECASE):
        raise click.UsageError(f"Give a file of classes as --classes-file {classes}.")

    output.check([file, classes_file], model=run)

    # These take a moment to import, which `--help` should not wait for.
    from keras_nli.classification.classes import describe_classes
    from keras_nli.classification.classes_file import read_classes
    from keras_nli.classification.classifying import FIELDS
    from keras_nli.classification.job import write_classes
    from keras_nli.classification.zero_shot import Options, ZeroShot

    checked = Options(**options)
    described = read_classes(classes_file) if classes_file else describe_classes(_names(classes))
    source = Source(file or [text], columns, label_map=label_map, encoding=encoding, name="--text")
    reader = RowReader(source, FIELDS)
    next(iter(reader), None)  # A file without texts is refused before the model is downloaded.
    write_classes(output, ZeroShot(run, checked), reader, described)


def _names(listed: str | None) -> list[str]:
    """The names in --classes. A Chinese, Japanese or Arabic keyboard types another comma."""
    listed = listed or ""
    return [name.strip() for name in re.split("," if "," in listed else "[\uff0c、،]", listed)]
