"""Defines `Engine`, through which the rest of the package uses a model."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.cells import checked_text
from keras_nli.data.pair import Pair
from keras_nli.data.photos import as_photo
from keras_nli.data.reader import Pairs, stream_pairs
from keras_nli.errors import DamagedModel, UserError, refuse
from keras_nli.inference.calibration import log_probabilities, scale
from keras_nli.inference.chunks import Chunk, chunks
from keras_nli.inference.inspection import Inspection
from keras_nli.inference.photo_search import PhotoSearch, check_folder
from keras_nli.inference.prediction import Prediction
from keras_nli.inference.provenance import Provenance
from keras_nli.inference.scorer import BATCH_SIZE, Scorer


@dataclass(frozen=True)
class CalibratedScores:
    """A scorer's `Scores` after temperature scaling. They are finite, and always have logits."""

    probabilities: np.ndarray
    logits: np.ndarray
    truncated: frozenset[int]
    photo_problems: dict[int, str]
    unanswered: dict[int, str]
    fit: np.ndarray | None = None


class Engine:
    """Prepares pairs for a scorer, and calibrates its answers. Threads may share it.

    It is private to keras-nli: users see it only through a `Predictor`. Of the methods that score,
    only `predict` and `stream` give notices.

    Attributes:
        scorer: What computes the probabilities.
        provenance: Where the model comes from.
        name: What to call the model in messages.
        labels, inputs, temperature: The scorer's.
    """

    def __init__(self, scorer: Scorer, provenance: Provenance | None = None) -> None:
        self.scorer, self.provenance = scorer, provenance or Provenance("This model")
        self.name, self.labels = self.provenance.name, list(scorer.labels)
        self.inputs, self.temperature = scorer.inputs, scorer.temperature
        self._warnings_given: set[str] = set()

    @property
    def uses_premise(self) -> bool:
        return "premise" in self.inputs

    @property
    def uses_photos(self) -> bool:
        return "image" in self.inputs

    @property
    def reads_texts(self) -> bool:
        """Whether this is a classifier of single texts, each of which is a pair's premise."""
        return "hypothesis" not in self.inputs

    @property
    def fields(self) -> tuple[str, ...]:
        """What a request calls the `inputs`."""
        return ("text",) if self.reads_texts else self.inputs

    def remembering_photos(self) -> "Engine":
        """An engine of the same model whose calls share the features of their photos."""
        return self._with(self.scorer.remembering_photos())

    def with_given_parses(self) -> "Engine":
        """An engine of the same model that reads a pair's own parses, where it has any."""
        return self._with(self.scorer.with_given_parses())

    def pair(self, premise: Any, hypothesis: Any, image: Any = None) -> Pair:
        """Check the arguments of `predict`, and make a `Pair` of them."""
        if self.reads_texts:
            if premise is None or hypothesis is not None or image:
                raise UserError(f"{self.name} is a classifier, which reads one text and no more.")
            return Pair(checked_text(premise, "The text"), "", id="1")
        if hypothesis is None or (premise is None and self.uses_premise):
            needed = "a premise and a hypothesis" if self.uses_premise else "a hypothesis"
            raise UserError(f"{self.name} needs {needed}.")
        checked_text(hypothesis, "The hypothesis")
        if premise is not None:
            checked_text(premise, "The premise")
        if premise and not self.uses_premise:
            notice(f"{self.name} was trained without premises, and ignores this one.")
        if isinstance(image, str):
            image = corpora.resolve(image) if image else None
        photo = as_photo(image)
        if photo and not self.uses_photos:
            raise UserError(f"{self.name} was trained without photos, so it cannot use one.")
        if isinstance(photo, Path):
            photo = corpora.resolve(photo)
        return Pair(premise or "", hypothesis, id="1", image=photo)

    def photo_search(self, images: str | Path | None = None) -> PhotoSearch:
        """Finds photos in that folder, or else in the one that the run was trained with."""
        check_folder(images)
        return PhotoSearch(images or self.provenance.images.folder, links=None)

    def find_photos(
        self, pairs: Iterable[Pair], images: str | Path | None = None, by_premise: bool = False
    ) -> list[Pair]:
        """The pairs with each photo's name replaced by its file, or by None if that is missing.

        Args:
            pairs: The pairs. A model that reads no photos gets them back without any.
            images: The folder of photos, if not the one that the run was trained with.
            by_premise: Give a pair that names no photo the one that its premise had in training.
        """
        check_folder(images)
        if not self.uses_photos:
            return [pair if pair.image is None else replace(pair, image=None) for pair in pairs]
        links = self.provenance.photo_links() if by_premise else None
        search = PhotoSearch(images or self.provenance.images.folder, links)
        located = list(map(search.locate, pairs))
        search.tell_missing_files()
        return [replace(x, image=None) if isinstance(x.image, str) else x for x in located]

    def as_scored(self, pair: Pair) -> Pair:
        """The pair as the scorer gets it: no unused sentence or photo, and no Pillow image."""
        premise = pair.premise if self.uses_premise else ""
        hypothesis = "" if self.reads_texts else pair.hypothesis
        photo = as_photo(pair.image) if self.uses_photos else None
        if premise is pair.premise and hypothesis is pair.hypothesis and photo is pair.image:
            return pair
        return replace(pair, premise=premise, hypothesis=hypothesis, image=photo)

    def predict(self, premise: Any, hypothesis: Any, image: Any = None) -> Prediction:
        """`Predictor.predict`."""
        pair = self.pair(premise, hypothesis, image)
        self.warn_if_unsuited([pair])
        (prediction,) = self.answer([pair])
        if prediction.error:
            raise UserError(f"The photo cannot be used. {prediction.error}")
        self.tell_truncated(int(prediction.truncated))
        return prediction

    def stream(
        self, pairs: Pairs, images: str | Path | None = None, batch_size: int = BATCH_SIZE
    ) -> Iterator[Prediction]:
        """`Predictor.predict_pairs`. The arguments are checked before any pair is read."""
        if not isinstance(batch_size, Integral) or batch_size < 1:
            raise UserError(f"batch_size must be a whole number from 1, not {batch_size!r}.")
        search = self.photo_search(images)
        return self._stream(stream_pairs(pairs, self.inputs), search, batch_size)

    def answer(self, pairs: Sequence[Pair]) -> list[Prediction]:
        """A prediction for each pair. A photo that is still a name counts as missing."""
        return [each for scored in self.scored_chunks(pairs) for each in self._predictions(*scored)]

    def score(self, pairs: Sequence[Pair]) -> CalibratedScores:
        """A photo may be a `Path`, bytes or a Pillow image. `find_photos` makes paths of names."""
        empty = np.zeros((0, len(self.labels)))
        probabilities, logits = [empty], [empty]
        truncated, photo_problems, start = set[int](), dict[int, str](), 0
        unanswered, fits = dict[int, str](), list[np.ndarray]()
        for chunk, scores in self.scored_chunks(pairs):
            if scores.fit is not None:
                fits.append(scores.fit)
            probabilities.append(scores.probabilities)
            logits.append(scores.logits)
            truncated |= {start + row for row in scores.truncated}
            missing = dict.fromkeys(chunk.missing_photos, "there is no such photo")
            problems = scores.photo_problems | missing
            photo_problems |= {start + row: why for row, why in problems.items()}
            unanswered |= {start + row: why for row, why in scores.unanswered.items()}
            start += len(chunk.pairs)
        return CalibratedScores(
            np.concatenate(probabilities),
            np.concatenate(logits),
            frozenset(truncated),
            photo_problems,
            unanswered,
            np.concatenate(fits) if fits else None,
        )

    def score_all(self, pairs: Sequence[Pair]) -> CalibratedScores:
        """Like `score`, but a photo that cannot be used is an error."""
        scores = self.score(pairs)
        problems = (_photo_error(pairs[row], why) for row, why in scores.photo_problems.items())
        refuse("These photos cannot be used:", dict.fromkeys(problems))
        return scores

    def probabilities(self, pairs: Sequence[Pair]) -> np.ndarray:
        """The `[pairs, labels]` probabilities of `score_all`."""
        return self.score_all(pairs).probabilities

    def scored_chunks(
        self, pairs: Iterable[Pair], batch_size: int = BATCH_SIZE
    ) -> Iterator[tuple[Chunk, CalibratedScores]]:
        """Each chunk with its scores. Every method that scores does so through this one."""
        scorer = self.scorer.remembering_photos()
        for chunk in chunks(pairs, self.as_scored):
            raw = scorer.score(chunk.pairs, batch_size)
            probabilities = np.asarray(raw.probabilities, float)
            logits = log_probabilities(probabilities) if raw.logits is None else raw.logits
            if not (np.isfinite(probabilities).all() and np.isfinite(logits).all()):
                raise DamagedModel(
                    f"{self.name} gives NaN or infinity in place of an answer: its weights are "
                    "damaged, or its training diverged. Copy it or train it again."
                )
            scores = CalibratedScores(
                probabilities if scorer.multi_label else scale(probabilities, self.temperature),
                np.asarray(logits, float) / self.temperature,
                raw.truncated,
                {**raw.photo_problems, **chunk.photo_problems},
                dict(raw.unanswered),
                raw.fit,
            )
            yield chunk, scores

    def inspect(self, pair: Pair) -> dict[str, Inspection]:
        """The tokens and uncalibrated outputs of each model inside, by name."""
        return self.scorer.inspect(self.as_scored(pair))

    def warn_if_unsuited(self, pairs: Sequence[Pair]) -> None:
        """Give the scorer's warning about these pairs, unless it has been given already."""
        warning = self.scorer.warning(pairs)
        if warning and warning not in self._warnings_given:
            self._warnings_given.add(warning)
            notice(warning)

    def tell_truncated(self, count: int) -> None:
        """Give a notice of how many pairs were cut, if any were."""
        if count:
            notice(
                f"{'Texts' if self.reads_texts else 'Pairs'} cut to {self.scorer.limit}: {count:,}."
            )

    def tell_blank(self, count: int) -> None:
        """Give a notice of how many pairs were blank, if any were."""
        if count:
            what = "a blank sentence" if self.uses_premise else "a blank sentence or no photo"
            notice(f"Pairs with {what}, whose answers mean little: {count:,}.")

    def _with(self, scorer: Scorer) -> "Engine":
        other = copy(self)
        other.scorer = scorer
        return other

    def _stream(
        self, pairs: Iterator[Pair], search: PhotoSearch, batch_size: int
    ) -> Iterator[Prediction]:
        truncated = blank = 0
        located = map(search.locate, pairs) if self.uses_photos else pairs
        for chunk, scores in self.scored_chunks(located, batch_size):
            self.warn_if_unsuited(chunk.pairs)
            for prediction in self._predictions(chunk, scores):
                truncated += prediction.truncated
                blank += prediction.blank
                yield prediction
        search.tell_pairs_without_photo()
        search.tell_missing_files()
        self.tell_truncated(truncated)
        self.tell_blank(blank)

    def _predictions(self, chunk: Chunk, scores: CalibratedScores) -> Iterator[Prediction]:
        rows, best = scores.probabilities.tolist(), scores.probabilities.argmax(1).tolist()
        photo_is_premise = self.uses_photos and not self.uses_premise
        for row, pair in enumerate(chunk.pairs):
            missing = chunk.missing_photos.get(row)
            if problem := scores.photo_problems.get(row):
                yield Prediction(pair.id, None, None, _photo_error(pair, problem))
            elif missing and photo_is_premise:
                error = f"{missing}: there is no such photo, and the photo is the premise"
                yield Prediction(pair.id, None, None, error, photo="missing")
            elif why := scores.unanswered.get(row):
                yield Prediction(pair.id, None, None, warning=why)
            else:
                has_text = pair.premise.strip() or not self.uses_premise
                has_premise = pair.image if photo_is_premise else has_text
                has_class = not self.scorer.multi_label or rows[row][best[row]] >= 0.5
                yield Prediction(
                    pair.id,
                    self.labels[best[row]] if has_class else None,
                    dict(zip(self.labels, rows[row], strict=True)),
                    truncated=row in scores.truncated,
                    blank=not (has_premise and (self.reads_texts or pair.hypothesis.strip())),
                    photo="missing" if missing else "used" if pair.image else None,
                    warning=self.scorer.warning([pair]),
                )


def _photo_error(pair: Pair, problem: str) -> str:
    if isinstance(pair.image, Path):
        return f"{pair.image}: {problem}"
    return f"The photo of pair {pair.id}: {problem}" if pair.id else f"The photo: {problem}"
