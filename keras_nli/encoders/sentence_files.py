"""Reads how Sentence Transformers would run an encoder: its pooling, its prompt and its length."""

import json
import re
from dataclasses import dataclass
from typing import Any

from keras_nli import storage
from keras_nli.encoders.tokenizers import open_tokenizer
from keras_nli.errors import UserError
from keras_nli.storage import hub
from keras_nli.text.assets import TextAssets

_POOLINGS = ("mean", "cls", "max")


@dataclass(frozen=True)
class SentenceFiles:
    """An encoder's settings for single texts. One with no such files has the defaults.

    Attributes:
        pooling: How its last states become one vector.
        max_length: The most subwords that it was meant to read, if it says.
        prompt: What goes before every text.
        pools_prompt: Whether the prompt's states are pooled with the text's.
        lower_case: Whether text is put in lower case first.
    """

    pooling: str = "mean"
    max_length: int | None = None
    prompt: str = ""
    pools_prompt: bool = True
    lower_case: bool = False

    @classmethod
    def read(cls, source: str) -> "SentenceFiles":
        if not (folders := _module_folders(source)):
            return cls()
        pooling = hub.read(source, f"{folders['Pooling']}/config.json")
        reading = hub.read_optional(source, "sentence_bert_config.json")
        model = hub.read_optional(source, "config_sentence_transformers.json")
        return cls(
            _pooling_mode(source, pooling),
            reading.get("max_seq_length")
            or hub.read_optional(source, hub.TOKENIZER_CONFIG).get("model_max_length"),
            (model.get("prompts") or {}).get(model.get("default_prompt_name")) or "",
            pooling.get("include_prompt", True),
            reading.get("do_lower_case", False),
        )

    def assets(self, source: str, most_subwords: int) -> TextAssets:
        """The encoder's tokenizer, changed so that it adds the prompt and the lower case itself."""
        length = min(most_subwords, self.max_length or most_subwords)
        text = open_tokenizer(source, length).json
        steps: list[dict[str, str]] = []
        if self.prompt:
            steps.append({"type": "Prepend", "prepend": self.prompt})
        if self.lower_case:
            steps.append({"type": "Lowercase"})
        if steps:
            description = json.loads(text)
            steps += filter(None, [description.get("normalizer")])
            description["normalizer"] = {"type": "Sequence", "normalizers": steps}
            text = json.dumps(description, ensure_ascii=False)
        return TextAssets(length, tokenizer_json=text, max_subwords=length, single_texts=True)

    def unpooled_tokens(self, source: str) -> int:
        """How many of a text's first tokens are left out of its vector."""
        if self.pools_prompt or not self.prompt:
            return 0
        tokenizer = open_tokenizer(source, max_length=len(self.prompt.encode()) + 8)
        (ids,), _ = tokenizer.encode_texts([self.prompt])
        return len(ids) - len(tokenizer.special_tokens[0].after)


def _module_folders(source: str) -> dict[str, str]:
    try:
        modules = storage.read_json(hub.locate(source, hub.MODULES))
        folders = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    except hub.MissingFile:
        return {}
    except (TypeError, KeyError, AttributeError):
        raise UserError(f"The {hub.MODULES} of {source} is damaged.") from None
    # Normalising a vector does not change its cosines.
    if folders.keys() - {"Normalize"} != {"Transformer", "Pooling"}:
        raise UserError(
            f"{source} has the modules {', '.join(folders)}. Only Transformer and Pooling are "
            "supported, with or without Normalize."
        )
    return folders


def _pooling_mode(source: str, settings: dict[str, Any]) -> str:
    # Most files have a flag for each mode, such as pooling_mode_cls_token.
    flags = (key for key, is_set in settings.items() if key.startswith("pooling_mode_") and is_set)
    flagged = "+".join(re.sub("^pooling_mode_|_tokens?$", "", flag) for flag in flags)
    mode = str(settings.get("pooling_mode") or flagged or "mean")
    if mode not in _POOLINGS:
        supported = " or ".join(_POOLINGS)
        raise UserError(f"{source} has the pooling {mode}, and only {supported} is supported.")
    return mode
