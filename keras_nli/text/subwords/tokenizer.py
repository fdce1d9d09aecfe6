"""Turns pairs into subword ids with an encoder's own tokenizer.json. It imports no TensorFlow."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tokenizers
from pydantic_core import from_json, to_json

from keras_nli.data.pair import Pair
from keras_nli.data.scripts import SCRIPTS_WITHOUT_SPACES, script_of
from keras_nli.text.features import SIDES, max_bytes
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.subwords.spelling import is_byte_level, readable

# The library holds several objects for each subword, so it is given this many pairs at a time.
_CHUNK = 1024
# How many characters `split_words` reads at a time, since its work grows with their square.
_WORD_WINDOW = 200


class SpecialTokens(NamedTuple):
    """The ids that go before and after one sentence of a pair."""

    before: list[int]
    after: list[int]


class SubwordTokenizer:
    """An encoder's tokenizer. It can be shared between threads.

    It gives the ids that Transformers gives, plus 1, except that text which spells a special token,
    such as `[SEP]`, is tokenized as ordinary text.

    Args:
        tokenizer_json: The text of the encoder's tokenizer.json.
        max_length: The most subwords in a pair, special tokens included.

    Attributes:
        special_tokens: Those of the premise, and those of the hypothesis.

    Raises:
        ValueError: The text does not describe a tokenizer for pairs.
    """

    def __init__(self, tokenizer_json: str, max_length: int) -> None:
        self.max_length = max_length
        try:
            self._library, self._byte_level = _compile_once(tokenizer_json)
        except Exception as error:  # Before version 1, the library raises a bare Exception.
            raise ValueError(f"{type(error).__name__}: {error}") from None
        # Before version 1, this option is an attribute and not an argument.
        self._options = {"add_special_tokens": False}
        if hasattr(self._library, "encode_special_tokens"):
            self._library.encode_special_tokens = True
        else:
            self._options["encode_special_tokens"] = True
        self.special_tokens = self._find_special_tokens()

    @property
    def special_token_count(self) -> int:
        return sum(len(before) + len(after) for before, after in self.special_tokens)

    def __call__(self, pairs: Sequence[Pair]) -> tuple[RaggedInputs, np.ndarray]:
        """The inputs `premise_pieces` and `hypothesis_pieces`, and whether each pair was cut."""
        chunks = [
            self._encode_pairs(pairs[start : start + _CHUNK])
            for start in range(0, max(len(pairs), 1), _CHUNK)
        ]
        inputs, truncated = zip(*chunks, strict=True)
        return RaggedInputs.concatenate(inputs), np.concatenate(truncated)

    def subwords(self, ids: Iterable[int]) -> list[str]:
        """The readable subwords of a row of ids, without its padding."""
        entries = (self._library.id_to_token(int(i) - 1) for i in ids if i)
        return [readable(entry, self._byte_level) for entry in entries]

    def first_entries(self, count: int) -> list[str]:
        """The readable subwords at the start of the vocabulary, which are usually the commonest."""
        entries = filter(None, map(self._library.id_to_token, range(count)))
        return [readable(entry, self._byte_level) for entry in entries]

    def split_words(self, sentence: str) -> list[tuple[int, int]]:
        """The start and end of each word in as much of the sentence as the encoder could read.

        A word is a run of whole subwords. In a script without spaces, it is a single subword.
        """
        spans: list[tuple[int, int]] = []
        for run in re.finditer(rf"\S{{1,{_WORD_WINDOW}}}", sentence):
            if len(spans) >= self.max_length:
                break
            text = run.group().encode(errors="replace").decode()
            space = " " if sentence[: run.start()][-1:].isspace() else ""
            places = [i for i in range(1, len(text)) if _may_end_word(text, i)]
            whole, *starts = self._encode([space + text[:i] for i in [len(text), *places]])
            # A subword ends wherever the text up to there has the same subwords as in the whole.
            ends = [i for i, ids in zip(places, starts, strict=True) if ids == whole[: len(ids)]]
            spans += itertools.pairwise(run.start() + i for i in [0, *ends, len(text)])
        return spans[: self.max_length]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._library.encode_batch(texts, **self._options)]

    def _encode_pairs(self, pairs: Sequence[Pair]) -> tuple[RaggedInputs, np.ndarray]:
        most_bytes = max_bytes(self.max_length)
        sentences = dict.fromkeys(getattr(pair, side) for pair in pairs for side in SIDES)
        encoded = [sentence.encode(errors="replace") for sentence in sentences]
        too_long = {s for s, text in zip(sentences, encoded, strict=True) if len(text) > most_bytes}
        texts = [text[:most_bytes].decode(errors="replace") for text in encoded]
        ids_of = dict(zip(sentences, self._encode(texts), strict=True))

        room = self.max_length - self.special_token_count
        rows: list[list[list[int]]] = [[], []]
        truncated = np.zeros(len(pairs), bool)
        for i, pair in enumerate(pairs):
            both = ids_of[pair.premise], ids_of[pair.hypothesis]
            kept = longest_first(len(both[0]), len(both[1]), room)
            for side, (before, after) in enumerate(self.special_tokens):
                rows[side].append(before + both[side][: kept[side]] + after)
            cut_by_bytes = pair.premise in too_long or pair.hypothesis in too_long
            truncated[i] = cut_by_bytes or len(both[0]) + len(both[1]) > room

        values, lengths = {}, {}
        for name, side_rows in zip((f"{side}_pieces" for side in SIDES), rows, strict=True):
            values[name] = np.fromiter(itertools.chain.from_iterable(side_rows), np.int32) + 1
            lengths[name] = np.array([len(row) for row in side_rows], np.int32)
        return RaggedInputs(values, lengths), truncated

    def _find_special_tokens(self) -> tuple[SpecialTokens, SpecialTokens]:
        """See where the library puts them, since tokenizer.json has many ways to say so."""
        (word,) = self._encode(["a"])
        alone = self._library.encode("a").ids
        pair = self._library.encode_batch([("a", "a")])[0].ids
        first, second = alone, pair[len(alone) :]
        if word and pair[: len(alone)] == alone and word[0] in first[1:] and word[0] in second:
            return _around(word, first), _around(word, second)
        raise ValueError("its post_processor does not put special tokens around a pair")


def longest_first(premise: int, hypothesis: int, room: int) -> tuple[int, int]:
    """How many of each sentence's subwords to keep, by Transformers' rule of that name.

    The longer sentence is cut first. If both are cut, the longer one keeps the odd subword.
    """
    if premise > hypothesis:
        hypothesis = min(hypothesis, room // 2)
        return min(premise, room - hypothesis), hypothesis
    premise = min(premise, room // 2)
    return premise, min(hypothesis, room - premise)


def read_description(tokenizer_json: str) -> dict[str, Any]:
    """The values of a tokenizer.json, changed so that no text can yield a special token's id.

    A Unigram model would find a special token among its ordinary subwords, so there each is renamed
    to start with a space. The model never sees a space.
    """
    description = from_json(tokenizer_json) | {"padding": None, "truncation": None}
    vocabulary = description["model"]["vocab"]
    if isinstance(vocabulary, list):
        special = [token for token in description.get("added_tokens", []) if token["special"]]
        names = {token["content"] for token in special}
        for entry in vocabulary:
            if entry[0] in names:
                entry[0] = " " + entry[0]
        for token in special:
            token.update(content=" " + token["content"], normalized=False)
    return description


def compile_tokenizer(description: dict[str, Any]) -> Any:
    """The library's tokenizer for the values of a tokenizer.json."""
    # Python's own `json` would take half a second to write a Unigram model's scores.
    tokenizer: Any = tokenizers.Tokenizer.from_str(to_json(description).decode())
    # Version 1 of the library needs compiling. With Transformers, an older version is installed.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


# Opening an encoder makes its tokenizer more than once, and a large one takes a second each time.
@functools.lru_cache(maxsize=1)
def _compile_once(tokenizer_json: str) -> tuple[Any, bool]:
    """The library's tokenizer, and whether it is byte-level."""
    description = read_description(tokenizer_json)
    return compile_tokenizer(description), is_byte_level(description)


def _around(word: list[int], ids: list[int]) -> SpecialTokens:
    start = ids.index(word[0])
    return SpecialTokens(ids[:start], ids[start + len(word) :])


def _may_end_word(text: str, place: int) -> bool:
    before, after = text[place - 1], text[place]
    if unicodedata.category(after).startswith("M"):  # An accent stays with its letter.
        return False
    if script_of(before) in SCRIPTS_WITHOUT_SPACES or script_of(after) in SCRIPTS_WITHOUT_SPACES:
        return True
    return not all(unicodedata.category(character)[0] in "LMN" for character in (before, after))
