"""Answers `classify` and `verify`, with the objects that their commands print."""

import reprlib
from collections.abc import Callable, Collection, Iterable
from typing import Any

from fastapi import FastAPI, Request, Response

from keras_nli.classification.classes import check_template
from keras_nli.classification.classifying import check_shortlist, classify, with_classes
from keras_nli.classification.defaults import CLASS_THRESHOLD, TEMPLATE
from keras_nli.data.text_rows import checked_text, rows_in_memory
from keras_nli.errors import UserError, did_you_mean
from keras_nli.server import openapi
from keras_nli.server.openapi import NUMBER, STRING, Schema, list_of, object_of
from keras_nli.server.responses import check_limit, json_response
from keras_nli.server.service import Service
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE
from keras_nli.verification.verifying import MAX_SENTENCE_BYTES, claim_sentences, verify

Content = dict[str, Any]

_BOOLEAN: Schema = {"type": "boolean"}
_INTEGER: Schema = {"type": "integer"}
_CLASSES: Schema = {"oneOf": [list_of(STRING), {"type": "object", "additionalProperties": STRING}]}

_CLASSIFY_OPTIONS = {
    "template": STRING | {"default": TEMPLATE},
    "multi_label": _BOOLEAN | {"default": False},
    "threshold": NUMBER | {"default": CLASS_THRESHOLD},
    "shortlist": _INTEGER,
}
_CLASSIFY_INPUTS = {"texts": list_of(STRING), "classes": {"anyOf": [_CLASSES, list_of(_CLASSES)]}}
_CLASSIFY_EXAMPLES = {
    "Shared classes": {"texts": ["Shares fell by 4%."], "classes": ["sport", "business"]},
    "Classes for each text": {
        "texts": ["Shares fell by 4%.", "What a day!"],
        "classes": [["sport", "business"], {"joy": "happy", "anger": "angry"}],
    },
}
_CLASSIFICATION = object_of(
    id=STRING,
    label={"type": ["string", "null"]},
    scores={"type": "object", "additionalProperties": {"type": ["number", "null"]}},
)

_VERIFY_OPTIONS = {
    "threshold": NUMBER | {"default": CLAIM_THRESHOLD},
    "language": STRING | {"default": LANGUAGE},
}
_VERIFY_INPUTS = {"claims": list_of(STRING), "document": {"oneOf": [STRING, list_of(STRING)]}}
_VERIFY_EXAMPLES = {
    "One document": {
        "claims": ["The bridge has eight lanes."],
        "document": "The bridge opened in 1932. It carries eight lanes of traffic.",
    }
}
_SENTENCE = object_of(
    text=STRING,
    score=NUMBER,
    verdict={"enum": ["supported", "unsupported", "contradicted"]},
    entailment=NUMBER,
    overlap=NUMBER,
    evidence=list_of(object_of(start=_INTEGER, end=_INTEGER, text=STRING)),
)
_VERIFICATION = object_of(id=STRING, supported=_BOOLEAN, score=NUMBER, sentences=list_of(_SENTENCE))


def add_routes(app: FastAPI, service: Service) -> None:
    async def answer(request: Request, job: Callable[[Service, Content], Iterable]) -> Response:
        async with service.admission.admit(request) as content:
            results, notices = await service.worker.run_alone(
                lambda: [result.as_dict() for result in job(service, content)]
            )
        return json_response({"results": results, "notices": notices})

    @app.post(
        "/classify",
        tags=["Applications"],
        openapi_extra=_describe(
            _CLASSIFY_INPUTS, _CLASSIFY_OPTIONS, _CLASSIFY_EXAMPLES, _CLASSIFICATION
        ),
    )
    async def classify_texts(request: Request) -> Response:
        """Sort texts into classes that the model was never trained on."""
        return await answer(request, _classify)

    @app.post(
        "/verify",
        tags=["Applications"],
        openapi_extra=_describe(_VERIFY_INPUTS, _VERIFY_OPTIONS, _VERIFY_EXAMPLES, _VERIFICATION),
    )
    async def verify_claims(request: Request) -> Response:
        """Check whether a document supports each sentence of each claim."""
        return await answer(request, _verify)


def _classify(service: Service, content: Content) -> Iterable:
    settings = service.settings
    options = _options(content, _CLASSIFY_INPUTS, _CLASSIFY_OPTIONS)
    texts = _rows(content, "texts", settings.max_rows)
    shortlist = options.get("shortlist")
    check_shortlist(shortlist)
    check_template(options.get("template", TEMPLATE))

    # A small body can ask for much work, since every text meets every one of its classes.
    pairs = characters = 0
    descriptions: set[str] = set()
    for row, classes in with_classes(rows_in_memory("text", texts), content["classes"]):
        descriptions.update(classes.values())
        check_limit(max(len(descriptions), len(classes)), settings.max_pairs, "different classes")
        scored = min(len(classes), shortlist or len(classes))
        pairs += scored
        characters += scored * len(row.texts["text"]) + sum(map(len, classes))
    check_limit(pairs, settings.max_pairs, "pairs of a text and a class")
    check_limit(characters, settings.max_body_bytes, "characters in its pairs")
    return classify(
        service.predictor,
        texts,
        content["classes"],
        shortlist_encoder=settings.shortlist_encoder,
        **options,
    )


def _verify(service: Service, content: Content) -> Iterable:
    limit = service.settings.max_pairs
    options = _options(content, _VERIFY_INPUTS, _VERIFY_OPTIONS)
    claims = _rows(content, "claims", service.settings.max_rows)
    # This reads nothing yet, but it checks the options.
    results = verify(service.predictor, claims, document=content["document"], **options)

    size = sum(len(checked_text(claim, f"Claim {n}")) for n, claim in enumerate(claims, 1))
    check_limit(size, limit * MAX_SENTENCE_BYTES, "characters in its claims")
    language = options.get("language", LANGUAGE)
    sentences = sum(len(claim_sentences(claim, language)) for claim in claims)
    check_limit(sentences, limit, "sentences in its claims")
    return results


def _options(content: Content, inputs: Collection[str], options: Collection[str]) -> Content:
    """The options that a request sets, once its keys have been checked. A null sets nothing."""
    known = [*inputs, *options]
    for key in content:
        if key not in known:
            raise UserError(
                f"The request has the key {reprlib.repr(key)}.{did_you_mean(key[:100], known)} "
                f"The keys are {', '.join(known)}."
            )
    for key in inputs:
        if content.get(key) is None:
            raise UserError(f"The request needs '{key}'.")
    return {key: content[key] for key in options if content.get(key) is not None}


def _rows(content: Content, key: str, max_rows: int) -> list[Any]:
    if not isinstance(content[key], list):
        raise UserError(f"'{key}' must be a list of strings.")
    check_limit(len(content[key]), max_rows, "rows")
    return content[key]


def _describe(inputs: Content, options: Content, examples: Content, result: Schema) -> Content:
    request = object_of(**inputs, **options) | {"required": list(inputs)}
    response = object_of(results=list_of(result), notices=list_of(STRING))
    return openapi.operation(request, examples, response)
