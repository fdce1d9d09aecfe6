"""Defines `Predictor`, which turns a scorer's probabilities into calibrated predictions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.in_memory import Pairs, check_sentence, stream_pairs
from keras_nli.data.pair import Pair, PhotoInput
from keras_nli.data.photos import UnusablePhoto, as_photo
from keras_nli.errors import UserError, refuse
from keras_nli.images.scratch import Scratch
from keras_nli.inference.calibration import log_probabilities, scale
from keras_nli.inference.graph import Graph, SubwordModel
from keras_nli.inference.inspection import Inspection
from keras_nli.inference.photo_search import PhotoSearch, check_folder
from keras_nli.inference.provenance import Provenance
from keras_nli.inference.scorer import BATCH_SIZE, Scorer, Scores, Settings
from keras_nli.text.occlusion import Occlusions

# A scorer is given one chunk of pairs at a time, and sorts it by length to make batches.
_CHUNK_PAIRS = 4096
_CHUNK_PHOTO_BYTES = 256 * 2**20
# A stream of pairs shares its photos' features until they take this much temporary space.
_STREAM_SCRATCH_BYTES = 2 * 2**30


@dataclass(frozen=True)
class Prediction:
    """The prediction for one pair.

    Attributes:
        id: The pair's identifier.
        label: The most probable class, or None if there is an `error`.
        probabilities: The probability of each class, or None if there is an `error`.
        error: Why the pair's photo could not be used, or None.
        truncated: Whether the pair was too long for the model, which read only part of it.
        blank: Whether a sentence was empty or only spaces. The answer then means little.
    """

    id: str
    label: str | None
    probabilities: dict[str, float] | None
    error: str | None = None
    truncated: bool = False
    blank: bool = False


@dataclass(frozen=True)
class _Chunk:
    """Pairs as a scorer takes them, and why the photo of any row had to be left out."""

    pairs: list[Pair]
    photo_problems: dict[int, str]


class Predictor:
    """Makes predictions with a model. Create one with `keras_nli.load`. Threads may share it.

    `predict`, `predict_pairs` and the attributes below are public. The other methods serve the
    rest of keras-nli, and may change.

    Args:
        scorer: What computes the probabilities.
        provenance: Where the model comes from.
        settings: How the scorer is to work.

    Attributes:
        labels: The class names, in the order of the model's outputs.
        uses_photos: Whether the model reads photos.
        uses_premise: Whether its pairs have a premise. If not, any premise given is ignored.
    """

    def __init__(
        self, scorer: Scorer, provenance: Provenance | None = None, settings: Settings | None = None
    ) -> None:
        self._scorer, self._settings = scorer, settings or Settings()
        self._warnings_given: set[str] = set()
        self.provenance = provenance or Provenance("This model")
        self.name, self.labels = self.provenance.name, list(scorer.labels)
        self.uses_photos, self.uses_premise = scorer.uses_photos, scorer.uses_premise
        self.uses_parses, self.temperature = scorer.uses_parses, scorer.temperature

    def predict(
        self,
        premise: str | None = None,
        hypothesis: str | None = None,
        image: PhotoInput | None = None,
    ) -> Prediction:
        """Predict the label of one pair.

        Args:
            premise: The premise. A run whose premise is the photo needs none.
            hypothesis: The statement to judge against the premise.
            image: The pair's photo, if it has one: a path, a file's bytes or a Pillow image.
        """
        pair = self.pair(premise, hypothesis, image)
        self.warn_if_unsuited([pair])
        (prediction,) = self.answer([pair])
        if prediction.error:
            raise UserError(f"The photo cannot be used. {prediction.error}")
        self.tell_truncated(int(prediction.truncated))
        return prediction

    def predict_pairs(
        self, pairs: Pairs, images: str | Path | None = None, batch_size: int = BATCH_SIZE
    ) -> Iterator[Prediction]:
        """Yield a prediction for each pair, in order and in constant memory.

        A pair whose photo is corrupt gets a prediction with an `error` and no label.

        Args:
            pairs: An iterable of `Pair`s, `(premise, hypothesis)` tuples or mappings; a pandas
                DataFrame; or a Hugging Face dataset.
            images: The folder of the pairs' photos, if not the one that the run was trained with.
            batch_size: How many pairs the model reads at once.
        """
        if not isinstance(batch_size, Integral) or batch_size < 1:
            raise UserError(f"batch_size must be a whole number from 1, not {batch_size!r}.")
        check_folder(images)
        stream = stream_pairs(pairs, self.uses_premise)
        search = PhotoSearch(images or self.provenance.images.folder, links=None)
        return self._predict_stream(stream, search, batch_size)

    def answer(self, pairs: Sequence[Pair]) -> list[Prediction]:
        """A prediction for each pair, with no notices. The photos are as `score` takes them."""
        return list(self._predictions(pairs, self.score(pairs)))

    def score(self, pairs: Sequence[Pair]) -> Scores:
        """Calibrated probabilities and logits, with no notices.

        A photo may be a `Path`, bytes or a Pillow image. `find_photos` turns names into paths.
        """
        empty = np.zeros((0, len(self.labels)))
        probabilities, logits = [empty], [empty]
        truncated, photo_problems = set[int](), dict[int, str]()
        settings, start = self._settings_with(Scratch()), 0
        for chunk in self._chunks(pairs):
            scores = self._score_chunk(chunk, settings)
            assert scores.logits is not None
            probabilities.append(scores.probabilities)
            logits.append(scores.logits)
            truncated |= {start + row for row in scores.truncated}
            photo_problems |= {start + row: why for row, why in scores.photo_problems.items()}
            start += len(chunk.pairs)
        return Scores(
            np.concatenate(probabilities),
            np.concatenate(logits),
            frozenset(truncated),
            photo_problems,
        )

    def score_all(self, pairs: Sequence[Pair]) -> Scores:
        """Like `score`, but a photo that cannot be used is an error."""
        scores = self.score(pairs)
        problems = (_photo_error(pairs[row], why) for row, why in scores.photo_problems.items())
        refuse("These photos cannot be used:", dict.fromkeys(problems))
        return scores

    def probabilities(self, pairs: Sequence[Pair]) -> np.ndarray:
        """The `[pairs, labels]` probabilities of `score_all`."""
        return self.score_all(pairs).probabilities

    def pair(self, premise: Any, hypothesis: Any, image: Any = None) -> Pair:
        """Check the arguments of `predict`, and make a `Pair` of them."""
        if hypothesis is None or (premise is None and self.uses_premise):
            needed = "a premise and a hypothesis" if self.uses_premise else "a hypothesis"
            raise UserError(f"{self.name} needs {needed}.")
        check_sentence(hypothesis, "hypothesis")
        if premise is not None:
            check_sentence(premise, "premise")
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
        return located

    def using(self, **settings: Any) -> "Predictor":
        """A predictor of the same model, with those `Settings` changed."""
        other = Predictor(self._scorer, self.provenance, replace(self._settings, **settings))
        other._warnings_given = self._warnings_given
        return other

    def remembering_photos(self) -> "Predictor":
        """A predictor of the same model that computes a photo's features once in its lifetime."""
        return self.using(scratch=self._settings.scratch or Scratch())

    def warn_if_unsuited(self, pairs: Sequence[Pair]) -> None:
        """Give the scorer's warning about these pairs, unless it has been given already."""
        warning = self._scorer.warning(pairs)
        if warning and warning not in self._warnings_given:
            self._warnings_given.add(warning)
            notice(warning)

    def tell_truncated(self, count: int) -> None:
        """Give a notice of how many pairs were cut, if any were."""
        if count:
            notice(f"Pairs cut to {self._scorer.limit}: {count:,}.")

    def metrics(self, pairs: Sequence[Pair]) -> dict[str, float]:
        """The model's own further figures for a test set."""
        return self._scorer.metrics(pairs)

    def occlusions(self, sentence: str) -> Occlusions:
        """The sentence's words, and the sentence without each of them."""
        return self._scorer.occlusions(sentence)

    def inspect(self, pair: Pair) -> dict[str, Inspection]:
        """The tokens and uncalibrated outputs of each model inside, by name."""
        return self._scorer.inspect(self.as_scored(pair), self._settings_with(Scratch()))

    def graph(self) -> Graph:
        """The model with its calibration, for a SavedModel."""
        return self._scorer.graph().scaled(self.temperature)

    def subword_model(self) -> SubwordModel | None:
        """The model without its calibration, for an ONNX export, if it reads only subwords."""
        return self._scorer.subword_model()

    def as_scored(self, pair: Pair) -> Pair:
        """The pair as the scorer gets it: no unused premise or photo, and no Pillow image."""
        premise = pair.premise if self.uses_premise else ""
        photo = as_photo(pair.image) if self.uses_photos else None
        if premise is pair.premise and photo is pair.image:
            return pair
        return replace(pair, premise=premise, image=photo)

    def _predict_stream(
        self, pairs: Iterator[Pair], search: PhotoSearch, batch_size: int
    ) -> Iterator[Prediction]:
        scratch, truncated, blank = Scratch(), 0, 0
        for chunk in self._chunks(map(search.locate, pairs) if self.uses_photos else pairs):
            self.warn_if_unsuited(chunk.pairs)
            if scratch.size > _STREAM_SCRATCH_BYTES:
                scratch = Scratch()
            settings = replace(self._settings_with(scratch), batch_size=batch_size)
            for prediction in self._predictions(chunk.pairs, self._score_chunk(chunk, settings)):
                truncated += prediction.truncated
                blank += prediction.blank
                yield prediction
        search.tell_pairs_without_photo()
        search.tell_missing_files()
        self.tell_truncated(truncated)
        if blank:
            notice(f"Pairs with a blank sentence, whose answers mean little: {blank:,}.")

    def _settings_with(self, scratch: Scratch) -> Settings:
        """The settings, with this scratch for photo features unless they already have one."""
        return replace(self._settings, scratch=self._settings.scratch or scratch)

    def _chunks(self, pairs: Iterable[Pair]) -> Iterator[_Chunk]:
        """Group the pairs. Each Pillow image is encoded as it arrives, before it can be closed."""
        chunk, photo_bytes = _Chunk([], {}), 0
        for given in pairs:
            try:
                pair = self.as_scored(given)
            except UnusablePhoto as error:
                chunk.photo_problems[len(chunk.pairs)] = error.problem
                pair = self.as_scored(replace(given, image=None))
            chunk.pairs.append(pair)
            if isinstance(pair.image, bytes):
                photo_bytes += len(pair.image)
            if len(chunk.pairs) == _CHUNK_PAIRS or photo_bytes > _CHUNK_PHOTO_BYTES:
                yield chunk
                chunk, photo_bytes = _Chunk([], {}), 0
        if chunk.pairs:
            yield chunk

    def _score_chunk(self, chunk: _Chunk, settings: Settings) -> Scores:
        """Score the chunk, and apply the temperature."""
        raw = self._scorer.score(chunk.pairs, settings)
        probabilities = np.asarray(raw.probabilities, float)
        logits = log_probabilities(probabilities) if raw.logits is None else raw.logits
        return Scores(
            scale(probabilities, self.temperature),
            np.asarray(logits, float) / self.temperature,
            raw.truncated,
            {**raw.photo_problems, **chunk.photo_problems},
        )

    def _predictions(self, pairs: Sequence[Pair], scores: Scores) -> Iterator[Prediction]:
        rows, best = scores.probabilities.tolist(), scores.probabilities.argmax(1).tolist()
        for row, pair in enumerate(pairs):
            if problem := scores.photo_problems.get(row):
                yield Prediction(pair.id, None, None, _photo_error(pair, problem))
                continue
            has_premise = bool(pair.premise.strip()) or not self.uses_premise
            yield Prediction(
                pair.id,
                self.labels[best[row]],
                dict(zip(self.labels, rows[row], strict=True)),
                truncated=row in scores.truncated,
                blank=not (has_premise and pair.hypothesis.strip()),
            )


def _photo_error(pair: Pair, problem: str) -> str:
    if isinstance(pair.image, Path):
        return f"{pair.image}: {problem}"
    return f"The photo of pair {pair.id}: {problem}" if pair.id else f"The photo: {problem}"
