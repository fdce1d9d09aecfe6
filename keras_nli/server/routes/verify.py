"""Answers /verify, with the objects that `keras-nli verify` prints."""

import asyncio
from contextlib import nullcontext
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from fastapi import Response
from pydantic import Discriminator, Field, Tag, ValidationInfo, model_validator

from keras_nli.inference.engine import Engine
from keras_nli.inference.judge import Judge
from keras_nli.inference.pausing import pausing
from keras_nli.server.bodies import Closed, Text, at_most, by_json_type
from keras_nli.server.responses import Answer, check_limit
from keras_nli.server.routes.posting import Routes
from keras_nli.server.service import Service
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE
from keras_nli.verification.findings import Claim
from keras_nli.verification.verifier import Verifier

# An index takes far more memory than its text, so requests whose documents have more characters
# than this start only a few at a time.
_LARGE_DOCUMENTS, _LARGE_AT_ONCE = 20_000, 2
_EXAMPLES = {
    "One document": {
        "claims": ["The bridge has eight lanes."],
        "document": "The bridge opened in 1932. It carries eight lanes of traffic.",
    },
    "A question, and retrieved passages": {
        "claims": ["In 1932."],
        "question": "When did the bridge open?",
        "document": [["The bridge opened in 1932.", "The tunnel opened in 1992."]],
    },
}

_Text = Annotated[Text, Tag("<other>")]
_Passages = Annotated[list[Text], Field(fail_fast=True), at_most("max_passages", "passages")]
_Document = Annotated[_Text | Annotated[_Passages, Tag("<list>")], Discriminator(by_json_type)]
_Documents = Annotated[list[_Document], Field(fail_fast=True), at_most("max_passages", "passages")]
_Questions = Annotated[list[Text | None], at_most("max_rows", "rows")]


class VerifyRequest(Closed):
    claims: Annotated[list[Text], at_most("max_rows", "rows")]
    """The answers to check. Each may have several sentences."""
    document: Annotated[_Text | Annotated[_Documents, Tag("<list>")], Discriminator(by_json_type)]
    """The text of every claim's document, or a list with each claim's own: a text or a list of
    passages. For a single claim, a plain list of passages will do. It is never a path."""
    question: Annotated[
        _Text | Annotated[_Questions, Tag("<list>")], Discriminator(by_json_type)
    ] = ""
    """What every claim answers, or a list with each claim's own question."""
    threshold: float = Field(CLAIM_THRESHOLD, ge=0, le=1)
    """The least score of a supported sentence."""
    language: Text = Field(LANGUAGE, max_length=35)
    """The code of the language whose abbreviations do not end a sentence."""

    @model_validator(mode="after")
    def _check_sizes(self, info: ValidationInfo) -> Self:
        settings: Any = info.context
        for name, values in ("documents", self.documents()), ("questions", self.questions()):
            if len(values) != len(self.claims):
                raise ValueError(
                    f"The claims are {len(self.claims)} and the {name} {len(values)}. "
                    "Give one string for all of the claims, or a list with one for each"
                )
        passages = self.passages()
        check_limit(len(passages), settings.max_passages, "passages")
        size = sum(map(len, passages))
        check_limit(size, settings.max_document_characters, "characters in its documents")
        size = sum(len(text or "") for text in (*self.claims, *self.questions()))
        check_limit(size, settings.max_claim_characters, "characters in its claims and questions")
        return self

    def documents(self) -> list[Any]:
        """Each claim's document."""
        if isinstance(self.document, str):
            return [self.document] * len(self.claims)
        is_flat = all(isinstance(each, str) for each in self.document)
        are_passages = is_flat and len(self.claims) == 1 < len(self.document)
        return [self.document] if are_passages else self.document

    def questions(self) -> list[str | None]:
        """Each claim's question."""
        if isinstance(self.question, str):
            return [self.question or None] * len(self.claims)
        return self.question

    def passages(self) -> list[str]:
        """The texts to index. Claims in a row that have the same document share its index."""
        documents = (document for document, _ in groupby(self.documents()))
        return [text for each in documents for text in ([each] if isinstance(each, str) else each)]


class Evidence(Answer):
    source: str
    """Which document or passage of the claim this comes from."""
    start: int
    end: int
    text: str
    """The passage. In plain text and Markdown, it is the source from `start` up to `end`."""
    read_as: str | None = None
    """Present if the model read this in other words, as without its markup."""


class Sentence(Answer):
    text: str
    read_as: str | None = None
    """Present if the model judged this in other words, as with what a pronoun refers to."""
    score: float
    verdict: Literal["supported", "unsupported", "contradicted"]
    entailment: float
    overlap: float
    evidence: list[Evidence]


class Verification(Answer):
    id: str
    """The claim's position, from 1."""
    supported: bool
    """False if `checked` is 0."""
    score: float
    checked: int
    """How many sentences were judged."""
    supported_share: float | None
    sentences: list[Sentence]
    skipped: list[str]
    """The text that claims nothing, such as a greeting."""
    truncated: bool = False
    """Present if a sentence and its evidence were too long for the model."""


class VerifyResponse(Answer):
    results: list[Verification]
    notices: list[str]


def add_routes(routes: Routes, service: Service) -> None:
    large_requests = asyncio.Semaphore(_LARGE_AT_ONCE)

    async def verify(request: VerifyRequest) -> Response:
        """Check whether a document supports each sentence of each claim."""

        def work(engine: Engine) -> list[Any]:
            rows = pausing(
                zip(request.claims, request.documents(), request.questions(), strict=True)
            )
            claims = [Claim.read(str(n), *row, request.language) for n, row in enumerate(rows, 1)]
            sentences = sum(len(claim.statements) for claim in claims)
            check_limit(sentences, service.settings.max_pairs, "sentences in its claims")
            verifier = Verifier(Judge(engine), request.threshold, request.language)
            results = list(verifier.check(claims))
            engine.tell_truncated(sum(result.truncated for result in results))
            return [result.as_dict() for result in results]

        is_large = sum(map(len, request.passages())) > _LARGE_DOCUMENTS
        async with large_requests if is_large else nullcontext():
            results, notices = await service.run_job(work)
        return VerifyResponse(results=results, notices=notices).response()

    routes.add_post("/verify", verify, VerifyRequest, VerifyResponse, _EXAMPLES, "Verify")
