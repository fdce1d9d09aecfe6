"""Writes synthetic stand-ins for the paper's downloads and photos, in the real ones' layouts.

Their labels and numbers mean nothing. They are for measuring time, memory and disk.
"""

import itertools
import json
import random
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from keras_nli.console import progress, tracked
from keras_nli.data.catalogue import CATALOGUE

Row = dict[str, Any]

# The real files' counts.
_PAIRS = {split: CATALOGUE[f"snli:{split}"].pairs for split in ("train", "dev", "test")}
_HARD_PAIRS, _LEXICAL_PAIRS, _PHOTOS, _VECTORS = 3_261, 8_193, 31_783, 2_196_017
_RARE_WORDS = 25_000  # With a sample's own words, about as many as SNLI has.
_WITHOUT_LABEL, _WITHOUT_PHOTO = 0.0014, 0.007  # Shares of SNLI's rows.
_VGG19_BLOCKS = [(64, 2), (128, 2), (256, 4), (512, 4), (512, 4)]  # Filters, and convolutions.
_NOUN = re.compile(r"\(NN ([a-z]+)\)")


@dataclass(frozen=True)
class StandIns:
    """Makes stand-ins of `scale` times the real sizes, from samples of SNLI's rows and of JPEGs."""

    rows: Sequence[Row]
    photos: Sequence[Path]
    scale: float

    def write_downloads(self, folder: Path) -> None:
        def path(name: str) -> Path:
            return folder / CATALOGUE[name].download.name

        folder.mkdir(parents=True)
        with _archive(path("snli:train")) as archive:
            archive.writestr("__MACOSX/snli_1.0/._README.txt", b"\0")
            for split, count in _PAIRS.items():
                rows = self._snli(split, count)
                _add(archive, f"snli_1.0/snli_1.0_{split}.jsonl", map(_json_line, rows))
        hard = itertools.islice(self._snli("test", _PAIRS["test"]), self._scaled(_HARD_PAIRS))
        path("snli:hard").write_bytes(b"".join(map(_json_line, hard)))
        with _archive(path("breaking_nli")) as archive:
            _add(archive, "data/dataset.jsonl", map(_json_line, self._lexical()))
        with _archive(path("glove.840B.300d")) as archive:
            _add(archive, "glove.840B.300d.txt", self._vectors())
        _write_vgg19(path("vgg19"))

    def write_photos(self, folder: Path) -> None:
        """Bytes after a JPEG's end make each copy a new photo to the cache."""
        folder.mkdir()
        for number in tracked("Writing photos", range(self._scaled(_PHOTOS))):
            content = self.photos[number % len(self.photos)].read_bytes()
            (folder / f"{number}.jpg").write_bytes(content + str(number).encode())

    def _scaled(self, count: int) -> int:
        return max(round(self.scale * count), 10)

    def _snli(self, split: str, pairs: int) -> Iterator[Row]:
        """Three hypotheses for each caption, with a rare word in each sentence to make it new."""
        chance, left = random.Random(split), self._scaled(pairs)
        while left:
            photo = chance.randrange(self._scaled(_PHOTOS))
            caption = f"{photo}.jpg#{chance.randrange(5)}"
            if chance.random() < _WITHOUT_PHOTO:
                caption = f"vg_len{photo}"  # As for the premises from Visual Genome.
            premise = _varied(chance.choice(self.rows), "sentence1", chance)
            for row in chance.choices(self.rows, k=min(3, left)):
                label = "-" if chance.random() < _WITHOUT_LABEL else row["gold_label"]
                left -= label != "-"
                yield {
                    "annotator_labels": [row["gold_label"]],
                    "captionID": caption,
                    "gold_label": label,
                    "pairID": f"{caption}r{left}",
                    **premise,
                    **_varied(row, "sentence2", chance),
                }

    def _lexical(self) -> Iterator[Row]:
        """Training premises with no photo's name, each against itself with another noun."""
        chance, training = random.Random(0), self._snli("train", _PAIRS["train"])
        for number, row in zip(range(self._scaled(_LEXICAL_PAIRS)), training, strict=False):
            yield {
                "sentence1": row["sentence1"],
                "category": "synthetic",
                "gold_label": "contradiction",
                "annotator_labels": ["contradiction"] * 3,
                "pairID": number,
                "sentence2": _varied(row, "sentence1", chance)["sentence1"],
            }

    def _vectors(self) -> Iterator[bytes]:
        """GloVe's lines. As in the real file, a word may hold spaces or come twice."""
        draws = np.random.default_rng(0).normal(0, 0.35, (1000, 300))
        vectors = [" ".join(f"{x:.5g}" for x in draw) for draw in draws]
        text = " ".join(f"{row['sentence1']} {row['sentence2']}" for row in self.rows)
        known = dict.fromkeys(re.findall(r"\w+|\S", text))
        words = itertools.chain(known, [". . .", "."], map(_made_up_word, itertools.count()))
        for _, word, vector in zip(range(self._scaled(_VECTORS)), words, itertools.cycle(vectors)):
            yield f"{word} {vector}\n".encode()


def _varied(row: Row, sentence: str, chance: random.Random) -> Row:
    """A sentence and its two parses, with a made-up word in place of one of its nouns."""
    keys = [sentence, f"{sentence}_binary_parse", f"{sentence}_parse"]
    nouns = _NOUN.findall(row[keys[-1]])
    old = f" {chance.choice(nouns)}" if nouns else "\0"
    new = f" {_made_up_word(chance.randrange(_RARE_WORDS))}"
    return {key: row[key].replace(old, new) for key in keys}


def _made_up_word(number: int) -> str:
    return "z" + str(number).translate(str.maketrans("0123456789", "aeioublmnr"))


def _json_line(row: Row) -> bytes:
    return f"{json.dumps(row)}\n".encode()


def _archive(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


def _add(archive: zipfile.ZipFile, name: str, lines: Iterator[bytes]) -> None:
    with archive.open(name, "w", force_zip64=True) as file, progress(name, None) as advance:
        while block := list(itertools.islice(lines, 1000)):
            file.write(b"".join(block))
            advance(len(block))


def _write_vgg19(path: Path) -> None:
    """Random weights, in the HDF5 layout of Keras 1 that the real file has."""
    generator, channels = np.random.default_rng(0), 3
    layers: dict[str, dict[str, np.ndarray]] = {}
    for block, (filters, convolutions) in enumerate(_VGG19_BLOCKS, 1):
        for number in range(1, convolutions + 1):
            name, spread = f"block{block}_conv{number}", (2 / (9 * channels)) ** 0.5
            kernel = spread * generator.standard_normal((3, 3, channels, filters), np.float32)
            layers[name] = {f"{name}_W_1:0": kernel, f"{name}_b_1:0": np.zeros(filters, np.float32)}
            channels = filters
        layers[f"block{block}_pool"] = {}
    with h5py.File(path, "w") as file:
        file.attrs["layer_names"] = np.array(list(layers), "S")
        for name, weights in layers.items():
            group = file.create_group(name)
            group.attrs["weight_names"] = np.array(list(weights), "S")
            group.update(weights)
