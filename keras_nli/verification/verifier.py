"""Turns what the model found about a claim's statements into verdicts."""

from collections.abc import Iterator, Sequence

from scipy.special import expit

from keras_nli.evaluation.metrics import check_threshold
from keras_nli.inference.judge import Judge
from keras_nli.verification.findings import Claim, Finder, Finding
from keras_nli.verification.results import CheckedSentence, Verification
from keras_nli.verification.support import support_scores


class Verifier:
    """Checks claims with one model, threshold and language."""

    def __init__(self, judge: Judge, threshold: float, language: str) -> None:
        check_threshold(threshold)
        self.judge, self.threshold = judge, threshold
        self._finder = Finder(judge, language)

    def check(self, claims: Sequence[Claim]) -> Iterator[Verification]:
        """A result for each claim, in order. The model reads them all before the first is given."""
        for claim, findings in zip(claims, self._finder.findings(claims), strict=True):
            judged = [finding for finding in findings if not finding.is_skipped]
            sentences = list(map(self._sentence, judged, support_scores(judged)))
            passed = sum(sentence.verdict == "supported" for sentence in sentences)
            yield Verification(
                id=claim.id,
                supported=0 < passed == len(sentences),
                score=min((sentence.score for sentence in sentences), default=0.0),
                checked=len(sentences),
                supported_share=passed / len(sentences) if sentences else None,
                sentences=sentences,
                skipped=[finding.statement.text for finding in findings if finding.is_skipped],
                threshold=self.threshold,
                truncated=any(look.truncated for finding in judged for look in finding.looks),
            )

    def _sentence(self, finding: Finding, score: float) -> CheckedSentence:
        if score >= self.threshold and finding.evidence.passages:
            verdict = "supported"
        else:
            verdict = "contradicted" if finding.is_contradicted else "unsupported"
        text = finding.statement.text
        return CheckedSentence(
            text=text,
            score=score,
            verdict=verdict,
            entailment=float(expit(finding.log_odds)),
            overlap=finding.wording.overlap,
            evidence=finding.evidence.passages,
            read_as=None if finding.hypothesis == text else finding.hypothesis,
        )
