"""Gives each training and validation pair its photo's cached features."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from keras_nli import storage
from keras_nli.console import notice, progress
from keras_nli.data import corpora
from keras_nli.data.photos import PhotoFolder, shuffled
from keras_nli.errors import UserError, refuse
from keras_nli.images.backbone import Backbone
from keras_nli.images.cache import FeatureCache
from keras_nli.images.named_backbones import make_backbone
from keras_nli.recipe.schema import INHERITED, Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.training.dataset.preparation import Corpus

# The floor on a channel's variance, as a share of the mean over channels. Without it, standardising
# would magnify a channel that hardly varies in training without limit.
_SMALLEST_VARIANCE = 0.01


@dataclass(frozen=True)
class Photos:
    """Each pair's photo file and feature cache key, by split. With no photo, the key is empty.

    The captions' photos, if there are any, are a further split named "captions".
    """

    cache: FeatureCache
    files: dict[str, list[Path | None]]
    keys: dict[str, list[str]]

    @property
    def checksums(self) -> dict[str, str]:
        return {
            "images.backbone": self.cache.backbone.key,
            "images.folder": storage.fingerprint(self.keys),
        }

    @cached_property
    def statistics(self) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's mean and standard deviation, over the regions of the training photos."""
        keys = sorted({*self.keys["train"], *self.keys.get("captions", [])} - {""})
        regions, channels = self.cache.backbone.shape
        sums, squares = np.zeros((2, channels))
        with progress("Measuring photo features", len(keys)) as advance:
            for key in keys:
                (features,) = self.cache.read([key]).astype(np.float64)
                sums += features.sum(0)
                squares += np.square(features).sum(0)
                advance()
        count = max(len(keys), 1) * regions
        mean = sums / count
        variance = np.maximum(squares / count - np.square(mean), 0)
        floor = _SMALLEST_VARIANCE * variance.mean() or 1.0
        return mean, np.sqrt(np.maximum(variance, floor))


def attach_photos(recipe: Recipe, corpus: Corpus) -> Photos:
    """Find each pair's photo, and extract the features of those that are not cached yet."""
    images = recipe.images
    folder = PhotoFolder(corpora.resolve(str(images.folder)))
    files = {}
    for name, split in {"train": corpus.train, "validation": corpus.validation}.items():
        found = [folder.locate(photo) for photo in split.photo_names]
        coverage = 1 - found.count(None) / len(found)
        notice(f"{coverage:.1%} of the {name} pairs have a photo.")
        if coverage < images.min_coverage:
            absent = [n for n, file in zip(split.photo_names, found, strict=True) if n and not file]
            raise UserError(
                f"Only {coverage:.1%} of the {name} pairs have a photo, and images.min_coverage is "
                f"{images.min_coverage}. {split.photo_names.count(None):,} pairs name no photo, "
                f"and {len(absent):,} name one that is not in {folder.folder}"
                f"{f', such as {absent[0]}' if absent else ''}. Add the photos, lower "
                "images.min_coverage, or pass images.backbone=null."
            )
        files[name] = shuffled(found, recipe.seed) if images.shuffle else found
    if corpus.captions:
        files["captions"] = [folder.locate(photo) for photo in corpus.captions.photo_names]

    folder.tell_missing()
    cache = FeatureCache(_backbone(recipe))
    key_of, problems = cache.add(file for found in files.values() for file in found if file)
    refuse("These photos cannot be used:", (f"{file}: {why}" for file, why in problems.items()))
    keys = {name: [key_of[file] if file else "" for file in found] for name, found in files.items()}
    return Photos(cache, files, keys)


def _backbone(recipe: Recipe) -> Backbone:
    if recipe.images.backbone == INHERITED:
        return Backbone.load(RunFolder(str(recipe.train.init_from)).backbone)
    return make_backbone(recipe.images)
