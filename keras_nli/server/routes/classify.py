"""Answers /classify, with the objects that `keras-nli classify` prints."""

import asyncio
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

from fastapi import Response
from pydantic import Discriminator, Field, Tag

from keras_nli.classification.classes import Text as Task
from keras_nli.classification.classes import describe_classes
from keras_nli.classification.defaults import CLASS_THRESHOLD, TEMPLATE
from keras_nli.classification.options import Options
from keras_nli.classification.shortlist import Cosines, runtime_beside
from keras_nli.classification.sorters import own_classes, sorter_of
from keras_nli.errors import UserError
from keras_nli.inference.engine import Engine
from keras_nli.inference.sentence_encoder import SentenceEncoder
from keras_nli.server.bodies import Closed, Text, at_most, by_json_type
from keras_nli.server.responses import Answer, check_limit
from keras_nli.server.routes.posting import Routes
from keras_nli.server.service import Service
from keras_nli.server.settings import Settings
from keras_nli.server.slicing import SlicedEncoder

_EXAMPLES = {
    "Shared classes": {"texts": ["Shares fell by 4%."], "classes": ["sport", "business"]},
    "Classes for each text": {
        "texts": ["Shares fell by 4%.", "What a day!"],
        "classes": [["sport", "business"], {"joy": "happy", "anger": "angry"}],
    },
}


def _shared_or_each(classes: Any) -> str:
    is_nested = isinstance(classes, list) and classes and isinstance(classes[0], list | dict)
    return "<each>" if is_nested else "<shared>"


_Classes = Annotated[
    Annotated[list[Text], Tag("<list>")] | Annotated[dict[Text, Text | None], Tag("<other>")],
    Discriminator(by_json_type),
    at_most("max_pairs", "different classes"),
]
_ClassesOfEach = Annotated[list[_Classes], Field(fail_fast=True), at_most("max_rows", "rows")]
_SharedOrEach = Annotated[
    Annotated[_Classes, Tag("<shared>")] | Annotated[_ClassesOfEach, Tag("<each>")],
    Discriminator(_shared_or_each),
]


class ClassifyRequest(Closed):
    texts: Annotated[list[Text], at_most("max_rows", "rows")]
    classes: _SharedOrEach | None = None
    """A list of names, a mapping from name to description, or one of those for each text. A
    trained classifier needs none."""
    template: Text = TEMPLATE
    """The hypothesis, with `{}` where a class's description, or else its name, goes."""
    multi_label: bool = False
    """Score each class by itself. Otherwise a text's scores sum to 1."""
    threshold: float = Field(CLASS_THRESHOLD, ge=0, le=1)
    """With `multi_label`, the least score of a class in `labels`. Otherwise, with `other`, the
    least `fit` of a text that gets a class."""
    other: Text | None = None
    """The label of a text that fits no class."""
    shortlist: int | None = Field(None, ge=1)
    """Score only this many classes for each text: those that a sentence encoder finds closest."""

    def tasks(self, engine: Engine) -> list[Task]:
        """Each text, with the description of each of its classes."""
        if self.classes is None:
            classes = [describe_classes(own_classes(engine))] * len(self.texts)
        elif _shared_or_each(self.classes) == "<shared>":
            classes = [describe_classes(self.classes)] * len(self.texts)
        else:
            classes = list(map(describe_classes, self.classes))
        if len(classes) != len(self.texts):
            raise UserError(
                f"The texts are {len(self.texts)}, and the lists of classes {len(classes)}."
            )
        rows = zip(self.texts, classes, strict=True)
        return [Task(str(number), *row) for number, row in enumerate(rows, 1)]


class Classification(Answer):
    id: str
    """The text's position, from 1."""
    label: str | None
    labels: list[str] | None = None
    """Present with `multi_label`: every class that reaches the threshold."""
    scores: dict[str, float | None]
    """Highest first. A class that the model did not score has null."""
    fit: float | None = None
    """Present with `other`, unless `multi_label`: how well the text fits any class."""
    truncated: bool = False
    """Present if the text was too long for the model."""


class ClassifyResponse(Answer):
    results: list[Classification]
    notices: list[str]


def add_routes(routes: Routes, service: Service) -> None:
    settings, opening = service.settings, asyncio.Lock()
    is_zero_shot = not service.engine.reads_texts

    @cache
    def cosines() -> Cosines:
        encoder = SentenceEncoder(settings.shortlist_encoder, runtime_beside(service.engine))
        return Cosines(SlicedEncoder(encoder))

    async def classify(request: ClassifyRequest) -> Response:
        """Sort texts into classes: any that you name for an NLI model, or a classifier's own."""
        options = Options(**request.model_dump(exclude={"texts", "classes"}))
        if is_zero_shot and options.needs_encoder:
            # The first shortlist may download its encoder, which must not take a job's turn.
            async with opening:
                encoder = await asyncio.to_thread(cosines)
            options = replace(options, shortlist_encoder=encoder)

        def work(engine: Engine) -> list[Any]:
            texts = request.tasks(engine)
            if is_zero_shot:
                _check_cost(texts, request.shortlist, settings)
            results = list(sorter_of(engine, options).classify(texts))
            engine.tell_truncated(sum(result.truncated for result in results))
            return [result.as_dict() for result in results]

        # A text that the encoder cannot read is not shortlisted, so the pairs are counted again.
        results, notices = await service.run_job(work, settings.max_pairs)
        return ClassifyResponse(results=results, notices=notices).response()

    examples = _EXAMPLES if is_zero_shot else {"Texts": {"texts": ["Where is my order?"]}}
    routes.add_post("/classify", classify, ClassifyRequest, ClassifyResponse, examples, "Classify")


def _check_cost(texts: list[Task], shortlist: int | None, settings: Settings) -> None:
    """A small body can ask for much work, since every text meets every one of its classes."""
    pairs = characters = 0
    descriptions: set[str] = set()
    for text in texts:
        descriptions.update(text.classes.values())
        scored = min(len(text.classes), shortlist or len(text.classes))
        pairs += scored
        characters += scored * len(text.text) + sum(map(len, text.classes))
    check_limit(len(descriptions), settings.max_pairs, "different classes")
    check_limit(pairs, settings.max_pairs, "pairs of a text and a class")
    check_limit(characters, settings.max_body_bytes, "characters in its pairs")
