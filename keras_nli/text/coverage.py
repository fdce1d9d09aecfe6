"""Warns when text is in a script that a model's vocabulary hardly covers.

Counting unknown tokens would not show this. Byte-level BPE has none, and an English WordPiece
vocabulary spells Arabic letter by letter. So a subword vocabulary is judged by how many of its
entries are in the script.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

from keras_nli.data.pair import Pair
from keras_nli.data.scripts import CHINESE_OR_JAPANESE, CHINESE_OR_JAPANESE_SCRIPT, script_of
from keras_nli.text.assets import TextAssets
from keras_nli.text.subwords.legacy import LegacyVocabulary
from keras_nli.text.subwords.tokenizer import SubwordTokenizer

_ADVICE = (
    " Use a multilingual model, such as hf://MoritzLaurer/mDeBERTa-v3-base-mnli-xnli, either as it "
    "is or as the text.encoder of cross_encoder_custom."
)
_TEXTS_ADVICE = (
    " Train it with a multilingual encoder: "
    "text.encoder=hf://sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2."
)
_VECTORS_ADVICE = (
    " Or keep this model, with multilingual word vectors: "
    "text.vectors=hf://sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2."
)

_SAMPLED_PAIRS, _SAMPLED_CHARACTERS = 200, 500
_WORD = re.compile(f"[{CHINESE_OR_JAPANESE}]|[^\\W{CHINESE_OR_JAPANESE}]+")

# How many subwords a vocabulary needs for a script. English DeBERTa-v3, the best-stocked English
# model that we know, has 898 in Cyrillic, 1,136 in Hangul and about 3,600 in Chinese or Japanese.
_ENOUGH = 1_000
_ENOUGH_IN_LARGE_SCRIPTS = {CHINESE_OR_JAPANESE_SCRIPT: 5_000, "Hangul": 2_000}
# A vocabulary with enough for this many scripts is multilingual. It was trained on its rarer
# scripts too, so it needs fewer subwords for them.
_MULTILINGUAL_SCRIPTS, _ENOUGH_IF_MULTILINGUAL = 5, 200
# However small a vocabulary is, it covers a script that has this share of its entries.
_ENOUGH_SHARE = 0.1
# The start of a vocabulary is enough to show that it covers its own main script.
_FIRST_ENTRIES = 5_000


class _WordVocabulary:
    """Covers its own main script, and any other in which it knows half of the text's words."""

    def __init__(self, words: Iterable[str], name: str) -> None:
        self._words, self._name = set(words), name
        self._script = _main_script(self._words)
        self.covers_latin = self._script == "Latin"

    def warning(self, words: Sequence[str]) -> str | None:
        script = _main_script(words)
        if script is None or script == self._script:
            return None
        in_script = [word for word in words if _script(word) == script]
        known = sum(word in self._words or word.lower() in self._words for word in in_script)
        return _warning(script, self._name) + _ADVICE if 2 * known < len(in_script) else None


class SubwordVocabulary:
    """Covers each script in which it has enough subwords.

    Counting a large vocabulary takes a second, so that is done only for text in a script that its
    first entries do not already cover.
    """

    def __init__(
        self, tokenizer: SubwordTokenizer | LegacyVocabulary, name: str = "the model"
    ) -> None:
        self._tokenizer, self._name = tokenizer, name
        self._covered_by_first = _covered_scripts(_count_scripts(tokenizer.entries(_FIRST_ENTRIES)))
        self.covers_latin = "Latin" in self._covered_by_first

    def unreadable_script(self, text: str) -> str | None:
        """The script of most of the text, if the vocabulary hardly covers it."""
        script = _main_script(_WORD.findall(text[:_SAMPLED_CHARACTERS]))
        return None if script is None or self._covers(script) else script

    def warning(self, words: Sequence[str]) -> str | None:
        script = _main_script(words)
        if script is None or self._covers(script):
            return None
        return _warning(script, self._name) + ("" if self._is_multilingual else _ADVICE)

    @cached_property
    def _counts(self) -> Counter[str]:
        return _count_scripts(self._tokenizer.entries())

    @cached_property
    def _is_multilingual(self) -> bool:
        return len(_covered_scripts(self._counts)) >= _MULTILINGUAL_SCRIPTS

    def _covers(self, script: str) -> bool:
        if script in self._covered_by_first or script in _covered_scripts(self._counts):
            return True
        if self._is_multilingual and self._counts[script] >= _ENOUGH_IF_MULTILINGUAL:
            return True
        return self._counts[script] >= _ENOUGH_SHARE * self._counts.total()


# A vocabulary is counted once for each run that is open.
_vocabularies: WeakKeyDictionary[TextAssets, _WordVocabulary | SubwordVocabulary] = (
    WeakKeyDictionary()
)


def coverage_warning(assets: TextAssets, pairs: Sequence[Pair]) -> str | None:
    """A warning, if most of the pairs' text is in a script that the model hardly knows."""
    if assets not in _vocabularies:
        _vocabularies[assets] = (
            SubwordVocabulary(assets.tokenizer)
            if assets.tokenizer
            else _WordVocabulary(assets.words, "the model")
        )
    vocabulary = _vocabularies[assets]
    # This is asked about every pair that is answered, so the usual case must cost nothing.
    if vocabulary.covers_latin and all(
        x.premise.isascii() and x.hypothesis.isascii() for x in pairs
    ):
        return None
    warning = vocabulary.warning(_sample_words(pairs))
    return warning.replace(_ADVICE, _TEXTS_ADVICE) if warning and assets.single_texts else warning


def tokenizer_coverage_warning(
    tokenizer: SubwordTokenizer, pairs: Sequence[Pair], name: str
) -> str | None:
    """The same warning for the tokenizer of the encoder `name`, which makes word vectors."""
    return _for_vectors(SubwordVocabulary(tokenizer, name).warning(_sample_words(pairs)))


def word_coverage_warning(known: Iterable[str], words: Sequence[str], name: str) -> str | None:
    """The same warning for the `known` words of the vector file `name`."""
    return _for_vectors(_WordVocabulary(known, name).warning(words))


def _for_vectors(warning: str | None) -> str | None:
    return warning + _VECTORS_ADVICE if warning and warning.endswith(_ADVICE) else warning


def _covered_scripts(counts: Counter[str]) -> list[str]:
    return [name for name, n in counts.items() if n >= _ENOUGH_IN_LARGE_SCRIPTS.get(name, _ENOUGH)]


def _warning(script: str, name: str) -> str:
    return (
        f"Warning: most of this text is in {script} script, which the vocabulary of {name} hardly "
        "covers. Expect poor answers."
    )


def _sample_words(pairs: Sequence[Pair]) -> list[str]:
    sample = pairs[:: max(1, len(pairs) // _SAMPLED_PAIRS)]
    sentences = (sentence for pair in sample for sentence in (pair.premise, pair.hypothesis))
    return [word for text in sentences for word in _WORD.findall(text[:_SAMPLED_CHARACTERS])]


@lru_cache(maxsize=2**14)
def _script(word: str) -> str | None:
    return next(filter(None, map(script_of, word)), None)


def _count_scripts(words: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, map(_script, words)))


def _main_script(words: Iterable[str]) -> str | None:
    """The script of more than half of the words that have letters, if there is one."""
    counts = _count_scripts(words)
    return next((script for script, n in counts.items() if 2 * n > counts.total()), None)
