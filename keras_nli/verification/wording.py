"""Measures how much of a statement's wording the documents have."""

from collections.abc import Container
from dataclasses import dataclass

from keras_nli.verification.retrieval import Evidence
from keras_nli.verification.small_talk import topic_words
from keras_nli.verification.words import length_in_words, root, stem, word_overlap, words_of


@dataclass(frozen=True)
class Wording:
    """A statement's words, beside those of the documents.

    Attributes:
        words: Its length.
        overlap: How much of it is in the evidence, from 0 to 1.
        closest_overlap: The same for the one passage that has most of it.
        new_words: How many of its topic words are in no document, and not in the question.
        new_share: Their share of its topic words.
        has_new_number: Whether one of them is a number.
    """

    words: float
    overlap: float
    closest_overlap: float
    new_words: float
    new_share: float
    has_new_number: bool

    @classmethod
    def of(
        cls, fact: str, evidence: Evidence, known: Container[str], asked: Container[str]
    ) -> "Wording":
        """`known` and `asked` hold the roots of the documents' words and of the question's."""
        topic = {stem(word) for word in topic_words(fact)}
        new = [word for word in topic if root(word) not in known and root(word) not in asked]
        texts = (passage.read_as or passage.text for passage in evidence.passages)
        return cls(
            words=length_in_words(words_of(fact)),
            overlap=word_overlap(fact, evidence.premise),
            closest_overlap=max((word_overlap(fact, text) for text in texts), default=0),
            new_words=length_in_words(new),
            new_share=len(new) / max(len(topic), 1),
            has_new_number=any(word[0].isdigit() for word in new),
        )
