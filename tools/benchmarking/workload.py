"""Defines the data that every benchmarked system is given, and times its rounds."""

import itertools
import re
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keras_nli.data import corpora
from keras_nli.data.labels import THREE_CLASSES
from keras_nli.data.pair import Pair
from keras_nli.data.reader import PairReader
from keras_nli.encoders.tokenizers import library_tokenizer
from keras_nli.storage import hub

BATCH_SIZE = 32
SINGLE_PAIRS = 200

Rounds = Iterator[dict[str, float]]

_TOKEN = re.compile(r"\w+(?:[-/]\w+)*(?=n't)|n't|'\w+|\w+(?:[-/]\w+)*|\S")


@dataclass(frozen=True)
class Workload:
    train: str
    dev: str
    pairs_per_round: int
    folder: Path  # Temporary.
    exports: Path  # Kept, since each takes a while.

    def sample(self) -> list[Pair]:
        """The first development pairs: few enough for a large transformer."""
        return list(itertools.islice(PairReader(self.dev), self.pairs_per_round))

    def calibration(self) -> list[Pair]:
        """The pairs on which int8's ranges are measured."""
        pairs = list(PairReader(self.dev))
        return pairs[:: max(1, len(pairs) // 128)]

    def buckets(self, model: str) -> list[Pair]:
        """Evenly spaced batches of the development set, after sorting it by the model's subwords.

        Sorting a small sample would leave far more padding in its batches than a whole set has,
        which would handicap a system that computes its padding.
        """
        pairs = list(PairReader(self.dev))
        tokenizer = library_tokenizer(hub.read(hub.HUB + model, hub.TOKENIZER), limit=512)
        encoded = tokenizer.encode_batch([(pair.premise, pair.hypothesis) for pair in pairs])
        order = np.argsort([len(x.ids) for x in encoded], kind="stable")
        count = max(1, self.pairs_per_round // BATCH_SIZE)
        starts = [int((i + 0.5) / count * (len(pairs) - BATCH_SIZE)) for i in range(count)]
        return [pairs[row] for start in starts for row in order[start : start + BATCH_SIZE]]


def make_workload(train: str, dev: str, pairs: int, folder: Path, exports: Path) -> Workload:
    return Workload(str(corpora.resolve(train)), str(corpora.resolve(dev)), pairs, folder, exports)


def sentence_batches() -> np.ndarray:
    """Subword ids for SigLIP. It reads every position, so its time does not depend on the text."""
    return np.random.default_rng(0).integers(3, 32_000, (2, 16, 64), np.int32)


def photo_batches() -> np.ndarray:
    """Decoded photos for SigLIP."""
    return np.random.default_rng(0).integers(0, 256, (3, 4, 224, 224, 3)).astype(np.float32)


def timed(one_round: Callable[[], dict[str, float]]) -> Rounds:
    while True:
        wall, cpu = time.perf_counter(), time.process_time()
        work = one_round()
        yield {**work, "wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def peak_megabytes() -> float:
    return megabytes(resource.getrusage(resource.RUSAGE_SELF))


def megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


class BaselineText:
    """Tokenizes and batches text in plain Python, as the baselines' users would."""

    def __init__(self, train: str) -> None:
        pairs = [(p.premise, p.hypothesis, p.label) for p in PairReader(train)]
        counts = Counter(word for p, h, _ in pairs for word in _TOKEN.findall(f"{p} {h}"))
        self.ids = {word: i for i, (word, _) in enumerate(counts.most_common(), 4)}
        self.words = len(self.ids) + 4
        self.train = [(self.encode(p), self.encode(h)) for p, h, _ in pairs]
        self.gold = np.array([THREE_CLASSES.index(str(label)) for _, _, label in pairs])

    def encode(self, sentence: str) -> list[int]:
        return [2, *(self.ids.get(word, 1) for word in _TOKEN.findall(sentence)), 3]

    def encode_pairs(self, pairs: Sequence[Pair]) -> list[tuple[list[int], list[int]]]:
        return [(self.encode(pair.premise), self.encode(pair.hypothesis)) for pair in pairs]

    def batches(self, bucketed: bool, size: int = BATCH_SIZE) -> Iterator[np.ndarray]:
        """Endless training batches. Bucketing sorts the whole epoch, which pads least."""
        random = np.random.default_rng(0)
        while True:
            rows = random.permutation(len(self.train)).tolist()
            if bucketed:
                rows.sort(key=lambda row: tuple(map(len, self.train[row])))
            for start in random.permutation(range(0, len(rows), size)):
                yield np.array(rows[start : start + size])


def pad(sentences: Sequence[Sequence[int]]) -> np.ndarray:
    ids = np.zeros((len(sentences), max(map(len, sentences))), np.int64)
    for row, sentence in zip(ids, sentences, strict=True):
        row[: len(sentence)] = sentence
    return ids
