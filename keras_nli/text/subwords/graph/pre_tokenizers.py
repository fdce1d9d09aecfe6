"""The pre-tokenizers of a tokenizer.json, which split text into words, in graph operations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from keras_nli.text.subwords.graph.fragments import BREAK, SPACE, Fragments, Unsupported, literal

PreTokenizer = Callable[[Fragments], Fragments]

# What BERT takes for punctuation, as the inside of a character class.
PUNCTUATION = r"!-/:-@\[-`{-~\pP"
# GPT-2's words, other than runs of white space.
_BYTE_LEVEL_WORD = rf"'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^{SPACE}\pL\pN]+"


def pre_tokenizers(step: dict[str, Any] | None) -> list[PreTokenizer]:
    """The functions that do what the `pre_tokenizer` of a tokenizer.json does, in order."""
    if step is None:
        raise Unsupported("no pre-tokenizer")
    match step["type"]:
        case "Sequence":
            return [each for inner in step["pretokenizers"] for each in pre_tokenizers(inner)]
        case "WhitespaceSplit":
            return [_split_at_spaces]
        case "BertPreTokenizer":
            return [_split_off_punctuation, _split_at_spaces]
        case "ByteLevel" if step.get("use_regex", True):
            return [partial(_byte_level, add_space=step["add_prefix_space"])]
        case "Metaspace" if step.get("split", True) and step.get("prepend_scheme") != "first":
            prepend = step.get("add_prefix_space", True) and step.get("prepend_scheme") != "never"
            return [partial(_metaspace, mark=step["replacement"], prepend=prepend)]
        case "ByteLevel" | "Metaspace":
            raise Unsupported(f"the pre-tokenizer {step}")
    raise Unsupported(f"the pre-tokenizer {step['type']}")


def _split_at_spaces(fragments: Fragments) -> Fragments:
    return fragments.split(f"[{SPACE}]+")


def _split_off_punctuation(fragments: Fragments) -> Fragments:
    return fragments.replace(f"[{PUNCTUATION}]", r" \0 ")


def _byte_level(fragments: Fragments, add_space: bool) -> Fragments:
    if add_space:
        fragments = fragments.replace("^[^ ]", r" \0")
    # GPT-2's pattern looks ahead, to leave the last of a run of spaces to the word after it.
    # TensorFlow's patterns cannot look ahead, so split there first.
    fragments = fragments.split(f"[{SPACE}][^{SPACE}]", BREAK + rb"\0")
    return fragments.split(f"{_BYTE_LEVEL_WORD}|[{SPACE}]+", rb"\0" + BREAK)


def _metaspace(fragments: Fragments, mark: str, prepend: bool) -> Fragments:
    fragments = fragments.replace(" ", mark)
    if prepend:
        fragments = fragments.replace(f"^[^{literal(mark)}]", mark + r"\0")
    return fragments.split(literal(mark), BREAK + rb"\0")
