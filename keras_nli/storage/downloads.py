"""Downloads files into the cache, and verifies their checksums."""

import glob
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from keras_nli import storage
from keras_nli.console import notice, stage
from keras_nli.errors import UserError
from keras_nli.storage import network
from keras_nli.storage.archives import is_intact
from keras_nli.storage.cache import is_sealed, seal


@dataclass(frozen=True)
class Address:
    """Where a file is served. Only a zip archive may lack a checksum, since it carries CRCs."""

    url: str
    checksum: str | None


@dataclass(frozen=True)
class Download:
    """A file on the web. `checksum` has the form `ALGORITHM:HEX`.

    Attributes:
        megabytes: Its size, for a dry run's estimate.
        mirror: A second address from the same publisher, which is tried when the first fails.
        shared_with_keras: Whether Keras downloads the same file, so that its copy can be used.
    """

    name: str
    url: str
    checksum: str
    mirror: Address | None = None
    shared_with_keras: bool = False
    megabytes: int = 0

    @property
    def addresses(self) -> list[Address]:
        first = Address(self.url, self.checksum)
        return [first, self.mirror] if self.mirror else [first]


def cache_path(download: Download) -> Path:
    return storage.cache_folder("downloads") / download.name


def fetch(download: Download) -> Path:
    """The path of the verified file: from our cache, from Keras's, or else newly downloaded."""
    path = cache_path(download)
    if is_sealed(path, download.checksum):
        return path
    with stage(f"Fetching {download.name}"), storage.locked(path):
        if is_sealed(path, download.checksum):
            return path
        if not _matches(path, download.addresses):
            if (copy := _keras_copy(download)) and _matches(copy, download.addresses):
                return copy
            if path.exists():
                notice(f"{path} is truncated or damaged (wrong checksum). Downloading it again.")
            _download(download, path)
        seal(path, download.checksum)
        for unfinished in path.parent.glob(f"{glob.escape(path.name)}.*.part"):
            unfinished.unlink()
    return path


def is_here(download: Download) -> bool:
    copy = _keras_copy(download)
    return cache_path(download).is_file() or bool(copy and copy.is_file())


def download_problem(download: Download) -> str | None:
    """In a dry run, why `fetch` would fail. Any other run finds that out by downloading."""
    if is_here(download):
        return None
    if network.is_offline():
        raise network.NotDownloaded(f"{download.name}, from {download.url}")
    if not network.checks_downloads():
        return None
    from keras_nli.storage.transfer import transfer

    causes = [transfer(address.url, None) for address in download.addresses]
    return _by_hand(download, causes) if all(causes) else None


def _keras_copy(download: Download) -> Path | None:
    if not download.shared_with_keras:
        return None
    return Path(os.environ.get("KERAS_HOME") or "~/.keras").expanduser() / "models" / download.name


def _matches(path: Path, addresses: Iterable[Address]) -> bool:
    """Whether this is the file that one of those addresses serves."""
    if not path.is_file():
        return False
    for address in addresses:
        if address.checksum:
            algorithm, digest = address.checksum.split(":")
            with path.open("rb") as file:
                if hashlib.file_digest(file, algorithm).hexdigest() == digest:
                    return True
        elif is_intact(path):
            notice(
                f"No checksum is on record for the copy at {address.url}, "
                f"so {path.name} was checked only against the archive's own CRCs."
            )
            return True
    return False


def _download(download: Download, path: Path) -> None:
    from keras_nli.storage.transfer import transfer  # Its libraries are slow to import.

    causes, advice = [], ""
    for address in download.addresses:
        # Two addresses may serve different bytes, so each has its own unfinished file.
        unfinished = path.with_name(f"{path.name}.{storage.fingerprint(address.url)[:8]}.part")
        notice(f"Downloading {address.url}")
        cause = transfer(address.url, unfinished)
        if not cause and _matches(unfinished, [address]):
            unfinished.replace(path)
            return
        if not cause:
            unfinished.unlink(missing_ok=True)
            cause = "what arrived was truncated or had the wrong checksum"
            advice = advice or "Run the command again to download it afresh.\n"
        elif unfinished.exists():
            advice = "What arrived is kept: run the command again to resume.\n"
        notice(f"{address.url}: {cause}.")
        causes.append(cause)
    raise UserError(_by_hand(download, causes, advice))


def _by_hand(download: Download, causes: Iterable[str | None], advice: str = "") -> str:
    why = "; ".join(dict.fromkeys(filter(None, causes)))
    urls = "\nor from ".join(address.url for address in download.addresses)
    return (
        f"{download.name} cannot be downloaded: {why}.\n{advice}"
        f"Get it from {urls}\nand save it as {cache_path(download)}"
    )
