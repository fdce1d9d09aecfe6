"""Measures how much of a statement's wording the documents have."""

from collections.abc import Container
from dataclasses import dataclass

from keras_nli.verification.words import word_overlap


@dataclass(frozen=True)
class Wording:
    overlap: float

    @classmethod
    def of(cls, fact: str, premise: str, known: Container[str], asked: Container[str]) -> "Wording":
        return cls(word_overlap(fact, premise))
