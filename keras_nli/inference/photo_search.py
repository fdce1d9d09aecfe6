"""Finds the files of the photos that pairs name, and tells the user which are missing."""

import reprlib
from dataclasses import replace
from os import PathLike
from pathlib import Path

from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.pair import Pair
from keras_nli.data.photos import PhotoFolder, tell_missing
from keras_nli.errors import UserError

# A `PhotoFolder` remembers every name that it has looked for, so a long stream renews it.
_MAX_REMEMBERED_PAIRS = 100_000


def open_folder(source: str | Path | None, links: dict[str, str | None] | None) -> PhotoFolder:
    """The folder of photos at a path or of a name. With none, it is the working directory."""
    if problem := corpora.source_problem(source or "."):
        raise UserError(f"{problem} Name the folder of photos with --images.")
    return PhotoFolder(corpora.resolve(source or "."), links)


def check_folder(images: object) -> None:
    if images is not None and not isinstance(images, str | PathLike):
        raise UserError(
            f"images must be a folder, not {reprlib.repr(images)}. Put each photo in its own pair."
        )


class PhotoSearch:
    """Looks for photos in one folder, which need not exist unless a pair names a photo.

    Args:
        source: The folder's path or name.
        links: The photo of each known premise, for pairs that name none.
    """

    def __init__(self, source: str | Path | None, links: dict[str, str | None] | None) -> None:
        self._source, self._links = source, links
        self._folder: PhotoFolder | None = None
        self._first_missing: list[str] = []
        self._pairs = self._without_photo = 0

    def locate(self, pair: Pair) -> Pair:
        """The pair with its photo's name replaced by the file, if there is such a file."""
        if isinstance(pair.image, str | bytes) and not pair.image:
            pair = replace(pair, image=None)
        if isinstance(pair.image, str) or (pair.image is None and self._links):
            self._folder = self._folder or open_folder(self._source, self._links)
            pair = replace(pair, image=self._folder.find(pair) or pair.image)
        self._pairs += 1
        self._without_photo += pair.image is None or isinstance(pair.image, str)
        if self._folder and self._pairs % _MAX_REMEMBERED_PAIRS == 0:
            self._first_missing = self._first_missing or self._folder.missing
            self._folder = PhotoFolder(self._folder.folder, self._links)
        return pair

    def tell_missing_files(self) -> None:
        if self._folder:
            tell_missing(self._first_missing or self._folder.missing, self._folder.folder)

    def tell_pairs_without_photo(self) -> None:
        if self._without_photo:
            notice(f"No photo was found for {self._without_photo:,} of {self._pairs:,} pairs.")
