import hashlib
import io
import threading
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from multiprocessing import get_context
from pathlib import Path

import pytest

from keras_nli.data.catalogue import CATALOGUE, VGG19, Address, Download, Entry
from keras_nli.data.corpora import is_named, resolve, source_problem, vector_member
from keras_nli.data.reader import read_pairs
from keras_nli.errors import UserError
from keras_nli.storage import archives, network, transfer
from keras_nli.storage.downloads import cache_path, download_problem, fetch

TABLE = (
    "sentence_A\tsentence_B\tentailment_label\tSemEval_set\r\n"
    "a\tb\tNEUTRAL\tTRAIN\r\n"
    "c\td\tNEUTRAL\tTEST\r\n"
)


def packed():
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("toy/pairs.txt", TABLE)
        archive.writestr("../escaped.txt", "outside")
    return saved.getvalue()


ARCHIVE = packed()
PIECE = 20  # The bytes that arrive before a stall or a dropped connection.


class Handler(BaseHTTPRequestHandler):
    """Serves ARCHIVE. Each of `server.faults` spoils one download: other bytes, or a mishap."""

    def do_GET(self):
        server = self.server
        server.downloads += 1
        server.agents.append(self.headers["User-Agent"])
        fault = server.faults.pop(0) if server.faults else None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.starts.append(start)
        if fault == "hang up":
            return
        if fault == "slow":
            time.sleep(6)
        start = start if server.takes_ranges else 0
        body = (fault if isinstance(fault, bytes) else ARCHIVE)[start:]
        if "gone" in self.path or server.status != 200 or fault == "busy" or not body:
            status = 503 if fault == "busy" else 404 if body else 416
            self.send_error(status)
            return
        self.send_response(206 if start else 200)
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:PIECE] if fault in ("drop", "stall") else body)
        if fault == "stall":
            self.rfile.read(1)  # This returns when the client hangs up.

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server that holds the corpus `toy`, and an empty cache."""
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer, "_PAUSES", 0)
    monkeypatch.setattr(transfer, "_CHUNK_BYTES", 10)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.downloads, server.faults = 200, 0, []
        server.takes_ranges, server.starts, server.agents = True, [], []
        server.file = Download(
            "toy.zip",
            f"http://127.0.0.1:{server.server_port}/toy.zip",
            f"sha256:{hashlib.sha256(ARCHIVE).hexdigest()}",
        )
        monkeypatch.setitem(CATALOGUE, "toy:all", Entry(server.file, "toy/pairs.txt"))
        monkeypatch.setitem(CATALOGUE, "toy:test", Entry(server.file, "toy/pairs.txt", "TEST"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def checked(name):
    with network.dry_run(asks_servers=True):
        return source_problem(name)


def test_only_a_dry_run_asks_a_server_before_downloading(server):
    assert (source_problem("toy:all"), server.downloads) == (None, 0)


def test_one_download_serves_every_split(server, tmp_path):
    assert [pair.premise for pair in read_pairs("toy:all")] == ["a", "c"]
    assert [pair.premise for pair in read_pairs("toy:test")] == ["c"]
    assert server.downloads == 1
    assert not [*tmp_path.rglob("escaped.txt"), *tmp_path.rglob(".partial*")]


def test_a_missing_download_can_be_placed_by_hand(server):
    server.status = 404
    with pytest.raises(UserError) as refusal:
        resolve("toy:all")
    for message in (checked("toy:all"), str(refusal.value)):
        assert all(part in message for part in ("404", server.file.url, "downloads/toy.zip"))
    cache_path(server.file).write_bytes(ARCHIVE)
    assert checked("toy:all") is None
    assert len(read_pairs("toy:all")) == 2
    cache_path(server.file).unlink()
    assert checked("toy:all") is None


@pytest.mark.parametrize("fault", [ARCHIVE[:50], ARCHIVE[::-1]], ids=["cut", "corrupt"])
def test_a_bad_download_is_never_kept(server, fault):
    server.faults = [fault]
    with pytest.raises(UserError, match=r"wrong checksum\.\nRun the command again"):
        resolve("toy:all")
    assert not cache_path(server.file).exists()
    assert len(read_pairs("toy:all")) == 2


def test_a_stalled_or_dropped_download_resumes(server, monkeypatch):
    monkeypatch.setattr(transfer, "_TIMEOUT", 1)
    server.faults = ["stall", "busy", "drop", "drop"]
    assert fetch(server.file).read_bytes() == ARCHIVE
    assert server.starts == [0, PIECE, PIECE, 2 * PIECE, 3 * PIECE]


def test_a_failed_download_is_kept_for_the_next_command(server):
    server.faults = ["drop", *["busy"] * 4]
    with pytest.raises(UserError, match=r"answered 503\.\nWhat arrived is kept"):
        fetch(server.file)
    assert (fetch(server.file).read_bytes(), server.starts[-1]) == (ARCHIVE, PIECE)
    assert not list(cache_path(server.file).parent.glob("*.part"))


def test_a_leftover_that_is_whole_is_used(server):
    server.faults = ["drop", *["busy"] * 4]
    with pytest.raises(UserError, match="503"):
        fetch(server.file)
    (unfinished,) = cache_path(server.file).parent.glob("*.part")
    unfinished.write_bytes(ARCHIVE)
    assert (fetch(server.file).read_bytes(), server.starts[5:]) == (ARCHIVE, [len(ARCHIVE)])


def test_a_server_that_ignores_ranges(server):
    server.takes_ranges, server.faults = False, ["drop"]
    assert (fetch(server.file).read_bytes(), server.starts) == (ARCHIVE, [0, PIECE])


@pytest.mark.parametrize("fault", ["busy", pytest.param("slow", marks=pytest.mark.slow)])
def test_a_busy_or_slow_server_passes_the_check_and_gives_the_file(server, fault):
    server.faults = [fault]
    assert checked("toy:all") is None
    assert not cache_path(server.file).exists()
    server.faults = [fault]
    assert fetch(server.file).read_bytes() == ARCHIVE


def test_what_arrived_survives_a_server_that_is_down(server):
    server.faults = ["drop", *["busy"] * 4, *["hang up"] * 5]
    for cause in ("503", "cannot be reached"):
        with pytest.raises(UserError, match=cause):
            fetch(server.file)
    assert (fetch(server.file).read_bytes(), server.starts[-1]) == (ARCHIVE, PIECE)


def test_requests_name_this_program(server):
    checked("toy:all")
    resolve("toy:all")
    assert [agent.split("/")[0] for agent in server.agents] == ["keras-nli"] * 2


@pytest.mark.parametrize("recorded", [True, False])
def test_a_second_address_has_its_own_checksum_or_its_crcs(server, recorded, capsys):
    mirror = Address(server.file.url, server.file.checksum if recorded else None)
    file = replace(server.file, url=server.file.url + ".gone", checksum="md5:0", mirror=mirror)
    with network.dry_run(asks_servers=True):
        assert download_problem(file) is None
    server.faults = [None, ARCHIVE.replace(b"NEUTRAL", b"NATURAL")]
    with pytest.raises(UserError, match="answered 404; what arrived was truncated"):
        fetch(file)
    assert fetch(file).read_bytes() == ARCHIVE
    assert ("No checksum is on record" in capsys.readouterr().err) != recorded

    downloads = server.downloads
    cache_path(file).with_name("toy.zip.seal").unlink()  # As if it had been saved there by hand.
    assert (fetch(file).read_bytes(), server.downloads) == (ARCHIVE, downloads)


def test_download_size_is_limited(server, monkeypatch):
    monkeypatch.setattr(transfer, "MAX_ARCHIVE_BYTES", 30)
    with pytest.raises(UserError, match="over the limit"):
        fetch(server.file)
    assert not list(cache_path(server.file).parent.glob("*.part"))


def test_damaged_cache_entries_are_named_and_rebuilt(server, capsys):
    unpacked = resolve("toy:all")
    unpacked.write_text(TABLE[:20])
    cache_path(server.file).write_bytes(ARCHIVE[:20])
    assert len(read_pairs("toy:all")) == 2
    told = capsys.readouterr().err
    assert f"{unpacked} has changed" in told
    assert "toy.zip is truncated" in told


@pytest.mark.slow
def test_two_processes_share_one_download(server):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        first, second = pool.map(fetch, [server.file] * 2)
    assert first == second
    assert (first.read_bytes(), server.downloads) == (ARCHIVE, 1)


def test_archive_size_is_limited(server, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 10)
    with pytest.raises(UserError, match="over the limit"):
        resolve("toy:all")


def test_weights_that_keras_downloaded_are_used(server, monkeypatch, tmp_path):
    weights = replace(VGG19, url=server.file.url, checksum=server.file.checksum)
    monkeypatch.setitem(CATALOGUE, "vgg19", Entry(weights))
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / VGG19.name).write_bytes(ARCHIVE)
    assert (resolve("vgg19"), server.downloads) == (tmp_path / "models" / VGG19.name, 0)


def test_paths_and_names(write):
    path = write("", "train.csv")
    assert (resolve(str(path)), source_problem(path)) == (path, None)
    assert [is_named(s) for s in ("vgg19", "./vgg19", Path("vgg19"))] == [True, False, False]
    assert (vector_member("glove.6B.50d"), vector_member(path)) == ("glove.6B.50d.txt", None)
    assert "snli:dev" in source_problem("snli:validation")
    with pytest.raises(UserError, match=r"Did you mean 'train\.csv'"):
        resolve(path.with_name("trian.csv"))
