"""Turns text into subword ids with an encoder's own tokenizer.json. It imports no TensorFlow."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tokenizers
from pydantic_core import from_json, to_json

from keras_nli.data.pair import Pair
from keras_nli.data.scripts import SCRIPTS_WITHOUT_SPACES, script_of
from keras_nli.text.features import SIDES, SUBWORDS, max_bytes
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.subwords.spelling import entries, is_byte_level, readable

# The library holds several objects for each subword, so it is given this much text at a time.
_CHUNK_PAIRS, _CHUNK_BYTES = 1024, 2**20
# How many characters `split_words` reads at a time, since its work grows with their square.
_WORD_WINDOW = 200
# tokenizers 0.x has another API. Transformers requires it, and people install the two side by side.
_BEFORE_VERSION_1 = tokenizers.__version__.startswith("0.")


class SpecialTokens(NamedTuple):
    """The ids that go before and after one sentence of a pair."""

    before: list[int]
    after: list[int]


class _Subwords(NamedTuple):
    """As many of a text's ids as could be kept, and how many there were."""

    ids: list[int]
    length: int
    too_many_bytes: bool


class SubwordTokenizer:
    """An encoder's tokenizer. It can be shared between threads.

    It gives the ids that Transformers gives, plus 1, except that text which spells a special token,
    such as `[SEP]`, is tokenized as ordinary text.

    Args:
        tokenizer_json: The text of the encoder's tokenizer.json.
        max_length: The most subwords in a pair or in a single text, special tokens included.
        single_texts: Give the hypothesis no special tokens, for a model that reads only premises.

    Attributes:
        json: The text that it was made from.
        special_tokens: Those of the premise, which a single text also gets, and the hypothesis's.

    Raises:
        ValueError: The text does not describe a tokenizer with special tokens.
    """

    def __init__(self, tokenizer_json: str, max_length: int, single_texts: bool = False) -> None:
        self.json, self.max_length = tokenizer_json, max_length
        try:
            self._library, self._encode_text, self._byte_level = _compile_once(tokenizer_json)
        except Exception as error:  # The library raises many kinds, a bare Exception among them.
            raise ValueError(f"{type(error).__name__}: {error}") from None
        first, second = self._find_special_tokens()
        self.special_tokens = first, SpecialTokens([], []) if single_texts else second

    @property
    def special_token_count(self) -> int:
        return sum(len(before) + len(after) for before, after in self.special_tokens)

    def __call__(self, pairs: Sequence[Pair]) -> tuple[RaggedInputs, np.ndarray]:
        """The inputs `premise_pieces` and `hypothesis_pieces`, and whether each pair was cut."""
        chunks = [
            self._encode_pairs(pairs[start : start + _CHUNK_PAIRS])
            for start in range(0, max(len(pairs), 1), _CHUNK_PAIRS)
        ]
        inputs, truncated = zip(*chunks, strict=True)
        return RaggedInputs.concatenate(inputs), np.concatenate(truncated)

    def encode_texts(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        """The ids of each text alone, with its special tokens, and whether each was cut."""
        before, after = self.special_tokens[0]
        room, read = self.max_length - len(before) - len(after), self._read(texts)
        rows = [[i + 1 for i in before + read[text].ids[:room] + after] for text in texts]
        return rows, [read[text].too_many_bytes or read[text].length > room for text in texts]

    def subwords(self, ids: Iterable[int]) -> list[str]:
        """The readable subwords of a row of ids, without its padding."""
        found = (self._library.id_to_token(int(i) - 1) for i in ids if i)
        return [readable(entry, self._byte_level) for entry in found if entry is not None]

    def entries(self, count: int | None = None) -> list[str]:
        """The vocabulary's readable subwords, or its first `count`, which takes far less time."""
        return self.subwords(range(1, count + 1)) if count else entries(from_json(self.json))

    def split_words(self, sentence: str) -> list[tuple[int, int]]:
        """The start and end of each word in as much of the sentence as the encoder could read.

        A word is a run of whole subwords. In a script without spaces, it is a single subword.
        """
        spans: list[tuple[int, int]] = []
        for run in re.finditer(rf"\S{{1,{_WORD_WINDOW}}}", sentence):
            if len(spans) >= self.max_length:
                break
            text = run.group().encode(errors="replace").decode()
            space = " " if sentence[run.start() - 1 : run.start()].isspace() else ""
            places = [i for i in range(1, len(text)) if _may_end_word(text, i)]
            whole, *starts = self._encode([space + text[:i] for i in [len(text), *places]])
            # A subword ends wherever the text up to there has the same subwords as in the whole.
            ends = [i for i, ids in zip(places, starts, strict=True) if ids == whole[: len(ids)]]
            spans += itertools.pairwise(run.start() + i for i in [0, *ends, len(text)])
        return spans[: self.max_length]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._encode_text(texts)]

    def _read(self, texts: Iterable[str]) -> dict[str, _Subwords]:
        """The subwords of each distinct text. The work on one does not grow past `max_length`."""
        most_bytes = max_bytes(self.max_length)
        heads = {text: text[: most_bytes + 1].encode(errors="replace") for text in texts}
        ends = itertools.accumulate(map(len, heads.values()))
        read = {}
        for _, group in itertools.groupby(heads, lambda _: next(ends) // _CHUNK_BYTES):
            chunk = list(group)
            rows = self._encode([heads[x][:most_bytes].decode(errors="replace") for x in chunk])
            for text, ids in zip(chunk, rows, strict=True):
                too_many_bytes = len(heads[text]) > most_bytes
                read[text] = _Subwords(ids[: self.max_length], len(ids), too_many_bytes)
        return read

    def _encode_pairs(self, pairs: Sequence[Pair]) -> tuple[RaggedInputs, np.ndarray]:
        read = self._read(getattr(pair, side) for pair in pairs for side in SIDES)
        room = self.max_length - self.special_token_count
        rows: list[list[list[int]]] = [[], []]
        truncated = np.zeros(len(pairs), bool)
        for i, pair in enumerate(pairs):
            premise, hypothesis = both = read[pair.premise], read[pair.hypothesis]
            kept = longest_first(premise.length, hypothesis.length, room)
            for side, (before, after) in enumerate(self.special_tokens):
                rows[side].append(before + both[side].ids[: kept[side]] + after)
            cut_by_bytes = premise.too_many_bytes or hypothesis.too_many_bytes
            truncated[i] = cut_by_bytes or premise.length + hypothesis.length > room

        values, lengths = {}, {}
        for name, side_rows in zip((f"{side}_{SUBWORDS}" for side in SIDES), rows, strict=True):
            values[name] = np.fromiter(itertools.chain.from_iterable(side_rows), np.int32) + 1
            lengths[name] = np.array([len(row) for row in side_rows], np.int32)
        return RaggedInputs(values, lengths), truncated

    def _find_special_tokens(self) -> tuple[SpecialTokens, SpecialTokens]:
        """See where the library puts them, since tokenizer.json has many ways to say so."""
        (word,) = self._encode(["a"])
        alone = self._library.encode("a").ids
        pair = self._library.encode_batch([("a", "a")])[0].ids
        first, second = alone, pair[len(alone) :]
        has_word = word and word[0] in first and word[0] in second
        if has_word and len(alone) > len(word) and pair[: len(alone)] == alone:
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
    return tokenizer if _BEFORE_VERSION_1 else tokenizer.compile()


# Opening an encoder makes its tokenizer more than once, and a large one takes a second each time.
@functools.lru_cache(maxsize=1)
def _compile_once(tokenizer_json: str) -> tuple[Any, Callable[[list[str]], list[Any]], bool]:
    """The library's tokenizer, its function for plain text, and whether it is byte-level."""
    description = read_description(tokenizer_json)
    library = compile_tokenizer(description)
    encode = functools.partial(library.encode_batch, add_special_tokens=False)
    if _BEFORE_VERSION_1:
        library.encode_special_tokens = True
    else:
        encode = functools.partial(encode, encode_special_tokens=True)
    return library, encode, is_byte_level(description)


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
