"""Loads a trained run, and predicts with it."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.backend.threads import share_cores
from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.pair import Pair
from keras_nli.data.photos import PhotoFolder, tell_missing
from keras_nli.errors import UserError, refuse
from keras_nli.inference.member_photos import as_one_photo, photo_of_member
from keras_nli.inference.pipeline import Pipeline
from keras_nli.inference.pretrained import find_run
from keras_nli.recipe.loading import members_of
from keras_nli.runs.folder import RunFolder

BATCH_SIZE = 64
# Only one chunk of pairs is in memory at a time, and it is sorted by length for batching.
_CHUNK = 4096


@dataclass(frozen=True)
class Prediction:
    """The prediction for one pair.

    Attributes:
        id: The pair's identifier.
        label: The most probable class, or None if there is an `error`.
        probabilities: The probability of each class, or None if there is an `error`.
        error: Why the pair's photo could not be used, or None.
    """

    id: str
    label: str | None
    probabilities: dict[str, float] | None
    error: str | None = None


def _with_temperature(probabilities: tf.Tensor, temperature: float) -> tf.Tensor:
    return tf.nn.softmax(tf.math.log(tf.maximum(probabilities, 1e-30)) / temperature)


class Predictor:
    """Makes predictions with a trained run. Create one with `keras_nli.load`.

    Args:
        run: The run folder, as `load` found it.

    Attributes:
        labels: The class names, in the order of the model's outputs.
        uses_photos: Whether the model reads photos.
        uses_premise: Whether its pairs have a premise. If not, any premise given is ignored.
    """

    def __init__(self, run: RunFolder) -> None:
        share_cores()
        manifest = run.manifest()
        self.run, self._members = run, run.members()
        self._recipes = members_of(run.recipe())
        self.labels, self.temperature = manifest.labels, manifest.temperature
        for member in self._members:
            member.check_tables()
        self.pipelines = list(map(Pipeline.load, self._members))
        self._member_temperatures = [
            1.0 if m is run else m.manifest().temperature for m in self._members
        ]
        self._photo_readers = [i for i, pipeline in enumerate(self.pipelines) if pipeline.backbone]
        self.uses_photos = bool(self._photo_readers)
        # Members share their data, but only one that reads photos has the photo settings.
        self.recipe = self._recipes[self._photo_readers[0] if self.uses_photos else 0]
        self.uses_premise = self.recipe.data.premise
        if not manifest.finished:
            notice(f"{run.path} has not finished training. This is its best model so far.")

    def predict(
        self,
        premise: str | None = None,
        hypothesis: str | None = None,
        image: str | Path | None = None,
    ) -> Prediction:
        """Predict the label of one pair.

        Args:
            premise: The premise. A run whose premise is the photo needs none.
            hypothesis: The statement to judge against the premise.
            image: The path of the pair's photo, if it has one.
        """
        pair = self.pair(premise, hypothesis)
        prediction = self._prediction(pair, self.probabilities([pair], [self.photo(image)])[0])
        self.tell_truncated()
        return prediction

    def predict_pairs(
        self, pairs: Iterable[Pair], images: str | Path | None = None, batch_size: int = BATCH_SIZE
    ) -> Iterator[Prediction]:
        """Yield a prediction for each pair, in order and in constant memory.

        A pair whose photo is corrupt gets a prediction with an `error` and no label.

        Args:
            pairs: Any iterable of `Pair`s, such as `read_pairs` returns.
            images: The folder of the pairs' photos, if not the one that the run was trained with.
            batch_size: How many pairs the model reads at once.
        """
        stream, tally = iter(pairs), Counter[str]()
        missing: dict[Path, list[str]] = {}
        while chunk := list(itertools.islice(stream, _CHUNK)):
            photos, folders = self._look_for_photos(chunk, images, by_premise=False)
            for folder in folders:
                names = dict.fromkeys([*missing.get(folder.folder, []), *folder.missing])
                missing[folder.folder] = list(names)[:_CHUNK]  # Memory must stay constant.
            tally.update(pairs=len(chunk), bare=photos.count(None))
            scores, faults = self._score(chunk, photos, batch_size)
            for pair, photo, row in zip(chunk, photos, scores, strict=True):
                if photo and photo in faults:
                    yield Prediction(pair.id, None, None, f"{photo}: {faults[photo]}")
                else:
                    yield self._prediction(pair, row)
        if self.uses_photos and tally["bare"]:
            notice(f"No photo was found for {tally['bare']:,} of {tally['pairs']:,} pairs.")
        for path, absent in missing.items():
            tell_missing(absent, path)
        self.tell_truncated()

    def probabilities(
        self, pairs: Sequence[Pair], photos: Sequence[Path | None], given_parses: bool = False
    ) -> np.ndarray:
        """Class probabilities, `[pairs, labels]`. A corrupt photo is an error.

        `photos` holds each pair's photo file, or None. With `given_parses`, a tree model uses the
        pairs' own parses instead of its parser's.
        """
        parts = []
        for i in range(0, len(pairs), _CHUNK):
            scores, faults = self._score(
                pairs[i : i + _CHUNK], photos[i : i + _CHUNK], BATCH_SIZE, given_parses
            )
            refuse("These photos cannot be used:", (f"{p}: {why}" for p, why in faults.items()))
            parts.append(scores)
        return np.concatenate(parts)

    def combine(self, scores: Sequence[tf.Tensor]) -> tf.Tensor:
        """Average the members' `scores`, with temperature scaling before and after.

        `predict` and the exported model share this step.
        """
        each = list(map(_with_temperature, scores, self._member_temperatures))
        return _with_temperature(tf.add_n(each) / len(each), self.temperature)

    def pair(self, premise: str | None, hypothesis: str | None) -> Pair:
        """Make a `Pair` of the user's sentences, checking that none that is needed is missing."""
        if hypothesis is None or (premise is None and self.uses_premise):
            needed = "a premise and a hypothesis" if self.uses_premise else "a hypothesis"
            raise UserError(f"{self.run.path} needs {needed}.")
        if premise and not self.uses_premise:
            notice(f"{self.run.path} was trained without premises, and ignores this one.")
        return Pair(premise or "", hypothesis, id="1")

    def photo(self, image: str | Path | None) -> Path | None:
        """Resolve the path of the user's photo, which is an error for a text-only run."""
        if image and not self.uses_photos:
            raise UserError(f"{self.run.path} was trained without photos, so it cannot use one.")
        return corpora.resolve(image) if image else None

    def find_photos(
        self, pairs: Sequence[Pair], images: str | Path | None, by_premise: bool = False
    ) -> list[Path | None]:
        """Find each pair's photo file, in the folder `images` or else in the run's own.

        With `by_premise`, a pair that names no photo gets the one recorded for its premise.
        """
        photos, folders = self._look_for_photos(pairs, images, by_premise)
        for folder in folders:
            folder.tell_missing()
        return photos

    def tell_truncated(self) -> None:
        first = self.pipelines[0]
        if count := first.encoder.truncated:
            notice(f"Sentences cut to {first.preprocessor.max_tokens} tokens: {count:,}.")
            first.encoder.truncated = 0

    @cached_property
    def _photo_links(self) -> dict[str, str | None]:
        return storage.read_json(self._members[self._photo_readers[0]].photo_links_file)

    def _look_for_photos(
        self, pairs: Sequence[Pair], images: str | Path | None, by_premise: bool
    ) -> tuple[list[Path | None], list[PhotoFolder]]:
        """Each pair's photo, from `images` or each member's own folder; and the folders used."""
        links = self._photo_links if self.uses_photos and by_premise else {}
        if not self.uses_photos or not (links or any(pair.image for pair in pairs)):
            return [None] * len(pairs), []
        sources = {i: images or self._recipes[i].images.folder or "." for i in self._photo_readers}
        folders = {}
        for source in dict.fromkeys(sources.values()):
            if problem := corpora.obstacle(source):
                raise UserError(f"{problem} Name the folder of photos with --images.")
            folders[source] = PhotoFolder(corpora.resolve(source), links)
        photos = [
            as_one_photo({i: folders[source].find(pair) for i, source in sources.items()})
            for pair in pairs
        ]
        return photos, list(folders.values())

    def _score(
        self,
        pairs: Sequence[Pair],
        photos: Sequence[Path | None],
        batch_size: int,
        given_parses: bool = False,
    ) -> tuple[np.ndarray, dict[Path, str]]:
        if not self.uses_premise:
            pairs = [replace(pair, premise="") for pair in pairs]
        scores = []
        faults: dict[Path, str] = {}
        for i, pipeline in enumerate(self.pipelines):
            photo_keys = [""] * len(pairs)
            if pipeline.cache:
                own = [photo_of_member(photo, i) for photo in photos]
                keys, found = pipeline.cache.add(filter(None, own))
                photo_keys = [keys.get(file, "") if file else "" for file in own]
                for photo, file in zip(photos, own, strict=True):
                    if photo and file in found:
                        faults[photo] = found[file] + ("" if file == photo else f", in {file}")
            scores.append(pipeline.probabilities(pairs, photo_keys, batch_size, given_parses))
        return self.combine(scores).numpy(), faults

    def _prediction(self, pair: Pair, row: np.ndarray) -> Prediction:
        probabilities = dict(zip(self.labels, row.tolist(), strict=True))
        return Prediction(pair.id, self.labels[row.argmax()], probabilities)


def load(run: str | Path) -> Predictor:
    """Load a trained model for prediction. The run's corpus and word vectors are not needed.

    Args:
        run: A run folder, or a pretrained NLI cross-encoder as `hf://OWNER/NAME` or a folder.
    """
    share_cores()
    return Predictor(find_run(run))


def as_predictor(run: str | Path | Predictor) -> Predictor:
    return run if isinstance(run, Predictor) else load(run)
