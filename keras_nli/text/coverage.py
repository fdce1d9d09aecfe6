"""Warns when text is in a script that a model's vocabulary hardly covers.

Counting unknown tokens would not show this. Byte-level BPE has none, and an English WordPiece
vocabulary spells Arabic letter by letter. So a subword vocabulary is judged by how many of its
entries are in the script.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from weakref import WeakKeyDictionary

from keras_nli.data.pair import Pair
from keras_nli.data.scripts import CHINESE_OR_JAPANESE, CHINESE_OR_JAPANESE_SCRIPT, script_of
from keras_nli.text.assets import TextAssets
from keras_nli.text.subwords.spelling import entries, spell_legacy

_ADVICE = (
    " Use a multilingual model, such as hf://MoritzLaurer/mDeBERTa-v3-base-mnli-xnli, either as it "
    "is or as the text.encoder of cross_encoder_custom."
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


class _SubwordVocabulary:
    """Covers each script in which it has enough subwords.

    Counting a large vocabulary takes a second, so `all_subwords` is called only for text in a
    script that `first_subwords` do not already cover.
    """

    def __init__(
        self,
        all_subwords: Callable[[], Iterable[str]],
        name: str,
        first_subwords: Iterable[str] = (),
    ) -> None:
        self._all_subwords, self._name = all_subwords, name
        self._covered_by_first = _covered_scripts(_count_scripts(first_subwords))
        self.covers_latin = "Latin" in self._covered_by_first

    @cached_property
    def _counts(self) -> Counter[str]:
        return _count_scripts(self._all_subwords())

    def warning(self, words: Sequence[str]) -> str | None:
        script = _main_script(words)
        if script is None or script in self._covered_by_first:
            return None
        covered = _covered_scripts(self._counts)
        if script in covered or self._counts[script] >= _ENOUGH_SHARE * self._counts.total():
            return None
        if len(covered) < _MULTILINGUAL_SCRIPTS:
            return _warning(script, self._name) + _ADVICE
        if self._counts[script] < _ENOUGH_IF_MULTILINGUAL:
            return _warning(script, self._name)
        return None


# A vocabulary is counted once for each run that is open.
_vocabularies: WeakKeyDictionary[TextAssets, _WordVocabulary | _SubwordVocabulary] = (
    WeakKeyDictionary()
)


def coverage_warning(assets: TextAssets, pairs: Sequence[Pair]) -> str | None:
    """A warning, if most of the pairs' text is in a script that the model hardly knows."""
    if assets not in _vocabularies:
        _vocabularies[assets] = _vocabulary_of(assets)
    vocabulary = _vocabularies[assets]
    # This is asked about every pair that is answered, so the usual case must cost nothing.
    if vocabulary.covers_latin and all(
        x.premise.isascii() and x.hypothesis.isascii() for x in pairs
    ):
        return None
    return vocabulary.warning(_sample_words(pairs))


def tokenizer_coverage_warning(tokenizer_json: str, pairs: Sequence[Pair], name: str) -> str | None:
    """The same warning for the tokenizer of the encoder `name`, which makes word vectors."""
    vocabulary = _SubwordVocabulary(partial(_entries_of, tokenizer_json), name)
    return _for_vectors(vocabulary.warning(_sample_words(pairs)))


def word_coverage_warning(known: Iterable[str], words: Sequence[str], name: str) -> str | None:
    """The same warning for the `known` words of the vector file `name`."""
    return _for_vectors(_WordVocabulary(known, name).warning(words))


def _for_vectors(warning: str | None) -> str | None:
    return warning + _VECTORS_ADVICE if warning and warning.endswith(_ADVICE) else warning


def _vocabulary_of(assets: TextAssets) -> _WordVocabulary | _SubwordVocabulary:
    if assets.tokenizer_json:
        first = assets.subword_tokenizer().first_entries(_FIRST_ENTRIES)
        return _SubwordVocabulary(partial(_entries_of, assets.tokenizer_json), "the model", first)
    if assets.pieces:
        ids = [i + 1 for i in assets.pieces["ids"].values()]
        return _SubwordVocabulary(partial(spell_legacy, assets.pieces, ids), "the model")
    return _WordVocabulary(assets.words, "the model")


def _entries_of(tokenizer_json: str) -> list[str]:
    return entries(json.loads(tokenizer_json))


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


def _script(word: str) -> str | None:
    return next(filter(None, map(script_of, word)), None)


def _count_scripts(words: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, map(_script, words)))


def _main_script(words: Iterable[str]) -> str | None:
    """The script of more than half of the words that have letters, if there is one."""
    counts = _count_scripts(words)
    return next((script for script, n in counts.items() if 2 * n > counts.total()), None)
