"""`keras-nli classify`: sort texts into classes, with an NLI model or a trained classifier."""

import re
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from keras_nli.classification.defaults import CLASS_THRESHOLD, SHORTLIST_ENCODER, TEMPLATE
from keras_nli.cli.options import reading_options, runtime_option
from keras_nli.cli.output import result_options
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.data.results import Output
from keras_nli.data.source import Source

# The options that mean nothing to an NLI model without one of some others.
_NEEDS = {
    "threshold": ("multi_label", "other"),
    "shortlist_encoder": ("shortlist", "other"),
}
_EITHER = "Give either --classes or --classes-file."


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
    help="With --multi-label: the least score of a class in `labels`. "
    "Otherwise, with --other: the least fit of a text that gets a class.",
)
@click.option("--other", metavar="NAME", help="The label of a text that fits no class.")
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
@runtime_option
@reading_options
@needs_tensorflow
def classify(
    run: str,
    file: Path | None,
    text: str | None,
    classes: str | None,
    classes_file: Path | None,
    output: Output,
    runtime: str,
    columns: dict[str, str],
    label_map: dict[str, str],
    encoding: str | None,
    **options: Any,
) -> None:
    """Sort the texts of FILE, or one text, into classes.

    An NLI model takes any classes that you name. A classifier that `fit` has trained has its own.
    FILE has a column `text`, or is a .txt file of one text a line. A FILE of - is standard input.
    If it has a column `label`, the answers are also scored.
    """
    if (file is None) == (text is None):
        raise click.UsageError("Give either FILE or --text.")
    has_classes = classes is not None or classes_file is not None
    if classes is not None and classes_file:
        raise click.UsageError(_EITHER)
    for option, needed in _NEEDS.items() if has_classes else ():
        origin = click.get_current_context().get_parameter_source(option)
        if origin is not ParameterSource.DEFAULT and not any(options[x] for x in needed):
            raise click.UsageError(f"--{option} needs --{' or --'.join(needed)}.".replace("_", "-"))
    if classes and re.fullmatch(r"[^,]+\.(txt|csv|tsv|jsonl?|ya?ml|xlsx)", classes, re.IGNORECASE):
        raise click.UsageError(f"Give a file of classes as --classes-file {classes}.")

    output.check([file, classes_file], model=run)

    # These take a moment to import, which `--help` should not wait for.
    from keras_nli.classification.classes import describe_classes
    from keras_nli.classification.classes_file import read_classes
    from keras_nli.classification.job import write_classes
    from keras_nli.classification.options import Options
    from keras_nli.classification.sorters import own_classes, rows_of, settings_of, sorter_of
    from keras_nli.inference.loading import engine_of

    checked, described = Options(**options), None
    if has_classes:
        described = (
            read_classes(classes_file) if classes_file else describe_classes(_names(classes))
        )
    if not (settings := settings_of(run)).single_texts and not has_classes:
        raise click.UsageError(_EITHER)
    source = Source(file or [text], columns, label_map=label_map, encoding=encoding, name="--text")
    reader = rows_of(source, settings)
    next(iter(reader), None)  # A file without texts is refused before the model is downloaded.
    sorter = sorter_of(engine_of(run, runtime), checked)
    write_classes(output, sorter, reader, described or describe_classes(own_classes(sorter.engine)))


def _names(listed: str | None) -> list[str]:
    """The names in --classes. A Chinese, Japanese or Arabic keyboard types another comma."""
    listed = listed or ""
    return [name.strip() for name in re.split("," if "," in listed else "[\uff0c、،]", listed)]
