"""Reads an encoder's tokenizer.json, for our in-graph tokenizer or for the `tokenizers` library."""

import json
from dataclasses import replace
from typing import Any

from keras_nli.encoders.checkpoint import Checkpoint
from keras_nli.errors import UserError, import_extra
from keras_nli.storage import hub
from keras_nli.text.tables import Tables


def with_pieces(tables: Tables, checkpoint: Checkpoint) -> Tables:
    """Add the encoder's subword tokenizer to the tables.

    `max_tokens` is lowered if necessary, so that two sentences and their special tokens fit within
    the encoder's maximum length.
    """
    source = checkpoint.source
    try:
        pieces = _describe(hub.read(source, hub.TOKENIZER), source)
    except (LookupError, TypeError, AttributeError) as error:
        raise UserError(f"The {hub.TOKENIZER} of {source} is damaged: {error!r}") from None
    marks = sum(len(ids) for side in pieces["marks"] for ids in side)
    room = (checkpoint.shape["positions"] - marks) // 2
    return replace(tables, pieces=pieces, max_tokens=min(tables.max_tokens, room))


def own_tokenizer(description: dict[str, Any], limit: int) -> Any:
    """A `tokenizers.Tokenizer` of any kind, which truncates to `limit` and does not pad."""
    cut = {"max_length": limit, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    text = json.dumps({**description, "padding": None, "truncation": cut})
    tokenizer = import_extra("tokenizers", "pretrained").Tokenizer.from_str(text)
    # Version 1 of `tokenizers` needs compiling. With Transformers, an older version is installed.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _describe(tokenizer: dict[str, Any], source: str) -> dict[str, Any]:
    model, normalizer = tokenizer["model"], tokenizer["normalizer"] or {}
    splitter = tokenizer["pre_tokenizer"] or {}
    kind = (normalizer.get("type"), splitter.get("type"))
    if kind == ("BertNormalizer", "BertPreTokenizer"):
        ids, lower, strip = model["vocab"], normalizer["lowercase"], normalizer["strip_accents"]
        return {
            "ids": ids,
            "marks": [[[ids["[CLS]"]], [ids["[SEP]"]]], [[], [ids["[SEP]"]]]],
            "lower": lower,
            "strip_accents": lower if strip is None else strip,
            "split_chinese": normalizer["handle_chinese_chars"],
            "unknown": model["unk_token"],
        }
    if kind == (None, "ByteLevel"):
        ids = model["vocab"]
        return {
            "ids": ids,
            "marks": [[[ids["<s>"]], [ids["</s>"]]], [[ids["</s>"]], [ids["</s>"]]]],
            "merges": [m if isinstance(m, str) else " ".join(m) for m in model["merges"]],
            "prefix_space": splitter["add_prefix_space"],
        }
    raise UserError(
        f"The tokenizer of {source} is neither BERT's WordPiece nor RoBERTa's byte-level BPE, so "
        "it cannot go in the graph. The encoder can still give text.vectors. For a multilingual "
        "cross-encoder, use hf://google-bert/bert-base-multilingual-cased."
    )
