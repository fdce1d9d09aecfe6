"""Names the positions that a model attends to, given the inputs that it reads."""

import numpy as np

from keras_nli.inference.inspection import Tree
from keras_nli.text.features import SUBWORDS
from keras_nli.text.trees import brackets
from keras_nli.text.vectorizer import Vectorizer
from keras_nli.text.vocabulary import END, RESERVED, START

_LONGEST_SPELLED_PHRASE = 3


def tree_of(inputs: dict[str, np.ndarray], side: str) -> Tree | None:
    """The tree of one sentence, if it is among one pair's `inputs`."""
    for feature in ("tree", "balanced_tree"):
        if (nodes := inputs.get(f"{side}_{feature}")) is not None:
            return Tree(nodes, brackets(nodes))
    return None


def tokens_of(
    inputs: dict[str, np.ndarray], side: str, words: list[str], vectorizer: Vectorizer
) -> list[str]:
    """One sentence's words between special tokens, phrases, subwords or plain words."""
    if f"{side}_marked_words" in inputs:
        return [RESERVED[START], *words, RESERVED[END]]
    if tree := tree_of(inputs, side):
        return [_phrase(words[first : last + 1]) for first, last in tree.spans]
    if f"{side}_{SUBWORDS}" in inputs:
        return vectorizer.subwords(inputs[f"{side}_{SUBWORDS}"])
    return words


def _phrase(words: list[str]) -> str:
    if len(words) == 1:
        return words[0]
    if len(words) > _LONGEST_SPELLED_PHRASE:
        words = [words[0], "…", words[-1]]
    return f"({' '.join(words)})"
