"""Loads `keras-nli serve` with clients that send single pairs, and compares it with `predict`.

    python tools/load_test.py RUN FILE [--requests 20000] [--clients 32]

It starts its own server on a free loopback port, and talks to no other. The work is split into
rounds. In each, `predict_pairs` scores the round's pairs in this process, and then the clients send
the same pairs. The clients share the machine's cores with the server, so run it on an idle machine.

Then, for each route, several clients keep sending the heaviest request that the limits allow, while
another times one-pair requests. Only the heavy requests have photos. At the end, the server gets
SIGTERM in the midst of every kind of heavy request.

It prints its figures as JSON, and exits with status 1 if a request failed, an answer differed or
the server did not stop cleanly.
"""

import asyncio
import itertools
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import click
import numpy as np
import psutil
from heavy_requests import PREDICT, heaviest_requests

import keras_nli
from keras_nli import Pair
from keras_nli.cli.startup import prepare_for_tensorflow
from keras_nli.console import notice, recording
from keras_nli.inference.loading import engine_of

_HOST = "127.0.0.1"
_ROUNDS = 10
_WARM_UP_PAIRS = 256
_TIMEOUT_SECONDS = 120
_SECONDS_BETWEEN_SHORT_REQUESTS = 0.05
_SECONDS_BEFORE_SIGTERM = 3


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
def start_server(run: str) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """Yield the server's process and its port, once it is ready."""
    command = [sys.executable, "-m", "keras_nli", "serve", run, "--host", _HOST, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (url := process.stdout.readline()):
                raise click.ClickException("The server did not start.")
            yield process, int(url.rpartition(":")[2])
        finally:
            process.terminate()


def encode_pair(pair: Pair, inputs: Iterable[str]) -> bytes:
    row = {name: getattr(pair, name) or "" for name in inputs}
    return encode_request(PREDICT, json.dumps({"instances": [row]}).encode())


def encode_request(path: str, body: bytes) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: {_HOST}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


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


async def read_response(reader: asyncio.StreamReader) -> tuple[int, bytes]:
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
    return int(head.split()[1]), body


async def read_answer(reader: asyncio.StreamReader) -> list[float] | None:
    status, body = await read_response(reader)
    return json.loads(body)["predictions"][0]["probabilities"] if status == 200 else None


async def keep_sending(request: bytes, port: int, statuses: Counter[int]) -> None:
    """Send the request again each time that it is answered. Cancelling this leaves the server."""
    reader, writer = await asyncio.open_connection(_HOST, port)
    try:
        while True:
            writer.write(request)
            status, _ = await read_response(reader)
            statuses[status] += 1
    finally:
        writer.transport.abort()


async def time_behind(
    heavy: list[bytes], short: bytes, port: int, seconds: float
) -> dict[str, Any]:
    """How long the short request takes, while a client keeps sending each of the heavy ones."""
    statuses: Counter[int] = Counter()
    senders = [asyncio.create_task(keep_sending(each, port, statuses)) for each in heavy]
    replies, deadline = [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        await asyncio.sleep(_SECONDS_BETWEEN_SHORT_REQUESTS)
        replies += await send_all([short], port, 1)
    broken = sum(not sender.cancel() for sender in senders)
    refused = statuses.total() - statuses[200]
    waits = [1000 * reply.seconds for reply in replies]
    return {
        "short_requests": len(replies),
        "wait_ms": {"median": round(float(np.median(waits))), "longest": round(max(waits))},
        "heavy_statuses": statuses,
        "failures": broken + refused + sum(reply.probabilities is None for reply in replies),
    }


async def time_stop(heavy: Iterable[bytes], port: int, process: subprocess.Popen[str]) -> float:
    """The seconds from SIGTERM to the server's exit, while it has these requests."""
    senders = [asyncio.create_task(keep_sending(each, port, Counter())) for each in heavy]
    await asyncio.sleep(_SECONDS_BEFORE_SIGTERM)
    started = time.perf_counter()
    process.terminate()
    await asyncio.to_thread(process.wait)
    await asyncio.gather(*senders, return_exceptions=True)
    return round(time.perf_counter() - started, 1)


def run_heavy(
    pair: Pair,
    inputs: tuple[str, ...],
    process: subprocess.Popen[str],
    port: int,
    clients: int,
    seconds: float,
) -> tuple[dict[str, Any], float]:
    """The figures behind each kind of heavy request, and the seconds that stopping took."""
    heavy = {name: encode_request(*each) for name, each in heaviest_requests(inputs).items()}
    short, behind = encode_pair(pair, inputs), {}
    for name, request in heavy.items():
        notice(f"Timing one pair behind {clients} of: {name}.")
        behind[name] = asyncio.run(time_behind([request] * clients, short, port, seconds))
    return behind, asyncio.run(time_stop(heavy.values(), port, process))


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

    requests = [encode_pair(pair, engine_of(predictor).inputs) for pair in pairs]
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
@click.option("--heavy-clients", type=click.IntRange(1, 8), default=4)
@click.option("--heavy-seconds", default=30.0, help="For each kind of heavy request. 0 skips them.")
def main(
    run: str,
    file: str,
    requests: int,
    clients: int,
    rounds: int,
    tolerance: float,
    heavy_clients: int,
    heavy_seconds: float,
) -> None:
    source = (Pair(pair.premise, pair.hypothesis) for pair in keras_nli.read_pairs(file))
    pairs = list(itertools.islice(itertools.cycle(source), requests))
    size = -(-len(pairs) // rounds)
    with start_server(run) as (process, port):
        prepare_for_tensorflow()
        predictor, server = keras_nli.load(run), psutil.Process(process.pid)
        run_round(pairs[:_WARM_UP_PAIRS], predictor, server, port, clients)
        results = []
        for start in range(0, len(pairs), size):
            results.append(run_round(pairs[start : start + size], predictor, server, port, clients))
            notice(f"Sent {min(start + size, len(pairs)):,} of {len(pairs):,} requests.")
        summary = summarise(results) | {"clients": clients}
        if heavy_seconds:
            inputs = engine_of(predictor).inputs
            behind, stop = run_heavy(pairs[0], inputs, process, port, heavy_clients, heavy_seconds)
            summary["failures"] += sum(each["failures"] for each in behind.values())
            summary |= {"behind_heavy_requests": behind, "seconds_to_stop": stop}
    summary["server_exit_status"] = process.returncode
    click.echo(json.dumps(summary, indent=2))
    if summary["failures"] or process.returncode or not summary["largest_difference"] <= tolerance:
        sys.exit(1)


if __name__ == "__main__":
    main()
