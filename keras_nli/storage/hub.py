"""Finds a pretrained encoder's files: `hf://OWNER/NAME`, or a folder."""

from pathlib import Path
from typing import Any

from keras_nli import storage
from keras_nli.errors import UserError, import_extra
from keras_nli.storage import network

HUB = "hf://"
CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"


def is_encoder(source: str | Path) -> bool:
    return str(source).startswith(HUB) or Path(source, CONFIG).is_file()


def locate(source: str, file: str) -> Path:
    """One of the encoder's files, downloaded first if need be."""
    if not source.startswith(HUB):
        if not (path := Path(source, file)).is_file():
            raise UserError(f"{path} is missing. An encoder's folder holds {', '.join(FILES)}.")
        return path
    hub = import_extra("huggingface_hub", "pretrained")
    try:
        if network.is_offline():
            cached = hub.try_to_load_from_cache(source.removeprefix(HUB), file)
            if not isinstance(cached, str):
                raise network.NotDownloaded(source)
            return Path(cached)
        return Path(hub.hf_hub_download(source.removeprefix(HUB), file))
    except network.NotDownloaded:
        raise
    except Exception as error:  # The hub's client raises many unrelated kinds.
        reason = " ".join(str(error).split())[:300]
        raise UserError(f"Could not download {file} from {source}: {reason}") from None


def read(source: str, file: str) -> dict[str, Any]:
    values = storage.read_json(path := locate(source, file))
    if not isinstance(values, dict):
        raise UserError(f"{path} is damaged: it is not a JSON object.")
    return values


def checksum(source: str) -> str:
    return storage.fingerprint([storage.checksum(locate(source, file)) for file in FILES])
