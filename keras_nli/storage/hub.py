"""Finds a pretrained encoder's files, on the Hugging Face Hub or in a folder.

A source is `hf://OWNER/NAME`, `hf://OWNER/NAME@REVISION` or a folder. Any of them may end in
`:labels=A,B,C`, which names the classes of its head.
"""

import errno
import functools
import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from keras_nli.errors import UserError
from keras_nli.storage import network
from keras_nli.storage.cache import remembered_checksum
from keras_nli.storage.files import fingerprint, read_json
from keras_nli.storage.writing import is_disk_full, write_bytes, write_json

HUB = "hf://"
CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"
SHARD_INDEX = f"{WEIGHTS}.index.json"
TOKENIZER_CONFIG, MODULES = "tokenizer_config.json", "modules.json"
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
    try:
        return _locate(without_labels(source), file)
    except MissingFile as error:
        if file != TOKENIZER or not is_encoder(source):
            raise
        raise MissingFile(f"{error} {_how_to_convert(source)}") from None


def _locate(place: str, file: str) -> Path:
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


def read_optional(source: str, file: str) -> dict[str, Any]:
    """Like `read`, but a file that the encoder lacks has no keys."""
    try:
        return read(source, file)
    except MissingFile:
        return {}


def without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    """A config without the keys in which Transformers records where its files were."""
    return {key: x for key, x in settings.items() if not key.endswith(("name_or_path", "_file"))}


def copy_settings(source: str, folder: Path) -> None:
    """Copy all that is needed to build the encoder again, which is all but its weights."""
    write_bytes(folder / TOKENIZER, locate(source, TOKENIZER).read_bytes())
    write_json(folder / CONFIG, without_paths(read(source, CONFIG)))
    with suppress(UserError):  # Only other libraries read it, so an offline cache may lack it.
        write_json(folder / TOKENIZER_CONFIG, without_paths(read(source, TOKENIZER_CONFIG)))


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
            f"which could run code. {_how_to_convert(source)}"
        ) from None
    shards = list(shard_of.values()) if isinstance(shard_of, dict) else []
    if not shards or not all(isinstance(x, str) and Path(x).name == x for x in shards):
        raise UserError(
            f"The {SHARD_INDEX} of {source} is damaged: its weight_map must name files beside it."
        )
    return [locate(source, shard) for shard in sorted(set(shards))]


def identity(source: str) -> list[Any]:
    """What tells this encoder from any other, without hashing the files of a Hub commit."""
    return [commit(source) or checksum(source), given_labels(source)]


def checksum(source: str) -> str:
    """A checksum of the encoder's config, tokenizer and weights, and of any names for its head."""
    files = [locate(source, CONFIG), locate(source, TOKENIZER), *weight_files(source)]
    return fingerprint([*map(remembered_checksum, files), *(given_labels(source) or [])])


def _how_to_convert(source: str) -> str:
    """A command that has the checkpoint's own library save it again, in the files that we read."""
    place = without_labels(source)
    name, _, revision = place.removeprefix(HUB).partition("@") if commit(place) else (place, "", "")
    folder = f"{Path(name).resolve().name}-converted"
    arguments = json.dumps(name) + (f", revision={json.dumps(revision)}" if revision else "")
    try:
        locate(source, MODULES)
        library = "sentence-transformers"
        code = f"import sentence_transformers as s; s.SentenceTransformer({arguments})"
        code += f".save({json.dumps(folder)})"
    except UserError:
        # The class with a head would give a random one to a checkpoint that has none.
        config = read_optional(source, CONFIG)
        classes = config.get("architectures")
        has_head = "SequenceClassification" in str(classes) if classes else "id2label" in config
        model = "AutoModelForSequenceClassification" if has_head else "AutoModel"
        library = "transformers"
        code = f"import transformers as t; [part.from_pretrained({arguments}).save_pretrained("
        code += f"{json.dumps(folder)}) for part in (t.AutoTokenizer, t.{model})]"
    return (
        f"Where torch, {library}, sentencepiece and protobuf are installed, this command converts "
        f"it to the folder {folder}, which you can then name in its place:\n"
        f"python -c {shlex.quote(code)}"
    )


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
