"""Chooses pairs and captions by their photos, so that no scored photo is seen in training."""

import os
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.captions import read_captions
from keras_nli.data.pair import Pair, PhotoInput
from keras_nli.data.photos import PhotoFolder
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.readers import reader_for, test_sources


class PhotoSelection:
    """Applies a recipe's `images.required`, `images.disjoint` and `images.captions`.

    Args:
        limit: How many rows of each test set to look at, if not all.
    """

    def __init__(self, recipe: Recipe, limit: int | None = None) -> None:
        self.data, self.images, self._limit = recipe.data, recipe.images, limit

    def fingerprint(self) -> str | None:
        """Changes with whatever could change the selection: these keys, and the folder's files."""
        images = self.images
        if not (images.required or images.disjoint or images.used_captions):
            return None
        root = self._folder.folder
        names = sorted(
            os.path.relpath(Path(parent, name), root)
            for parent, _, files in os.walk(root)
            for name in files
        )
        return storage.fingerprint([images.required, images.disjoint, images.used_captions, names])

    def required(self, pairs: list[Pair], source: str) -> list[Pair]:
        """The pairs of a file that `images.required` keeps."""
        return self._folder.keep_with_photo(pairs, source) if self.images.required else pairs

    def disjoint(self, train: list[Pair], validation: list[Pair]) -> list[Pair]:
        """The training pairs that `images.disjoint` keeps."""
        if not self.images.disjoint:
            return train
        scored = self._scored_photos(validation)
        kept = [pair for pair in train if self._folder.locate(pair.image) not in scored]
        if not kept:
            raise UserError(
                "images.disjoint leaves no training pair: each is about a validation or test photo."
            )
        notice(f"Left out {len(train) - len(kept):,} training pairs about scored photos.")
        return kept

    def captions(self, validation: list[Pair]) -> list[Pair]:
        """The captions of the photos that are in the folder and are not scored, as hypotheses."""
        if not (source := self.images.used_captions):
            return []
        captions = read_captions(source, legacy_encoding=self.data.encoding, key="data")
        scored = self._scored_photos(validation)
        photos = [self._folder.locate(caption.image) for caption in captions]
        kept = [
            Pair("", caption.text, image=caption.image)
            for caption, photo in zip(captions, photos, strict=True)
            if photo and photo not in scored
        ]
        missing = photos.count(None)
        report = (
            f"{source}: {len(kept):,} captions; left out {len(captions) - len(kept) - missing:,} "
            f"of validation or test photos, and {missing:,} of photos that are not in "
            f"{self._folder.folder}"
            + (f", such as {captions[photos.index(None)].image}." if missing else ".")
        )
        if len({self._folder.locate(caption.image) for caption in kept}) < 2:
            raise UserError(f"{report} It takes the captions of two photos to learn from.")
        notice(report)
        return kept

    def _scored_photos(self, validation: Iterable[Pair]) -> set[Path]:
        names = {pair.image for pair in validation} | self._test_photo_names
        return {photo for name in names if (photo := self._folder.locate(name))}

    @cached_property
    def _test_photo_names(self) -> set[PhotoInput | None]:
        data = self.data
        sets = (reader_for(x, data, None, inputs=data.inputs) for x in test_sources(data).values())
        return {pair.image for pairs in sets for pair in islice(pairs, self._limit)}

    @cached_property
    def _folder(self) -> PhotoFolder:
        return PhotoFolder(corpora.resolve(str(self.images.folder)))
