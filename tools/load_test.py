"""Loads `keras-nli serve` with clients that send single pairs, and compares it with `predict`.

    python tools/load_test.py RUN FILE [--requests 20000] [--clients 32]

It starts its own server on a free loopback port, and talks to no other. The work is split into
rounds. In each, `predict_pairs` scores the round's pairs in this process, and then the clients send
the same pairs. The clients share the machine's cores with the server, so run it on an idle machine.

It prints its figures as JSON, and exits with status 1 if a request failed, an answer differed or
the server did not stop cleanly. Photos are not sent.
"""

import asyncio
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import click
import numpy as np
import psutil

import keras_nli
from keras_nli import Pair
from keras_nli.cli.startup import prepare_for_tensorflow
from keras_nli.console import notice, recording

_HOST = "127.0.0.1"
_ROUNDS = 10
_WARM_UP_PAIRS = 256
_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Reply:
    """One request's outcome. `probabilities` is None if it failed."""

    probabilities: list[float] | None
    seconds: float


@dataclass(frozen=True)
class Round:
    predict_seconds: float
    predict_cpu_seconds: float
    serve_seconds: float
    serve_cpu_seconds: float
    server_megabytes: float
    expected: list[list[float]]
    replies: list[Reply]


@contextmanager
def start_server(run: str, clients: int) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """Yield the server's process and its port, once it is ready."""
    command = [sys.executable, "-m", "keras_nli", "serve", run, "--host", _HOST, "--port", "0"]
    command += ["--max-queue", str(clients)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (url := process.stdout.readline()):
                raise click.ClickException("The server did not start.")
            yield process, int(url.rpartition(":")[2])
        finally:
            process.terminate()


def encode_request(pair: Pair, predictor: "keras_nli.Predictor") -> bytes:
    row = {"hypothesis": pair.hypothesis}
    if predictor.uses_premise:
        row["premise"] = pair.premise
    if predictor.uses_photos:
        row["image"] = ""
    body = json.dumps({"instances": [row]})
    head = f"POST /v1/models/nli:predict HTTP/1.1\r\nHost: {_HOST}\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


async def send_all(requests: list[bytes], port: int, clients: int) -> list[Reply]:
    """Send the requests over kept-alive connections, each of which waits for its last answer.

    The clients write HTTP themselves, because a library's would take more CPU than the server.
    """
    unsent = enumerate(requests)
    replies = [Reply(None, 0)] * len(requests)

    async def client() -> None:
        reader, writer = await asyncio.open_connection(_HOST, port)
        for index, request in unsent:
            started = time.perf_counter()
            writer.write(request)
            try:
                async with asyncio.timeout(_TIMEOUT_SECONDS):
                    probabilities = await read_answer(reader)
            except (OSError, asyncio.IncompleteReadError):
                break  # This request counts as failed, and the other clients send the rest.
            replies[index] = Reply(probabilities, time.perf_counter() - started)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return replies


async def read_answer(reader: asyncio.StreamReader) -> list[float] | None:
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
    if head.split()[1] != b"200":
        return None
    return json.loads(body)["predictions"][0]["probabilities"]


def run_round(
    pairs: list[Pair],
    predictor: "keras_nli.Predictor",
    server: psutil.Process,
    port: int,
    clients: int,
) -> Round:
    started, cpu_before = time.perf_counter(), time.process_time()
    with recording():
        predictions = list(predictor.predict_pairs(pairs))
    predict_seconds, predict_cpu = time.perf_counter() - started, time.process_time() - cpu_before
    expected = [list((each.probabilities or {}).values()) for each in predictions]

    requests = [encode_request(pair, predictor) for pair in pairs]
    started, cpu_before = time.perf_counter(), sum(server.cpu_times()[:2])
    replies = asyncio.run(send_all(requests, port, clients))
    seconds, cpu = time.perf_counter() - started, sum(server.cpu_times()[:2]) - cpu_before
    megabytes = server.memory_info().rss / 2**20
    return Round(predict_seconds, predict_cpu, seconds, cpu, megabytes, expected, replies)


def summarise(rounds: list[Round]) -> dict[str, Any]:
    count = sum(len(each.replies) for each in rounds)
    answered = [
        (reply, expected)
        for each in rounds
        for reply, expected in zip(each.replies, each.expected, strict=True)
        if reply.probabilities is not None
    ]
    if not answered:
        raise click.ClickException("Every request failed.")
    differences = np.array([np.subtract(r.probabilities or [], wanted) for r, wanted in answered])
    median, slow = np.percentile([1000 * reply.seconds for reply, _ in answered], [50, 99])
    predict_rate = count / sum(each.predict_seconds for each in rounds)
    serve_rate = len(answered) / sum(each.serve_seconds for each in rounds)
    return {
        "requests": count,
        "failures": count - len(answered),
        "largest_difference": float(np.abs(differences).max()),
        "pairs_per_second": {"predict": round(predict_rate, 1), "serve": round(serve_rate, 1)},
        "throughput_ratio": round(serve_rate / predict_rate, 3),
        "cpu_ms_per_pair": {
            "predict": round(1000 * sum(each.predict_cpu_seconds for each in rounds) / count, 3),
            "serve": round(1000 * sum(each.serve_cpu_seconds for each in rounds) / count, 3),
        },
        "latency_ms": {"median": round(median, 1), "99th_percentile": round(slow, 1)},
        "server_megabytes_after_each_round": [round(each.server_megabytes) for each in rounds],
    }


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("run")
@click.argument("file")
@click.option("--requests", type=click.IntRange(1), default=20_000, help="FILE repeats if short.")
@click.option("--clients", type=click.IntRange(1, 256), default=32)
@click.option("--rounds", type=click.IntRange(1), default=_ROUNDS)
@click.option("--tolerance", default=1e-4, help="How far a probability may be from predict's.")
def main(run: str, file: str, requests: int, clients: int, rounds: int, tolerance: float) -> None:
    source = (Pair(pair.premise, pair.hypothesis) for pair in keras_nli.read_pairs(file))
    pairs = list(itertools.islice(itertools.cycle(source), requests))
    size = -(-len(pairs) // rounds)
    with start_server(run, clients) as (process, port):
        prepare_for_tensorflow()
        predictor, server = keras_nli.load(run), psutil.Process(process.pid)
        run_round(pairs[:_WARM_UP_PAIRS], predictor, server, port, clients)
        results = []
        for start in range(0, len(pairs), size):
            results.append(run_round(pairs[start : start + size], predictor, server, port, clients))
            notice(f"Sent {min(start + size, len(pairs)):,} of {len(pairs):,} requests.")
    summary = summarise(results) | {"clients": clients, "server_exit_status": process.returncode}
    click.echo(json.dumps(summary, indent=2))
    if summary["failures"] or process.returncode or not summary["largest_difference"] <= tolerance:
        sys.exit(1)


if __name__ == "__main__":
    main()
