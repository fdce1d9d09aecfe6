"""Finds the photo of a pair, and checks that it can be used."""

import hashlib
import io
import os
import random
import re
import reprlib
import struct
import threading
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from keras_nli.console import notice, tracked
from keras_nli.data.pair import Pair, Photo, PhotoInput
from keras_nli.errors import UserError
from keras_nli.limits import MAX_PIXELS

AnyPhoto = TypeVar("AnyPhoto", bound=Photo)

_EXTENSIONS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp")
_ENDINGS = ("", *_EXTENSIONS, *(extension.upper() for extension in _EXTENSIONS))
# Pillow's names for what the graph decodes. MPO is the JPEG of many cameras.
_FORMATS = ("JPEG", "MPO", "PNG", "WEBP", "GIF", "BMP")
_MISSING_EXAMPLES = 5
# Flickr8k's 1000268201_693b08cb0e.jpg is Flickr30k's, and so SNLI's, 1000268201.jpg.
_FLICKR8K_NAME = re.compile(r"(\d+)_[0-9a-f]{10}(\.jpg)?")

# Warning filters are global, so only one thread at a time may silence Pillow's warnings.
_checking = threading.Lock()

Item = TypeVar("Item")


class UnusablePhoto(UserError):
    """A Pillow image that cannot be encoded, or a value that is no photo at all."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"The photo cannot be used: {problem}.")
        self.problem = problem


class PhotoFolder:
    """Finds a pair's photo in a folder, by its file name or through a pair with the same premise.

    Attributes:
        links: The photo's name for each premise given to `learn`, keyed by a hash of the premise.
    """

    def __init__(self, folder: Path, links: dict[str, str | None] | None = None) -> None:
        self.folder = Path(folder)
        self.links = {} if links is None else links
        self._found: dict[str, Path | None] = {}

    def learn(self, pair: Pair) -> None:
        """Remember this premise's photo. A premise seen with two photos links to neither."""
        if not (isinstance(pair.image, str) and pair.image and pair.premise):
            return
        key = _key(pair)
        if self.links.setdefault(key, pair.image) != pair.image:
            self.links[key] = None

    def name(self, pair: Pair) -> str | None:
        """The name of the pair's photo, or else of its premise's. A photo in memory has none."""
        if pair.image:
            return pair.image if isinstance(pair.image, str) else None
        return self.links.get(_key(pair)) if self.links else None

    def find(self, pair: Pair) -> Path | None:
        """The pair's photo, or None if it has none or the file is not in the folder."""
        return self.locate(self.name(pair))

    def locate(self, name: PhotoInput | None) -> Path | None:
        """The file of that name. Anything but a name has no file in the folder."""
        if not name or not isinstance(name, str):
            return None
        if name not in self._found:
            self._found[name] = self._search(name) or self._search_by_flickr_id(name)
        return self._found[name]

    def count(self) -> int:
        """How many photos there are, in subfolders too."""
        return sum(file.suffix.lower() in _EXTENSIONS for file in self.folder.rglob("*"))

    @property
    def missing(self) -> list[str]:
        """The names that were looked for and not found, in the order of the searches."""
        return [name for name, file in self._found.items() if file is None]

    def tell_missing(self) -> None:
        tell_missing(self.missing, self.folder)

    def keep_with_photo(self, pairs: Sequence[Pair], source: str | Path) -> list[Pair]:
        """The pairs of the file `source` that hold a photo, or name one in this folder."""
        kept = [
            pair
            for pair in pairs
            if (self.locate(pair.image) if isinstance(pair.image, str) else pair.image)
        ]
        if not kept:
            raise UserError(
                f"images.required is true, and no pair of {source} has a photo in {self.folder}."
            )
        if len(kept) < len(pairs):
            notice(f"{source}: kept the {len(kept):,} of {len(pairs):,} pairs that have a photo.")
        return kept

    def _search_by_flickr_id(self, name: str) -> Path | None:
        if long_name := _FLICKR8K_NAME.fullmatch(name):
            return self._search(long_name[1])
        return self._flickr8k_files.get(name.removesuffix(".jpg"))

    @cached_property
    def _flickr8k_files(self) -> dict[str, Path]:
        names = ((_FLICKR8K_NAME.fullmatch(f.name), f) for f in sorted(self.folder.glob("*.jpg")))
        return {name[1]: file for name, file in names if name}

    def _search(self, name: str) -> Path | None:
        # Symbolic links are not resolved, so that a folder of links to photos elsewhere works.
        folder = Path(os.path.normpath(self.folder.absolute()))
        path = Path(os.path.normpath(folder / PurePosixPath(name.replace("\\", "/"))))
        if folder not in path.parents:
            return None
        for ending in _ENDINGS:
            candidate = self.folder / f"{path.relative_to(folder)}{ending}"
            # Unlike Path.is_file, this also answers for a name that is too long.
            if os.path.isfile(candidate):  # noqa: PTH113
                return candidate
        return None


def _key(pair: Pair) -> str:
    return hashlib.blake2b(pair.premise.encode(errors="replace"), digest_size=8).hexdigest()


def tell_missing(names: Sequence[str], folder: Path) -> None:
    """Name the first few photos that are not in their folder."""
    if names:
        more = " and others" if len(names) > _MISSING_EXAMPLES else ""
        notice(f"Photos missing from {folder}: {', '.join(names[:_MISSING_EXAMPLES])}{more}.")


