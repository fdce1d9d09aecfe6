"""Computes the statistics that `data check` reports for a file."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from keras_nli.console import progress
from keras_nli.data.pair import Pair
from keras_nli.data.photos import PhotoFolder, photo_problem
from keras_nli.data.reader import PairReader
from keras_nli.data.scripts import CHINESE_OR_JAPANESE

_EXAMPLES = 5
# Chinese and Japanese count by character, as they are tokenized.
_WORD = re.compile(rf"[{CHINESE_OR_JAPANESE}]|[^\s{CHINESE_OR_JAPANESE}]+")


def summarise(reader: PairReader, photos: PhotoFolder | None = None) -> dict[str, Any]:
    """Counts of pairs, skips, labels, lengths, repeats and, given their folder, photos."""
    labels: Counter[str | None] = Counter()
    lengths: dict[str, Counter[int]] = {"premise": Counter(), "hypothesis": Counter()}
    seen: dict[int, tuple[str | None, ...]] = {}
    duplicates = 0
    conflicts: list[str] = []
    for pair in reader:
        labels[pair.label] += 1
        lengths["premise"][_words(pair.premise)] += 1
        lengths["hypothesis"][_words(pair.hypothesis)] += 1
        # With another photo, the same sentences are another pair and may have another label.
        key = hash((pair.premise, pair.hypothesis, pair.image))
        earlier = seen.get(key, ())
        if pair.label in earlier:
            duplicates += 1
        else:
            seen[key] = (*earlier, pair.label)
            if earlier:
                conflicts.append(pair.id)
        if photos:
            photos.learn(pair)
    summary = {
        "pairs": labels.total(),
        "skipped": reader.skipped.total(),
        "skipped_by_reason": dict(reader.skipped),
        "labels": {label: count for label, count in labels.most_common() if label is not None},
        "unlabelled": labels[None],
        "words": {sentence: _spread(counts) for sentence, counts in lengths.items()},
        "duplicates": duplicates,
        "conflicts": len(conflicts),
        "conflict_examples": conflicts[:_EXAMPLES],
    }
    return summary | ({"photos": _photo_summary(reader, photos)} if photos else {})


def _words(sentence: str) -> int:
    return len(sentence.split() if sentence.isascii() else _WORD.findall(sentence))


def _spread(lengths: Counter[int]) -> dict[str, int]:
    ordered = sorted(lengths.elements()) or [0]
    return {"min": ordered[0], "median": ordered[len(ordered) // 2], "max": ordered[-1]}


def _photo_summary(pairs: Iterable[Pair], photos: PhotoFolder) -> dict[str, Any]:
    uses: Counter[Any] = Counter()
    missing: set[str] = set()
    for pair in pairs:
        if path := photos.find(pair):
            uses[path] += 1
        elif pair.image:
            missing.add(str(pair.image))
    corrupt = {}
    with progress("Checking photos", len(uses)) as advance:
        for path in uses:
            if problem := photo_problem(path):
                corrupt[path] = problem
            advance()
    return {
        "pairs_with_photo": sum(count for path, count in uses.items() if path not in corrupt),
        "usable": len(uses) - len(corrupt),
        "missing": len(missing),
        "missing_examples": sorted(missing)[:_EXAMPLES],
        "corrupt": {str(path): problem for path, problem in corrupt.items()},
    }
