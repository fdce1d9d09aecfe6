"""Finds each pair's photo, and gives it that photo's features."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from keras_nli import storage
from keras_nli.console import notice, progress, stage
from keras_nli.data import corpora
from keras_nli.data.photos import PhotoFolder, shuffled
from keras_nli.errors import UserError, refuse
from keras_nli.images.backbone import Backbone
from keras_nli.images.features import FeatureStore
from keras_nli.images.named_backbones import make_backbone, make_text_tower
from keras_nli.recipe.schema import INHERITED, Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.training.dataset.preparation import Corpus, PairPhoto

# The floor on a channel's variance, as a share of the mean over channels. Without it, standardising
# would magnify a channel that hardly varies in training without limit.
_SMALLEST_VARIANCE = 0.01


@stage("Preparing the photos")
def attach_photos(recipe: Recipe, corpus: Corpus) -> tuple[Corpus, FeatureStore]:
    """The corpus with its pairs' photos, and the store of their features, which are extracted."""
    names = {split: [pair.image for pair in corpus.pairs(split)] for split in corpus.splits}
    files = find_photos(recipe, names)
    store = FeatureStore(_backbone(recipe))
    features, problems = store.add(file for found in files.values() for file in found if file)
    refuse_photos(problems)

    photos = {file: PairPhoto(file, stored) for file, stored in features.items()}
    splits, contents = {}, {}
    for name, found in files.items():
        if recipe.images.shuffle and name != "captions":
            found = shuffled(found, recipe.seed)
        own = [photos[file] if file else None for file in found]
        splits[name] = replace(corpus.splits[name], photos=own)
        contents[name] = [features[file].stem if file else "" for file in found]
    checksums = {
        "images.backbone": store.backbone.key,
        "images.folder": storage.fingerprint(contents),
    }
    return replace(corpus, splits=splits, checksums=corpus.checksums | checksums), store


def attach_sentences(recipe: Recipe, corpus: Corpus, backbone: Backbone) -> Corpus:
    """Give the backbone its text tower, if it has one, and the pairs their hypotheses' vectors."""
    if recipe.images.backbone != INHERITED:
        backbone.text = make_text_tower(recipe.images)
    if not backbone.text:
        return corpus
    encode = backbone.text.encoder(keep=True)
    # A vector counts only beside a photo, and any validation pair may be given one in a shuffle.
    with_photos = zip(corpus.pairs("train"), corpus.train.photos, strict=True)
    hypotheses = {
        "train": [pair.hypothesis if photo else "" for pair, photo in with_photos],
        "validation": [pair.hypothesis for pair in corpus.pairs("validation")],
    }
    encoded = {split: encode(each) for split, each in hypotheses.items()}
    if cut := sum(each.truncated.sum() for each in encoded.values()):
        notice(f"Pairs cut to {backbone.text.settings.limit}: {cut:,}.")
    splits = {split: replace(corpus.splits[split], sentences=x) for split, x in encoded.items()}
    return replace(corpus, splits=corpus.splits | splits)


def find_photos(recipe: Recipe, names: Mapping[str, Sequence]) -> dict[str, list[Path | None]]:
    """The file of each name, by split. A split with too few photos is refused."""
    folder, wanted = PhotoFolder(corpora.resolve(str(recipe.images.folder))), recipe.images
    files = {split: list(map(folder.locate, each)) for split, each in names.items()}
    for split in ("train", "validation"):
        coverage = 1 - files[split].count(None) / len(files[split])
        notice(f"{coverage:.1%} of the {split} pairs have a photo.")
        if coverage < wanted.min_coverage:
            absent = [name for name in names[split] if name and not folder.locate(name)]
            raise UserError(
                f"Only {coverage:.1%} of the {split} pairs have a photo, and images.min_coverage "
                f"is {wanted.min_coverage}. {names[split].count(None):,} pairs name no photo, and "
                f"{len(absent):,} name one that is not in {folder.folder}"
                + (f", such as {absent[0]}. " if absent else ". ")
                + _how_to_find(folder, absent)
                + advice_without_photos(recipe)
            )
    folder.tell_missing()
    return files


def refuse_photos(problems: Mapping[Path, str]) -> None:
    refuse("These photos cannot be used:", (f"{file}: {why}" for file, why in problems.items()))


def advice_without_photos(recipe: Recipe) -> str:
    """A further line on how to train on the text alone, unless the photo is the only premise."""
    if "premise" not in recipe.data.inputs:
        return ""
    keys = [
        f" images.{key}=false" for key in ("required", "disjoint") if getattr(recipe.images, key)
    ]
    return f"\nOr train without photos: images.backbone=null{''.join(keys)}"


def feature_statistics(corpus: Corpus, store: FeatureStore) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's mean and standard deviation, over the regions of the training photos."""
    seen = (split.photos for name, split in corpus.splits.items() if name != "validation")
    files = {photo.features.name: photo.features for photos in seen for photo in photos if photo}
    regions, channels = store.backbone.shape
    sums, squares = np.zeros((2, channels))
    with progress("Measuring photo features", len(files)) as advance:
        for name in sorted(files):
            (features,) = store.read([files[name]]).astype(np.float64)
            sums += features.sum(0)
            squares += np.square(features).sum(0)
            advance()
    count = max(len(files), 1) * regions
    mean = sums / count
    variance = np.maximum(squares / count - np.square(mean), 0)
    floor = _SMALLEST_VARIANCE * variance.mean() or 1.0
    return mean, np.sqrt(np.maximum(variance, floor))


def _how_to_find(folder: PhotoFolder, absent: Sequence[str]) -> str:
    for subfolder in sorted([*folder.folder.glob("*/"), *folder.folder.glob("*/*/")]):
        if absent and PhotoFolder(subfolder).locate(absent[0]):
            return f"It is in a subfolder: {shlex.quote(f'images.folder={subfolder}')}"
    return "Add the photos, or lower images.min_coverage."


def _backbone(recipe: Recipe) -> Backbone:
    if recipe.images.backbone == INHERITED:
        earlier = RunFolder(str(recipe.train.init_from))
        return Backbone.load(earlier.backbone, earlier.backbone_settings())
    return make_backbone(recipe.images)
