"""Asks the model about each statement of some claims, and gathers what the score is made of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from keras_nli.data.pair import Pair
from keras_nli.inference.judge import Judge
from keras_nli.inference.pausing import pausing
from keras_nli.verification.documents import Document, documents_of
from keras_nli.verification.retrieval import DocumentIndex, Evidence
from keras_nli.verification.sentences import language_code
from keras_nli.verification.small_talk import PROBES, clauses_to_probe, topic_words
from keras_nli.verification.statements import Statement, read_statements
from keras_nli.verification.wording import Wording
from keras_nli.verification.words import root, stem, stems

# NLI models often call unrelated sentences contradictory, so the model must be confident, and the
# evidence must be on the sentence's subject.
_MIN_CONTRADICTION, _MIN_OVERLAP_TO_CONTRADICT = 0.8, 0.3
_MIN_LOG_ODDS_OF_SMALL_TALK = 1.0
_SHORT_SENTENCE_WORDS = 12
_MAX_QUESTION_CHARACTERS = 2000


@dataclass(frozen=True)
class Claim:
    """A text to check, with its documents.

    Attributes:
        statements: Its sentences, with those that claim nothing.
    """

    id: str
    statements: list[Statement]
    documents: tuple[Document, ...]
    question: str = ""

    @classmethod
    def read(
        cls, id: str, text: str, document: Any, question: str | None, language: str
    ) -> "Claim":
        """`document` is a string, a JSON object or a list of those. It is not parsed yet."""
        statements = read_statements(text, question or "", language_code(language))
        return cls(id, statements, documents_of(document, f"Document {id}"), question or "")


class Look(NamedTuple):
    """The model's answer to one pair. Without that class, `contradiction` is 0."""

    log_odds: float
    contradiction: float
    truncated: bool


@dataclass
class Finding:
    """What the model made of one statement.

    Attributes:
        hypothesis: The statement as the model read it.
        looks: Its answer to the evidence, and perhaps to the closest passages alone. There is none
            if the documents are blank.
        is_skipped: Whether the statement turned out to claim nothing.
        closest: The premise for that second look, if one could help.
        in_context: The statement after what its pronoun refers to.
        clauses: What to ask the model about, if the statement may be small talk.
    """

    statement: Statement
    hypothesis: str
    evidence: Evidence
    wording: Wording
    looks: list[Look] = field(default_factory=list)
    is_skipped: bool = False
    closest: str = ""
    in_context: "Finding | None" = None
    clauses: list[str] = field(default_factory=list)

    @property
    def log_odds(self) -> float:
        """The log-odds of entailment, given all the evidence."""
        return self.looks[0].log_odds if self.looks else -np.inf

    @property
    def contradiction(self) -> float:
        return min((look.contradiction for look in self.looks), default=0)

    @property
    def is_contradicted(self) -> bool:
        is_on_topic = self.wording.overlap >= _MIN_OVERLAP_TO_CONTRADICT
        return self.contradiction >= _MIN_CONTRADICTION and is_on_topic

    @property
    def is_short(self) -> bool:
        return self.wording.words <= _SHORT_SENTENCE_WORDS


