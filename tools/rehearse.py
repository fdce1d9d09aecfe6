"""Rehearses the paper's own run, on synthetic stand-ins of its downloads and photos.

    python tools/rehearse.py snli_sample.jsonl some_photos/ rehearsal/

PAIRS is a sample of SNLI's rows, with their parses, and PHOTOS a folder of JPEGs. The stand-ins are
made from them in WORK, which needs 17 GB, and are served on loopback. The README's commands then
run there with an empty cache, and fail if they are ever silent for long. `keras-nli` is the one
beside this Python.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click
import numpy as np
from rehearsing.stand_ins import StandIns
from rich.filesize import decimal

from keras_nli import storage
from keras_nli.data.catalogue import CATALOGUE
from keras_nli.data.reader import PairReader
from keras_nli.recipe import shipped

RECIPE, RUN, EXPORT = "recipes/iemlrn_snli.yaml", "runs/iemlrn_snli", "models/nli"
PHOTOS = "flickr30k-images"
REAL_PHOTOS, REAL_STEPS = 31_783, 8_584


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def checksums(folder: Path) -> dict[str, str]:
    """Each stand-in's checksum, by the algorithm of the real file's."""
    found = {}
    for download in {entry.download for entry in CATALOGUE.values()}:
        if (path := folder / download.name).exists():
            algorithm = download.checksum.partition(":")[0]
            with path.open("rb") as file:
                found[path.name] = f"{algorithm}:{hashlib.file_digest(file, algorithm).hexdigest()}"
    return found


def run(work: Path, *arguments: str) -> float:
    """Run a command, show its lines with their times, and return its longest silence."""
    click.echo(f"\n$ keras-nli {' '.join(arguments)}")
    program = Path(sys.executable).with_name("keras-nli")
    environment = {
        **os.environ,
        "REHEARSAL": str(work / "rehearsal.json"),
        "KERAS_NLI_CACHE": str(work / "cache"),
        "KERAS_HOME": str(work / "cache" / "keras"),
        "PYTHONPATH": str(Path(__file__).resolve().parent),
        "no_proxy": "127.0.0.1",
    }
    command = [str(program), *arguments, "--plugin", "rehearsing.plugin"]
    started = last_line = time.monotonic()
    silences = []
    with subprocess.Popen(
        command, cwd=work, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        for line in process.stdout or ():
            silences.append(time.monotonic() - last_line)
            last_line = time.monotonic()
            click.echo(f"{last_line - started:6.0f} s  {line.decode().rstrip()}")
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"keras-nli {arguments[0]} failed.")
    silence = max(*silences, time.monotonic() - last_line)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    click.echo(
        f"That took {time.monotonic() - started:.0f} s and {decimal(peak)} of memory. "
        f"Its longest silence was {silence:.1f} s."
    )
    return silence


def report(work: Path) -> None:
    click.echo()
    for folder in [*sorted((work / "cache").glob("*/")), work / RUN, work / EXPORT]:
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        click.echo(f"{folder.relative_to(work)}: {decimal(size)}")
    a_photo = np.loadtxt(work / "rehearsal.photos", ndmin=1)[0]
    a_step = np.diff(np.loadtxt(work / "rehearsal.steps")).mean()
    click.echo(
        f"At the real sizes, VGG19 takes {a_photo * REAL_PHOTOS / 3600:.1f} hours, and an epoch "
        f"{a_step * REAL_STEPS / 60:.0f} minutes."
    )


@click.command(help=__doc__)
@click.argument("pairs")
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--scale", default=1.0, show_default=True, help="The share of the real sizes.")
@click.option("--steps", default=300, show_default=True, help="How many steps to train.")
@click.option("--timed-photos", default=160, show_default=True, help="How many VGG19 really reads.")
@click.option("--patience", default=10.0, show_default=True, help="The longest silence allowed.")
def main(
    pairs: str,
    photos: Path,
    work: Path,
    scale: float,
    steps: int,
    timed_photos: int,
    patience: float,
) -> None:
    if work.exists() and any(work.iterdir()):
        raise click.ClickException(f"{work} is not empty. Name a new folder.")
    rows = [dict(row.cells) for _, row in PairReader(pairs).with_rows()]
    stand_ins = StandIns(rows, sorted(photos.glob("*.jpg")), scale)
    stand_ins.write_downloads(work / "server")
    stand_ins.write_photos(work / PHOTOS)
    shutil.copytree(shipped.FOLDER, work / "recipes")

    with served(work / "server") as address:
        settings = {"server": address, "checksums": checksums(work / "server")}
        storage.write_json(work / "rehearsal.json", {**settings, "timed_photos": timed_photos})
        silences = [
            run(work, "fit", RECIPE, "--dry-run"),
            run(work, "fit", RECIPE, f"train.max_steps={steps}"),
            run(work, "evaluate"),
            run(work, "export", RUN, EXPORT),
        ]
    report(work)
    if max(silences) > patience:
        raise click.ClickException(f"A command was silent for {max(silences):.1f} s.")


if __name__ == "__main__":
    main()
