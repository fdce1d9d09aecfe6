"""`keras-nli serve`: answer requests over HTTP, in TensorFlow Serving's REST protocol."""

import gc
import re
from typing import Any

import click

from keras_nli.cli.options import runtime_option
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo, notice
from keras_nli.errors import import_extra
from keras_nli.server.settings import MEGABYTE, Settings


def _check_name(_: click.Context, __: click.Parameter, name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise click.BadParameter("start with a letter or digit, and use only those and . _ -")
    return name


def _check_host(_: click.Context, __: click.Parameter, host: str) -> str:
    if not host.strip():  # As from an unset shell variable, which must not mean every address.
        raise click.BadParameter("it is empty.")
    return host


def _check_allowed(_: click.Context, __: click.Parameter, names: list[str]) -> tuple[str, ...]:
    hosts = []
    for name in names:
        found = re.fullmatch(r"(?:https?://)?([a-z0-9_.:\[\]-]+)(?:/.*)?", name.lower())
        if not found:
            raise click.BadParameter(f"give a name such as nli.example.org, not '{name}'.")
        hosts.append(found[1])
    return tuple(hosts)


@click.command(context_settings={"show_default": True})
@click.argument("run")
@click.option(
    "--host",
    default="127.0.0.1",
    callback=_check_host,
    help="The address to listen on. 0.0.0.0 lets other machines in.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=8501, help="0 picks a free port.")
@click.option(
    "--name", default=Settings.name, callback=_check_name, help="The NAME in /v1/models/NAME."
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    callback=_check_allowed,
    help="A name under which a proxy or a network offers the server. May be repeated.",
)
@click.option(
    "--max-body-mb",
    type=click.IntRange(1),
    default=Settings.max_body_bytes // MEGABYTE,
    help="The size of one request.",
)
@click.option(
    "--max-rows", type=click.IntRange(1), default=Settings.max_rows, help="The rows of one request."
)
@click.option(
    "--max-queue",
    type=click.IntRange(1),
    default=Settings.max_queue,
    help="The requests in the server at once.",
)
@click.option(
    "--max-document-characters",
    type=click.IntRange(1),
    default=Settings.max_document_characters,
    help="The documents of one request to /verify.",
)
@click.option(
    "--max-stop-seconds",
    type=click.IntRange(0),
    default=Settings.max_stop_seconds,
    help="How long requests may go on after SIGTERM or Ctrl-C.",
)
@click.option(
    "--shortlist-encoder",
    metavar="NAME",
    default=Settings.shortlist_encoder,
    help="The sentence encoder that shortlists classes for /classify.",
)
@runtime_option
@needs_tensorflow
def serve(run: str, host: str, port: int, max_body_mb: int, runtime: str, **options: Any) -> None:
    """Serve RUN over HTTP, with TensorFlow Serving's REST protocol and a page to try it.

    The server prints its address once it is ready. It has no authentication.
    """
    for module in ("fastapi", "fastapi_offline", "httptools", "uvicorn"):
        import_extra(module, "serve")
    from keras_nli.inference.loading import engine_of
    from keras_nli.server import running
    from keras_nli.server.service import Service

    settings = Settings(max_body_bytes=max_body_mb * MEGABYTE, **options)
    running.exit_cleanly_on_sigterm()
    with running.reserve_port(host, port) as listener:
        url = running.url_of(listener)
        if not running.is_loopback(listener):
            notice(f"The server has no authentication: anyone who can reach {url} can use it.")

        def announce() -> None:
            gc.freeze()  # Or each full collection stops every request, to look through the model.
            notice(f"Ready. Try it at {url}/, or POST to {url}/v1/models/{settings.name}:predict.")
            echo(url)

        running.Server(Service(engine_of(run, runtime), settings), listener, announce).run()
