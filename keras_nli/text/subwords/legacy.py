"""Describes the tokenizer of a run that was stored without a tokenizer.json."""

from collections.abc import Iterable
from typing import Any

from keras_nli.text.subwords.spelling import readable


class LegacyVocabulary:
    """Spells subwords as `SubwordTokenizer` does. Only `graph.legacy` can tokenize with it.

    Args:
        description: The value of `pieces` in the run's tables.json.
    """

    def __init__(self, description: dict[str, Any]) -> None:
        self.description = description
        byte_level = "merges" in description
        self._entries = {i + 1: readable(x, byte_level) for x, i in description["ids"].items()}

    def subwords(self, ids: Iterable[int]) -> list[str]:
        return [self._entries[i] for i in ids if i]

    def entries(self, count: int | None = None) -> list[str]:
        return list(self._entries.values())[:count]
