"""Stores what a run needs to turn text into ids. It imports no TensorFlow."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from keras_nli import storage
from keras_nli.errors import UserError
from keras_nli.text.features import RESERVED
from keras_nli.text.subwords.legacy import LegacyVocabulary
from keras_nli.text.subwords.tokenizer import SubwordTokenizer
from keras_nli.text.token_budget import MAX_SUBWORDS_VARIABLE, longest_pair

TOKENIZER_FILE = "tokenizer.json"


@dataclass(frozen=True, eq=False)
class TextAssets:
    """A run's vocabulary, tagger, parser and subword tokenizer, as JSON values.

    The attributes' names are the keys of the run's tables.json. A model that reads only subwords
    has no `words`.

    Attributes:
        max_tokens: The number of words to which a sentence is truncated.
        words: The vocabulary, in the order of its ids.
        training_words: How many of the first `words` are reserved tokens or training words.
        characters: The alphabet, commonest first.
        tagger: The part-of-speech tagger's lexicon, from `learn_tags`.
        antonyms: Pairs of stems that are opposites.
        parser: The parser's weights.
        pieces: The subword tokenizer of a run that was stored without a tokenizer.json.
        tokenizer_json: The text of the encoder's tokenizer.json, which is stored as its own file.
        max_subwords: The number of subwords to which a pair is truncated, with its special tokens.
        single_texts: Whether the model reads one text, as a premise with no hypothesis.
        positions: What `max_subwords` was before `within_budget` lowered it. It is not stored.
    """

    max_tokens: int
    words: list[str] = field(default_factory=list)
    training_words: int = 0
    characters: list[str] = field(default_factory=list)
    tagger: dict[str, Any] | None = None
    antonyms: list[list[str]] | None = None
    parser: list[float] | None = None
    pieces: dict[str, Any] | None = None
    tokenizer_json: str | None = field(default=None, repr=False)
    max_subwords: int | None = None
    single_texts: bool = False
    positions: int | None = None

    @property
    def seen_words(self) -> list[str]:
        """The vocabulary's words that occur in the training pairs."""
        return self.words[len(RESERVED) : self.training_words]

    @property
    def limit(self) -> str:
        """The length past which text is cut, in words for a notice."""
        if not self.max_subwords:
            return f"{self.max_tokens:,} tokens a sentence"
        for_pairs = f"{self.max_subwords:,} subwords a {'text' if self.single_texts else 'pair'}"
        if self.positions:
            return f"{for_pairs} ({MAX_SUBWORDS_VARIABLE}={self.positions} allows the most)"
        return f"{for_pairs} or {self.max_tokens:,} tokens a sentence" if self.words else for_pairs

    @cached_property
    def tokenizer(self) -> SubwordTokenizer | LegacyVocabulary | None:
        """The subword tokenizer, if the model has one."""
        if self.tokenizer_json and self.max_subwords:
            return SubwordTokenizer(self.tokenizer_json, self.max_subwords, self.single_texts)
        return LegacyVocabulary(self.pieces) if self.pieces else None

    def within_budget(self) -> "TextAssets":
        """These assets, cutting a pair to `longest_pair` if they would allow a longer one."""
        if (self.max_subwords or 0) <= longest_pair():
            return self
        return replace(self, max_subwords=longest_pair(), positions=self.max_subwords)

    def save(self, path: Path) -> None:
        """Write tables.json at `path`, and any tokenizer.json beside it."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "positions"}
        if tokenizer_json := values.pop("tokenizer_json"):
            storage.write_text(path.with_name(TOKENIZER_FILE), tokenizer_json)
            values["tokenizer_checksum"] = _checksum(tokenizer_json)
        storage.write_json(path, values)

    @classmethod
    def load(cls, path: Path) -> "TextAssets":
        values = storage.read_json(path)
        try:
            if checksum := values.pop("tokenizer_checksum", None):
                values["tokenizer_json"] = _read_tokenizer(path.with_name(TOKENIZER_FILE), checksum)
            return cls(**values)
        except (TypeError, AttributeError) as error:
            raise UserError(f"{path} is damaged: {error}") from None


def _read_tokenizer(path: Path, checksum: str) -> str:
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        raise UserError(f"{path} is missing.") from None
    if _checksum(text) != checksum:
        raise UserError(
            f"{path} is not the one that this run was trained with: it was edited, or comes from "
            "another run. Restore the run's own."
        )
    return text


def _checksum(text: str) -> str:
    """A checksum that a change of line endings leaves alone."""
    return storage.fingerprint(text.replace("\r\n", "\n"))
