"""Reads an encoder's tokenizer.json."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.storage import hub
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import tokenizer_coverage_warning
from keras_nli.text.subwords.tokenizer import SubwordTokenizer, compile_tokenizer


def open_tokenizer(source: str, max_length: int) -> SubwordTokenizer:
    """The tokenizer of an encoder, for pairs or texts of at most `max_length` subwords."""
    path = hub.locate(source, hub.TOKENIZER)
    try:
        return SubwordTokenizer(path.read_text(encoding="utf-8"), max_length)
    except ValueError as error:
        raise UserError(f"The {hub.TOKENIZER} of {source} is damaged: {error}") from None


def with_tokenizer(assets: TextAssets, source: str, positions: int) -> TextAssets:
    """Add an encoder's tokenizer to the assets.

    A pair's two sentences share twice `max_tokens` subwords, or as many as fit in the encoder's
    `positions` beside the special tokens.
    """
    tokenizer = open_tokenizer(source, positions)
    special_tokens = tokenizer.special_token_count
    if positions < special_tokens + 2:
        raise UserError(f"{source} has only {positions} positions, which is too few for a pair.")
    max_subwords = min(positions, 2 * assets.max_tokens + special_tokens)
    return replace(assets, tokenizer_json=tokenizer.json, max_subwords=max_subwords)


def vectors_coverage_warning(source: str, pairs: Sequence[Pair]) -> str | None:
    """A warning, if the encoder that makes word vectors hardly knows the pairs' script.

    It gives every word a vector, so the number of words with vectors does not show this.
    """
    return tokenizer_coverage_warning(open_tokenizer(source, max_length=1), pairs, source)


def library_tokenizer(description: dict[str, Any], limit: int) -> Any:
    """The `tokenizers` library's tokenizer, set to truncate to `limit` and not to pad."""
    cut = {"max_length": limit, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    return compile_tokenizer({**description, "padding": None, "truncation": cut})
