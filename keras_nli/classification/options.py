"""Checks the options of `classify`, and turns a text's scores into its result by them."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from keras_nli.classification.classes import Text, check_template, describe_classes
from keras_nli.classification.defaults import CLASS_THRESHOLD, SHORTLIST_ENCODER, TEMPLATE
from keras_nli.classification.result import Classification
from keras_nli.classification.shortlist import Encoder
from keras_nli.errors import UserError
from keras_nli.evaluation.metrics import check_threshold


@dataclass(frozen=True)
class Options:
    """The arguments of `classify` that bear on a text's result, checked."""

    template: str = TEMPLATE
    multi_label: bool = False
    threshold: float = CLASS_THRESHOLD
    shortlist: int | None = None
    shortlist_encoder: Encoder = SHORTLIST_ENCODER
    other: str | None = None

    def __post_init__(self) -> None:
        check_template(self.template)
        check_threshold(self.threshold)
        if self.shortlist is not None and (type(self.shortlist) is not int or self.shortlist < 1):
            given = reprlib.repr(self.shortlist)
            raise UserError(f"The shortlist must be a number of classes, from 1, not {given}.")
        if not isinstance(self.multi_label, bool):
            given = reprlib.repr(self.multi_label)
            raise UserError(f"multi_label must be true or false, not {given}.")
        if self.other is not None:
            describe_classes([self.other])

    @property
    def needs_fit(self) -> bool:
        """Whether `other` goes by a text's fit. With `multi_label`, it goes by its scores."""
        return bool(self.other) and not self.multi_label

    @property
    def needs_encoder(self) -> bool:
        """Whether an NLI model needs the sentence encoder beside it."""
        return bool(self.shortlist or self.needs_fit)

    def result(
        self, text: Text, scores: Mapping[str, float], fit: float | None, truncated: bool
    ) -> Classification:
        """The result for the `scores` of some of the text's classes. A blank text has none."""
        ranked = dict(sorted(scores.items(), key=lambda item: -item[1]))
        fit = fit if self.needs_fit else None
        chosen = list(ranked) if fit is None or fit >= self.threshold else []
        if self.multi_label:
            chosen = [name for name in ranked if ranked[name] >= self.threshold]
        if self.other and not chosen and not text.is_blank:
            chosen = [self.other]
        return Classification(
            id=text.id,
            label=chosen[0] if chosen else None,
            scores={name: ranked.get(name) for name in chain(ranked, text.classes)},
            labels=chosen if self.multi_label else None,
            truncated=truncated,
            fit=fit,
        )
