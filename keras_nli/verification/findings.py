"""Asks the model about each statement of some claims, and gathers what the score is made of."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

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
from keras_nli.verification.words import stem, stems

# NLI models often call unrelated sentences contradictory, so the model must be confident, and the
# evidence must be on the sentence's subject.
_MIN_CONTRADICTION, _MIN_OVERLAP_TO_CONTRADICT = 0.8, 0.3
_MIN_LOG_ODDS_OF_SMALL_TALK = 1.0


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


@dataclass
class Finding:
    """What the model made of one statement.

    Attributes:
        hypothesis: The statement as the model read it.
        log_odds: Those of entailment. They are minus infinity if there is no evidence.
        contradiction: The probability of that class, or 0 if the model lacks it.
        is_skipped: Whether the statement turned out to claim nothing.
    """

    statement: Statement
    hypothesis: str
    evidence: Evidence
    wording: Wording
    log_odds: float = -np.inf
    contradiction: float = 0.0
    truncated: bool = False
    is_skipped: bool = False
    # For the second round: the statement after its antecedent, and the clauses to probe.
    in_context: "Finding | None" = None
    clauses: list[str] = field(default_factory=list)

    @property
    def is_contradicted(self) -> bool:
        is_on_topic = self.wording.overlap >= _MIN_OVERLAP_TO_CONTRADICT
        return self.contradiction >= _MIN_CONTRADICTION and is_on_topic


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
        self._ask([each for own in found for each in own if not each.is_skipped])
        self._follow_pronouns(found)
        self._skip_small_talk([each for own in found for each in own if not each.is_skipped])
        return found

    def _follow_pronouns(self, found: list[list[Finding]]) -> None:
        """Find the "It is long" that is true of something, but not of what the answer means.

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
        self._ask([in_context for _, _, in_context in doubts])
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

    def _ask(self, findings: list[Finding]) -> None:
        judge = self._judge
        questions = (
            (finding, [Pair(finding.evidence.premise, finding.hypothesis)])
            for finding in findings
            if finding.evidence.premise
        )
        for finding, answers in judge.answers(questions):
            finding.log_odds = float(self._log_odds(answers.logits)[0])
            finding.truncated = answers.truncated
            if judge.contradiction is not None:
                finding.contradiction = float(softmax(answers.logits[0])[judge.contradiction])

    def _log_odds(self, logits: np.ndarray) -> np.ndarray:
        others = np.delete(logits, self._judge.entailment, axis=1)
        return np.asarray(logits[:, self._judge.entailment] - logsumexp(others, axis=1))


def _prepare(claim: Claim, index: DocumentIndex) -> list[Finding]:
    asked = set(stems(claim.question[-2000:]))

    def unjudged(statement: Statement, hypothesis: str) -> Finding:
        evidence = index.evidence(hypothesis) if statement.fact else Evidence([], "")
        wording = Wording.of(statement.fact, evidence.premise, index, asked)
        return Finding(statement, hypothesis, evidence, wording, is_skipped=not statement.fact)

    findings = [
        unjudged(statement, statement.hypothesis) for statement in pausing(claim.statements)
    ]
    for finding in pausing(findings):
        statement = finding.statement
        if statement.referent:
            finding.in_context = unjudged(statement, f"{statement.referent} {statement.fact}")
        # Small talk may repeat the question, but it does not use the documents' own words.
        topic = {stem(word) for word in topic_words(statement.fact) if len(word) > 3} - asked
        if sum(word in index for word in topic) <= 1:
            finding.clauses = clauses_to_probe(statement.fact)
    return findings
