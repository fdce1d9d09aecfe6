"""Lists the input features that a model may ask the preprocessor for."""

from collections.abc import Iterable

SIDES = ("premise", "hypothesis")
WORD_LENGTH = 16
# The first entries of a word vocabulary. The tokenizer splits brackets off, so no sentence can
# spell one of these.
RESERVED = ("", "<unk>", "<s>", "</s>", "<node>")
# The feature that holds subwords. Released models name their inputs after it.
SUBWORDS = "pieces"

_BYTES_PER_TOKEN = 64

# Each is `[batch, length, *shape]`, zero-padded, and is named `premise_…` and `hypothesis_…`.
FEATURES: dict[str, tuple[tuple[int, ...], str]] = {
    "words": ((), "int32"),
    "marked_words": ((), "int32"),  # The word ids, between a start token and an end token.
    "hashes": ((), "int32"),  # A hash of each lower-cased word, in the vocabulary or not.
    "characters": ((WORD_LENGTH,), "int32"),
    "tags": ((), "int32"),
    "word_classes": ((), "int32"),  # 1 to 4 for noun, verb, adjective and adverb; else 0.
    "exact_match": ((), "int32"),  # 1 where the word's stem occurs in the other sentence.
    "antonym": ((), "int32"),  # 1 where an antonym of the word occurs in the other sentence.
    "tree": ((4,), "int32"),  # The parse's nodes, as `text.trees` describes them.
    "balanced_tree": ((4,), "int32"),  # The same nodes for a balanced tree, with no parser.
    "transitions": ((), "int32"),  # The parse as 1 to shift and 2 to reduce.
    "governors": ((), "int32"),  # The position, from 1, of each word's dependency head.
    # The subword ids of `text.encoder`'s tokenizer, special tokens included, plus 1.
    SUBWORDS: ((), "int32"),
}
# The features that need the run's parser, and those that need its part-of-speech tagger.
PARSED = frozenset({"tree", "transitions", "governors"})
TAGGED = PARSED | {"tags", "word_classes"}


def max_bytes(max_tokens: int) -> int:
    """How much of a sentence is read. This bounds the work done before it is cut to its tokens."""
    return max_tokens * _BYTES_PER_TOKEN + 1


def features_of(inputs: Iterable[str]) -> list[str]:
    """The features behind a model's input names."""
    return sorted({name.split("_", 1)[1] for name in inputs if name.startswith(SIDES)})
