"""A part-of-speech tagger that gives each word its commonest tag, or else its suffix's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from keras_nli.text.lookup import hash_table
from keras_nli.text.treebank import lower

TAG_IDS = 47  # Padding, unknown, and the Penn Treebank's 45.

_UNKNOWN = 1
_CLASSES = {"NN": 1, "VB": 2, "JJ": 3, "RB": 4}
_SUFFIX = 3
_LEAF = re.compile(r"\(([^\s()]+) ([^\s()]+)\)")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"', "`": "'"}


def unescape(leaf: str) -> str:
    """Undo the Penn Treebank's escapes in a word, such as `-LRB-` for an opening bracket."""
    return _ESCAPES.get(leaf, leaf).replace("\\/", "/")


def learn_tags(parses: Iterable[str]) -> dict[str, Any] | None:
    """The lexicon of a `Tagger`, or `None` if the parses hold no tags."""
    seen = Counter(leaf for parse in parses for leaf in _LEAF.findall(parse))
    totals: Counter[str] = Counter()
    by_word: dict[str, Counter[str]] = defaultdict(Counter)
    by_suffix: dict[str, Counter[str]] = defaultdict(Counter)
    for (tag, leaf), times in seen.items():
        totals[tag] += times
        by_word[unescape(leaf)][tag] += times
        # Count each word once, since unseen words behave like rare ones.
        by_suffix[leaf.lower()[-_SUFFIX:]][tag] += 1
    if not totals:
        return None
    return {
        "tags": [tag for tag, _ in totals.most_common(TAG_IDS - 2)],
        "words": {word: tags.most_common(1)[0][0] for word, tags in by_word.items()},
        "suffixes": {suffix: tags.most_common(1)[0][0] for suffix, tags in by_suffix.items()},
    }


class Tagger(tf.Module):
    """Tag ids: 0 for padding, 1 for unknown, then the lexicon's `tags` in order."""

    def __init__(self, lexicon: dict[str, Any] | None) -> None:
        lexicon = lexicon or {"tags": [], "words": {}, "suffixes": {}}
        ids = {tag: i for i, tag in enumerate(lexicon["tags"], 2)}
        words, suffixes = (
            {key: ids.get(tag, _UNKNOWN) for key, tag in lexicon[name].items()}
            for name in ("words", "suffixes")
        )
        self._classes = tf.constant([0, 0, *(_CLASSES.get(tag[:2], 0) for tag in lexicon["tags"])])
        self._words, self._suffixes = (
            hash_table({**words, "": 0}, _UNKNOWN),
            hash_table(suffixes, _UNKNOWN),
        )

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        lowered = lower(words)
        endings = tf.strings.regex_replace(lowered, f"^.*(.{{{_SUFFIX}}})$", r"\1")
        tags = self._words.lookup(words)
        for fallback in (self._words.lookup(lowered), self._suffixes.lookup(endings)):
            tags = tf.where(tags == _UNKNOWN, fallback, tags)
        return tags

    def classes(self, words: tf.Tensor) -> tf.Tensor:
        """1 for a noun, 2 for a verb, 3 for an adjective, 4 for an adverb, and otherwise 0."""
        return tf.gather(self._classes, self(words))