class Finder:
    """Judges each statement alone, and then asks again about the few that need it."""

    def __init__(self, judge: Judge, language: str) -> None:
        self._judge = judge
        self._index = lru_cache(maxsize=1)(partial(DocumentIndex, language=language_code(language)))

    def findings(self, claims: Sequence[Claim]) -> list[list[Finding]]:
        """For each claim, a finding for each of its statements."""
        by_documents = defaultdict(list)
        for place, claim in enumerate(claims):
            by_documents[claim.documents].append(place)
        found: list[list[Finding]] = [[] for _ in claims]
        for documents, places in by_documents.items():
            for place in places:
                found[place] = _prepare(claims[place], self._index(documents))
        judged = [each for own in found for each in own if not each.is_skipped]
        self._ask((each, each.evidence.premise) for each in judged)
        self._skip_small_talk(judged)
        # A passage on a like subject, such as a second recipe, can seem to contradict a true copy
        # of the first. So what fails is read again, with its closest passages alone.
        failed = [each for each in judged if each.log_odds < 0 and not each.is_skipped]
        self._ask((each, each.closest) for each in failed)
        self._follow_pronouns(found)
        return found

    def _follow_pronouns(self, found: list[list[Finding]]) -> None:
        """Judge a sentence that has a pronoun again, after what the pronoun refers to.

        A statement is read after its antecedent only if both pass alone. Otherwise the two would
        fail together, whichever is to blame.
        """
        doubts = []
        for own in found:
            for place, finding in enumerate(own):
                antecedent = finding.statement.antecedent
                before = finding if antecedent is None else own[antecedent]
                if finding.in_context and min(finding.log_odds, before.log_odds) > 0:
                    doubts.append((own, place, finding.in_context))
        self._ask((each, each.evidence.premise) for _, _, each in doubts)
        for own, place, in_context in doubts:
            if in_context.log_odds < 0:
                own[place] = in_context

    def _skip_small_talk(self, findings: list[Finding]) -> None:
        questions = []
        for finding in findings:
            if finding.statement.is_topic:
                finding.is_skipped = not finding.is_contradicted
            elif finding.log_odds < 0 and finding.clauses:
                pairs = [Pair(clause, probe) for clause in finding.clauses for probe in PROBES]
                questions.append((finding, pairs))
        for finding, answers in self._judge.answers(questions):
            by_clause = self._log_odds(answers.logits).reshape(-1, len(PROBES)).max(axis=1)
            finding.is_skipped = bool(by_clause.min() >= _MIN_LOG_ODDS_OF_SMALL_TALK)

    def _ask(self, premises: Iterable[tuple[Finding, str]]) -> None:
        """Give each finding a look at its premise, unless that is blank."""
        place = self._judge.contradiction
        questions = ((each, [Pair(text, each.hypothesis)]) for each, text in premises if text)
        for finding, answers in self._judge.answers(questions):
            [log_odds] = self._log_odds(answers.logits).tolist()
            contradiction = 0 if place is None else float(softmax(answers.logits[0])[place])
            finding.looks.append(Look(log_odds, contradiction, answers.truncated))

    def _log_odds(self, logits: np.ndarray) -> np.ndarray:
        others = np.delete(logits, self._judge.entailment, axis=1)
        return np.asarray(logits[:, self._judge.entailment] - logsumexp(others, axis=1))


def _prepare(claim: Claim, index: DocumentIndex) -> list[Finding]:
    """The findings before the model has seen them, with all that it may need of the index."""
    asked = set(map(root, stems(claim.question[-_MAX_QUESTION_CHARACTERS:])))

    def unjudged(statement: Statement, hypothesis: str) -> Finding:
        evidence = index.evidence(hypothesis) if statement.fact else Evidence([], "")
        wording = Wording.of(statement.fact, evidence, index.roots, asked)
        return Finding(statement, hypothesis, evidence, wording, is_skipped=not statement.fact)

    findings = []
    for statement in pausing(claim.statements):
        findings.append(finding := unjudged(statement, statement.hypothesis))
        if finding.is_skipped:
            continue
        # The model needs no help with a short sentence and a short document.
        if not (finding.is_short and finding.evidence.is_whole):
            closest = index.closest_evidence(finding.hypothesis).premise
            finding.closest = "" if closest == finding.evidence.premise else closest
        if statement.referent:
            finding.in_context = unjudged(statement, f"{statement.referent} {statement.fact}")
        # Small talk may repeat the question, but it does not use the documents' own words.
        topic = {root(stem(word)) for word in topic_words(statement.fact) if len(word) > 3}
        if len((topic - asked) & index.roots) <= 1:
            finding.clauses = clauses_to_probe(statement.fact)
    return findings
