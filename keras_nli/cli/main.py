"""The `keras-nli` command. Subcommands import TensorFlow only once they need it."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from keras_nli import storage
from keras_nli.cli.classify import classify
from keras_nli.cli.data import data
from keras_nli.cli.evaluate import evaluate
from keras_nli.cli.explain import explain
from keras_nli.cli.export import export
from keras_nli.cli.fit import fit
from keras_nli.cli.predict import predict
from keras_nli.cli.recipes import recipes
from keras_nli.cli.reproduce import reproduce
from keras_nli.cli.serve import serve
from keras_nli.cli.verify import verify
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.escaping import visible
from keras_nli.version import VERSION

_AFTER_A_FULL_DISK = {
    "fit": "add --resume to go on from the last checkpoint",
    "reproduce": "run the command again to go on from the last checkpoint",
    **dict.fromkeys(
        ("predict", "classify", "verify"), "run the command again, with --resume if it has --out"
    ),
}


class _Commands(click.Group):
    """The command group, which reports user errors and OS errors without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except click.ClickException as error:  # It may quote an argument.
            error.message = visible(error.message)  # type: ignore[misc]
            raise
        except KeyboardInterrupt as stop:
            notice(str(stop) or "Interrupted.")
            ctx.exit(getattr(stop, "exit_code", 130))
        except BrokenPipeError:  # As after `| head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)
        except OSError as error:
            if storage.is_disk_full(error):
                raise click.ClickException(_full_disk(error, ctx.invoked_subcommand)) from None
            raise click.ClickException(visible(f"{error}.")) from None


def _full_disk(error: OSError, command: str | None) -> str:
    """The message for a full disk: where the space ran out, and how to continue afterwards."""
    place = error.filename or "the command's output"
    advice = "Free some space"
    if Path(place).absolute().is_relative_to(storage.cache_folder().absolute()):
        advice += " or set KERAS_NLI_CACHE to a folder on another disk"
    next_step = _AFTER_A_FULL_DISK.get(str(command), "run the command again")
    return visible(f"Cannot write {place}: {error.strerror}. {advice}, then {next_step}.")


@click.group(
    cls=_Commands,
    commands=[
        fit,
        evaluate,
        predict,
        explain,
        classify,
        verify,
        export,
        serve,
        reproduce,
        recipes,
        data,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="keras-nli")
def main() -> None:
    """Train, evaluate and serve natural language inference models.

    To see it work, with nothing to download: keras-nli fit iemlrn_demo
    """
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
