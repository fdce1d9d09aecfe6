"""Turns a source, which is a path or a name such as `snli:dev`, into a local path."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from keras_nli import storage
from keras_nli.data.catalogue import CATALOGUE, Entry
from keras_nli.data.demo.corpus import DEMOS, VERSION, write_demo
from keras_nli.errors import UserError, did_you_mean
from keras_nli.storage.archives import unpack
from keras_nli.storage.cache import built, is_sealed
from keras_nli.storage.downloads import download_problem, fetch, is_here

_BYTES_A_PAIR = 900  # In SNLI's JSON Lines, with its parses.


def names() -> list[str]:
    demos = [f"{name}:{part}" for name, demo in DEMOS.items() for part in [*demo.scenes, "images"]]
    return [*CATALOGUE, *demos]


def is_named(source: str | Path) -> bool:
    """Whether `source` is a known name such as `snli:dev`. A `Path` never is; nor is `./vgg19`."""
    return isinstance(source, str) and source in names()


def vector_member(source: str | Path) -> str | None:
    """For named word vectors, the file to read inside the zip that `resolve` returns."""
    return CATALOGUE[str(source)].vectors if source in CATALOGUE else None


def resolve(source: str | Path) -> Path:
    """The local file or folder, downloaded or generated first if it is named and not cached."""
    if not is_named(source):
        if problem := _path_problem(source):
            raise UserError(problem)
        return _local(source)
    name = str(source)
    try:
        return _public(name, CATALOGUE[name]) if name in CATALOGUE else _demo(*name.split(":"))
    except OSError as error:
        raise UserError(
            f"Cannot put {name} in the cache: {error}. KERAS_NLI_CACHE names another folder."
        ) from None


def source_problem(source: str | Path) -> str | None:
    """A message that says why `resolve` would fail, or None. Nothing is downloaded."""
    if not is_named(source):
        return _path_problem(source)
    entry = CATALOGUE.get(str(source))
    return None if entry is None or _is_unpacked(str(source)) else download_problem(entry.download)


def bytes_to_fetch(sources: Iterable[str]) -> int:
    """The disk that the named ones among these will take, beyond what is in the cache."""
    entries = [CATALOGUE[name] for name in sources if name in CATALOGUE and not _is_unpacked(name)]
    downloads = {entry.download for entry in entries if not is_here(entry.download)}
    unpacked = sum(_BYTES_A_PAIR * entry.pairs for entry in entries if entry.member)
    return 10**6 * sum(download.megabytes for download in downloads) + unpacked


def pairs_in(name: str) -> int | None:
    """How many pairs a named training corpus has, if that is known before it is here."""
    return CATALOGUE[name].pairs or None if name in CATALOGUE else None


def _is_unpacked(name: str) -> bool:
    member, download = CATALOGUE[name].member, CATALOGUE[name].download
    return member is not None and is_sealed(_unpacked(name, member), download.checksum)


def _public(name: str, entry: Entry) -> Path:
    member = entry.member
    if member is None:
        return fetch(entry.download)
    return built(
        _unpacked(name, member),
        entry.download.checksum,
        lambda scratch: unpack(fetch(entry.download), member, scratch, entry.last_cell),
    )


def _unpacked(name: str, member: str) -> Path:
    return storage.cache_folder("corpora") / (name.replace(":", "_") + Path(member).suffix)


def _demo(name: str, part: str) -> Path:
    folder = built(
        storage.cache_folder("corpora") / f"{name}-{VERSION}",
        name,
        lambda scratch: write_demo(DEMOS[name], scratch),
    )
    return folder / (part if part == "images" else f"{part}.jsonl")


def _local(source: str | Path) -> Path:
    # Unlike Path.expanduser, this leaves a name such as Excel's ~$pairs.xlsx alone.
    return Path(os.path.expanduser(source))  # noqa: PTH111


def _path_problem(source: str | Path) -> str | None:
    path = _local(source)
    try:
        if path.exists():
            return None
    except OSError as error:
        return f"Cannot read {source}: {error.strerror}."
    family = str(source).partition(":")[0]
    if parts := [name for name in names() if name.startswith(f"{family}:")]:
        return f"There is no '{source}'. Choose from {', '.join(parts)}."
    hint = did_you_mean(str(source), names())
    with suppress(OSError):
        hint = did_you_mean(path.name, [file.name for file in path.parent.iterdir()]) or hint
    return f"{source} does not exist.{hint}"
