"""Reads a claim as an answer: finds its statements, and what each of them refers to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from keras_nli.inference.pausing import pausing
from keras_nli.verification.citations import is_reference, without_attribution, without_marks
from keras_nli.verification.documents import Document
from keras_nli.verification.formats.markdown import visible_text
from keras_nli.verification.outline import (
    COLONS,
    QUESTION_MARKS,
    Sentence,
    is_punctuated,
    labelled,
    outline,
)
from keras_nli.verification.small_talk import (
    fact_in_question,
    fact_in_title,
    points_to_list,
    topic_words,
    without_small_talk,
)
from keras_nli.verification.words import (
    AUXILIARY_VERBS,
    length_in_words,
    refers_back,
    words_of,
)

MAX_SENTENCE_BYTES = 600
_MAX_CONTEXT_CHARACTERS = 250
_MAX_FRAGMENT_WORDS, _MAX_LABEL_WORDS = 5, 8
_LIST_NUMBER = re.compile(r"\d{1,2}[.)]")
_YES_OR_NO = re.compile(r"(?:yes|no|ja|nein|oui|non|s[ií]|да|нет)\b|是的|不是|はい|いいえ", re.I)
_NEGATION = re.compile(
    r"\b(?:not|never|no|cannot|avoid|except|exclud\w+|nicht|pas)\b|n['’]t|不", re.I
)
_PERSONAL_PRONOUN = re.compile(
    r"(?:he|she|it|they|his|her|its|their|er|sie|es|il|elle)\b|[他她它]", re.I
)
_PREPOSITION = re.compile(
    r"(?:at|in|on|from|by|with|to|for|because|about|around|until)\b[^,]*$", re.I
)


@dataclass(frozen=True)
class Statement:
    """A sentence of a claim.

    Attributes:
        text: The sentence, without list markers, citation marks or emphasis.
        fact: The part of it that claims something, or "" if none does.
        context: What it completes and is always read after: its question or its lead-in.
        referent: What its pronoun may refer to: an earlier statement, a heading or the question.
        antecedent: The place of that statement, if it is one.
        is_topic: Whether it seems only to name a topic, and so counts only if it is contradicted.
    """

    text: str
    fact: str = ""
    context: str = ""
    referent: str = ""
    antecedent: int | None = None
    is_topic: bool = False

    @property
    def hypothesis(self) -> str:
        if self.context.endswith(":"):
            return labelled(self.context[:-1], self.fact)
        return f"{self.context} {self.fact}".strip()


def read_statements(claim: str, question: str, language: str) -> list[Statement]:
    """Every sentence of the claim, in order, those that claim nothing too."""
    blocks = [
        replace(block, text=visible_text(without_marks(block.text)), span=None)
        for block in pausing(Document("claim", claim).blocks())
    ]
    sentences = outline(blocks, language, MAX_SENTENCE_BYTES)
    question = " ".join(question[-_MAX_CONTEXT_CHARACTERS:].split())
    if question and not is_punctuated(question):
        question += "?"
    statements: list[Statement] = []
    antecedent = None
    for place, sentence in pausing(enumerate(sentences)):
        before = sentences[place - 1].text if place else ""
        if before.endswith(QUESTION_MARKS):
            question, antecedent = before[-_MAX_CONTEXT_CHARACTERS:], None
        is_last = place == len(sentences) - 1
        goes_on = not is_last and not sentences[place + 1].opens_block
        if not words_of(sentence.text) or (goes_on and _LIST_NUMBER.fullmatch(sentence.text)):
            continue
        parents = [sentences[parent] for parent in sentence.parents]
        statement = _statement(sentence, parents, question, antecedent is None, is_last)
        if _leans_back(statement) and antecedent is not None:
            referent = statements[antecedent].hypothesis
            statement = replace(statement, referent=referent, antecedent=antecedent)
        elif statement.fact and not statement.is_topic:
            antecedent = len(statements)
        elif sentence.is_title:
            antecedent = None
        statements.append(statement)
    return statements


def _statement(
    sentence: Sentence,
    parents: Sequence[Sentence],
    question: str,
    is_first: bool,
    is_last: bool,
) -> Statement:
    text = sentence.text
    is_listed = sentence.block.kind in ("item", "row") and sentence.opens_block
    if is_reference(text, parents[-1].text if parents else ""):
        return Statement(text)
    fact = without_small_talk(without_attribution(text))
    if question and is_first and _YES_OR_NO.match(text) and len(topic_words(fact)) <= 2:
        return Statement(text, text, question)
    if not fact:
        return Statement(text)
    if text.endswith(QUESTION_MARKS):
        return Statement(text, fact_in_question(fact))
    is_heading = sentence.is_title and not text.endswith((".", "。")) and not is_last
    if is_heading or text.endswith(COLONS):
        if stated := fact_in_title(fact):
            repeats_question = set(topic_words(stated)) <= set(topic_words(question))
            return Statement(text, stated, is_topic=repeats_question)
        is_topic = is_heading and length_in_words(topic_words(fact)) >= 2
        return Statement(text, fact, is_topic=True) if is_topic else Statement(text)

    is_fragment = _is_fragment(fact)
    context = _lead_in(fact, parents, is_fragment) if sentence.opens_block else ""
    topic = topic_words(fact)
    names_subject = len(topic) > 2 and topic[0] in topic_words(question)
    if not context and is_fragment and not names_subject and (is_first or is_listed):
        context = question
    if is_first and not context and _PERSONAL_PRONOUN.match(fact):
        return Statement(text, fact, referent=_lead_in("", parents, True) or question)
    return Statement(text, fact, context)


def _leans_back(statement: Statement) -> bool:
    fact = "" if statement.context or statement.is_topic else statement.fact
    return bool(fact) and (_is_fragment(fact) or refers_back(fact))


def _lead_in(own: str, parents: Sequence[Sentence], is_needed: bool) -> str:
    """What a list's item or a section's first words complete, if they need anything."""
    parts: list[str] = []
    for parent in reversed(parents):
        text = without_small_talk(without_attribution(parent.text))[-_MAX_CONTEXT_CHARACTERS:]
        if (
            parent.is_title
            and not _NEGATION.search(text)
            and fact_in_title(text)
            and is_punctuated(own)
        ):
            break  # Both are sentences, and each is checked by itself.
        is_open = text.endswith(COLONS) and not points_to_list(text)
        is_short = length_in_words(words_of(text)) <= _MAX_LABEL_WORDS
        is_label = is_short and topic_words(text) and is_open
        changes_meaning = is_label or (not parts and _NEGATION.search(text))
        if not is_reference(text, "") and (changes_meaning or (is_needed and topic_words(text))):
            parts.insert(0, text if is_punctuated(text) else f"{text}:")
        if parent.block.kind != "item" and (parts or not is_needed):
            break
    return " ".join(parts[-2:])


def _is_fragment(text: str) -> bool:
    """Whether the text is too short, or starts too late, to say what it is about."""
    words = words_of(text.lower())
    if not AUXILIARY_VERBS.isdisjoint(words[1:]):
        return False
    is_phrase = words[:1] and (words[0] in AUXILIARY_VERBS or _PREPOSITION.match(text))
    return bool(is_phrase) or length_in_words(words) <= _MAX_FRAGMENT_WORDS