def shuffled(photos: Sequence[Item], seed: int) -> list[Item]:
    """The same photos in a random order, so that pairs get one another's."""
    return random.Random(seed).sample(photos, len(photos))


def as_photo(image: object) -> Photo | None:
    """A photo as a model takes it. A Pillow image becomes a PNG, and empty bytes mean no photo."""
    if image is None or isinstance(image, Path):
        return image
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image) or None
    if isinstance(image, os.PathLike):
        return Path(image)
    if isinstance(image, Image.Image):
        return _encode(image)
    raise UnusablePhoto(f"give a path, bytes or a Pillow image, not {reprlib.repr(image)}")


def photo_of(pair: Pair) -> Photo | None:
    """The photo of a pair that is ready to be scored."""
    assert pair.image is None or isinstance(pair.image, Photo)
    return pair.image


def photo_bytes(photo: Photo) -> bytes:
    return photo.read_bytes() if isinstance(photo, Path) else photo


def photo_checksum(photo: Photo) -> str:
    """The SHA-256 of a photo's content, which is the same for a file and for its bytes."""
    with open_photo(photo) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def photo_checksums(photos: Iterable[AnyPhoto]) -> tuple[dict[AnyPhoto, str], dict[AnyPhoto, str]]:
    """The checksum of each distinct photo that can be read, and the problem with each other."""
    checksums, problems = {}, {}
    for photo in tracked("Reading photos", dict.fromkeys(photos)):
        try:
            checksums[photo] = photo_checksum(photo)
        except OSError as error:
            problems[photo] = f"it cannot be read: {error.strerror}"
    return checksums, problems


def open_photo(photo: Photo) -> io.BufferedReader | io.BytesIO:
    return photo.open("rb") if isinstance(photo, Path) else io.BytesIO(photo)


def upright_rgb(image: Image.Image) -> Image.Image:
    """An image as the backbone sees it: rotated by its EXIF orientation, and in 8-bit RGB."""
    turned = ImageOps.exif_transpose(image)
    if turned.mode.startswith("I"):
        turned = Image.fromarray((np.asarray(turned) >> 8).astype(np.uint8))
    if turned.mode == "P":
        turned = turned.convert("RGBA")  # Pillow warns if a palette's transparency is dropped.
    return turned.convert("RGB")


def photo_pixels(photo: Photo, size: int) -> np.ndarray:
    """A usable photo as `[size, size, 3]` floats from 0 to 255, without TensorFlow."""
    with (
        _checking,
        warnings.catch_warnings(action="ignore"),
        open_photo(photo) as file,
        Image.open(file) as image,
    ):
        colours = upright_rgb(image).split()
    resized = (x.convert("F").resize((size, size), Image.Resampling.BILINEAR) for x in colours)
    return np.stack(list(map(np.asarray, resized)), axis=-1)


def _encode(image: Image.Image) -> bytes:
    if image.width * image.height > MAX_PIXELS:
        raise UnusablePhoto(f"over the limit of {MAX_PIXELS:,} pixels")
    content = io.BytesIO()
    try:
        upright_rgb(image).save(content, "PNG", compress_level=1, icc_profile=None)
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise UnusablePhoto(f"truncated, corrupt or closed ({error})") from None
    return content.getvalue()


def photo_problem(photo: Photo) -> str | None:
    """Why a photo cannot be used, or None. The size is checked before any pixel is decoded.

    `images.decoding.decode` must give the same verdict, in training and in the export.
    """
    too_large = f"over the limit of {MAX_PIXELS:,} pixels"
    try:
        with (
            _checking,
            warnings.catch_warnings(action="ignore"),
            open_photo(photo) as file,
            Image.open(file) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                return too_large
            if kind := _unsupported_kind(image, photo):
                return f"{kind} is not read; save it as a JPEG or a PNG"
            image.load()
    except Image.DecompressionBombError:
        return too_large
    except UnidentifiedImageError:
        return "not an image"
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        return f"cannot be read ({error.strerror})"
    except Exception as error:  # Pillow's decoders raise many kinds.
        return f"truncated or corrupt ({error})"
    return None


def _unsupported_kind(image: Image.Image, photo: Photo) -> str | None:
    """The kind of this image, if Pillow reads it but TensorFlow does not."""
    if image.format not in _FORMATS:
        return f"the {image.format} format"
    if image.format == "WEBP" and getattr(image, "is_animated", False):
        return "an animated WebP"
    if image.format == "BMP" and not _is_plain_bmp(image, photo):
        return "this kind of BMP"
    return None


def _is_plain_bmp(image: Image.Image, photo: Photo) -> bool:
    """Whether it has 8, 24 or 32 bits a pixel, uncompressed, and nothing after the pixels."""
    with open_photo(photo) as file:
        start, header_size, bits = struct.unpack("<10xII10xH", file.read(30))
        size = file.seek(0, os.SEEK_END)
    row_bytes = (bits * image.width + 31) // 32 * 4
    spare_bytes = size - start - row_bytes * image.height
    return header_size >= 40 and bits in (8, 24, 32) and 0 <= spare_bytes < 4
