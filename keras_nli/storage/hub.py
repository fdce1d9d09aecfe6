"""Finds a pretrained encoder's files, on the Hugging Face Hub or in a folder.

A source is `hf://OWNER/NAME`, `hf://OWNER/NAME@REVISION` or a folder. Any of them may end in
`:labels=A,B,C`, which names the classes of its head.
"""

import errno
import functools
import os
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from keras_nli.errors import UserError
from keras_nli.storage import network
from keras_nli.storage.cache import remembered_checksum
from keras_nli.storage.files import fingerprint, read_json
from keras_nli.storage.writing import is_disk_full

HUB = "hf://"
CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"
SHARD_INDEX = f"{WEIGHTS}.index.json"
LABELS = ":labels="


class MissingFile(UserError):
    """The encoder has no such file."""


def is_encoder(source: str | Path) -> bool:
    place = without_labels(str(source))
    return place.startswith(HUB) or Path(place, CONFIG).is_file()


def without_labels(source: str) -> str:
    return source.partition(LABELS)[0]


def given_labels(source: str) -> list[str] | None:
    """The class names that the source ends in, if any."""
    _, found, names = source.partition(LABELS)
    return names.split(",") if found else None


def commit(source: str) -> str | None:
    """The Hub commit that this process reads the source from. A folder has none."""
    place = without_labels(source)
    if not place.startswith(HUB):
        return None
    repository, _, revision = place.removeprefix(HUB).partition("@")
    return _resolve(repository, revision or "main")


def locate(source: str, file: str) -> Path:
    """The path of one of the encoder's files, which is downloaded first if necessary."""
    place = without_labels(source)
    if place.startswith(HUB):
        repository = place.removeprefix(HUB).partition("@")[0]
        return _download(repository, str(commit(place)), file)
    if not (path := Path(place, file)).is_file():
        raise MissingFile(f"{path} is missing. An encoder's folder holds {', '.join(FILES)}.")
    return path


def read(source: str, file: str) -> dict[str, Any]:
    values = read_json(path := locate(source, file))
    if not isinstance(values, dict):
        raise UserError(f"{path} is damaged: it is not a JSON object.")
    return values


def weight_files(source: str) -> list[Path]:
    """The encoder's safetensors file, or all of its shards."""
    try:
        return [locate(source, WEIGHTS)]
    except (MissingFile, network.NotDownloaded) as error:
        problem = error
    try:
        shard_of = read(source, SHARD_INDEX).get("weight_map")
    except MissingFile:
        raise UserError(
            f"{problem} Weights must be in safetensors files. A pytorch_model.bin is a pickle, "
            "which could run code: Transformers' `save_pretrained` converts it."
        ) from None
    shards = list(shard_of.values()) if isinstance(shard_of, dict) else []
    if not shards or not all(isinstance(x, str) and Path(x).name == x for x in shards):
        raise UserError(
            f"The {SHARD_INDEX} of {source} is damaged: its weight_map must name files beside it."
        )
    return [locate(source, shard) for shard in sorted(set(shards))]


def checksum(source: str) -> str:
    """A checksum of the encoder's config, tokenizer and weights, and of any names for its head."""
    files = [locate(source, CONFIG), locate(source, TOKENIZER), *weight_files(source)]
    return fingerprint([*map(remembered_checksum, files), *(given_labels(source) or [])])


@functools.cache
def _resolve(repository: str, revision: str) -> str:
    """Ask once which commit a revision names, so that all of an encoder's files come from it."""
    # The Hub's cache keeps each file in a folder that is named after its commit.
    return _download(repository, revision, CONFIG).parent.name


def client() -> ModuleType:
    """`huggingface_hub`, with its telemetry off unless the user has said otherwise."""
    wanted = os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub.constants  # It takes a moment, and most commands never need it.

    if wanted == "1":  # It reads the variable once, and may have been imported already.
        huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    return huggingface_hub


def _download(repository: str, revision: str, file: str) -> Path:
    hub, source = client(), HUB + repository
    try:
        is_commit = re.fullmatch("[0-9a-f]{40}", revision)
        if is_commit or network.is_offline():
            cached = hub.try_to_load_from_cache(repository, file, revision=revision)
            if isinstance(cached, str):
                return Path(cached)
            if is_commit and cached is not None:  # The cache also remembers what a commit lacks.
                raise MissingFile(f"{source} has no {file}.")
        if network.is_offline():
            raise network.NotDownloaded(source)
        return Path(hub.hf_hub_download(repository, file, revision=revision))
    except UserError:
        raise
    except Exception as error:  # The Hub's client raises many unrelated kinds.
        if is_disk_full(error):
            raise OSError(
                errno.ENOSPC, os.strerror(errno.ENOSPC), hub.constants.HF_HUB_CACHE
            ) from None
        raise download_error(error, repository, file) from None


def download_error(error: Exception, repository: str, file: str) -> UserError:
    """The user's error for one of the Hub client's: its real cause, and what to do."""
    from huggingface_hub import constants, errors

    # The client reports every failure to ask the Hub as "not in the cache", with the cause inside.
    is_uncached = isinstance(error, errors.LocalEntryNotFoundError)
    cause = (is_uncached and error.__cause__) or error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    said = " ".join(str(cause).split()) or type(cause).__name__
    page, log_in = f"{constants.ENDPOINT}/{repository}", "set HF_TOKEN to a token of your account"
    if isinstance(error, errors.EntryNotFoundError) and not is_uncached:
        return MissingFile(f"{HUB}{repository} has no {file}.")
    if isinstance(cause, errors.GatedRepoError):
        why = f"it is gated. Ask for access at {page}, and {log_in}."
    elif isinstance(cause, errors.RevisionNotFoundError):
        why = f"it has no such revision. See {page}/commits for those that it has."
    elif isinstance(cause, errors.RepositoryNotFoundError):
        why = f"there is no such model, or it is private. Check the name, or {log_in}."
    elif isinstance(cause, errors.OfflineModeIsEnabled):
        why = "it is not in the cache, and HF_HUB_OFFLINE forbids downloads. Unset that."
    elif status in (401, 403):
        why = f"{constants.ENDPOINT} refused ({status}). Check any proxy, and {log_in}."
    elif status:
        why = f"{constants.ENDPOINT} answered {status}. Try again later."
    elif is_uncached or not isinstance(error, OSError | ValueError):  # Not a disk or a bad name.
        why = (
            f"{constants.ENDPOINT} cannot be reached ({said}). Check the connection and any proxy, "
            "or name a folder that holds a copy of the model."
        )
    else:
        why = said
    return UserError(f"Could not download {file} from {HUB}{repository}: {why}")
