"""`keras-nli serve`: answer requests over HTTP, in TensorFlow Serving's REST protocol."""

import ipaddress
import re

import click

import keras_nli
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import notice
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
    "--shortlist-encoder",
    metavar="NAME",
    default=Settings.shortlist_encoder,
    help="The sentence encoder that shortlists classes for /classify.",
)
@needs_tensorflow
def serve(
    run: str,
    host: str,
    port: int,
    name: str,
    max_body_mb: int,
    max_rows: int,
    max_queue: int,
    shortlist_encoder: str,
) -> None:
    """Serve RUN over HTTP, with TensorFlow Serving's REST protocol and a page to try it.

    The server prints its address once it is ready. It has no authentication.
    """
    for module in ("fastapi", "fastapi_offline", "uvicorn"):
        import_extra(module, "serve")
    from keras_nli.server import running
    from keras_nli.server.service import Service

    settings = Settings(
        name, max_body_mb * MEGABYTE, max_rows, max_queue, shortlist_encoder=shortlist_encoder
    )
    running.exit_cleanly_on_sigterm()
    with running.reserve_port(host, port) as listener:
        url = running.url_of(listener)
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            notice(f"The server has no authentication: anyone who can reach {url} can use it.")

        def announce() -> None:
            notice(f"Ready. Try it at {url}/, or POST to {url}/v1/models/{name}:predict.")
            click.echo(url)

        running.Server(Service(keras_nli.load(run), settings), listener, announce).run()
