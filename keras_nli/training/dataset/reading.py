"""Reads a recipe's files, and splits their pairs into those to train and to validate on."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from keras_nli.console import notice
from keras_nli.data.labels import THREE_CLASSES, meaning
from keras_nli.data.pair import Pair
from keras_nli.data.reader import PairReader
from keras_nli.data.source import Source
from keras_nli.data.split import Link, all_links, links
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Data, Recipe, Train
from keras_nli.runs import upgrade
from keras_nli.runs.folder import FORMAT
from keras_nli.runs.readers import (
    numbers_to_keep,
    reader_for,
    test_sources,
    training_sources,
    validation_source,
)
from keras_nli.training.dataset.photo_selection import PhotoSelection

# In training, a pair's `extra` holds only this key: the position of its source in `data.train`.
SOURCE = "source"
# An unexpected class with a smaller share of the pairs than this is treated as a mistake.
_RARE = 0.01


@dataclass(frozen=True)
class Rules:
    """How a run's files are read and split. A resumed run keeps the rules that it started with.

    Attributes:
        first_format: The format in which the run was started.
        numbers: The class of each integer label, if that must not be decided afresh.
    """

    first_format: int = FORMAT
    numbers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """All the pairs that a recipe names for training.

    Attributes:
        numbered_labels: The class of each integer label in the training files.
        unlabelled: The pairs for a teacher to label.
        captions: Each caption as a hypothesis, with its photo.
    """

    labels: list[str]
    numbered_labels: dict[str, str]
    train: list[Pair]
    validation: list[Pair]
    unlabelled: list[Pair]
    captions: list[Pair]


def read_recipe_pairs(recipe: Recipe, rules: Rules, limit: int | None = None) -> Reading:
    """Read and split the recipe's pairs, or only the first `limit` of each file."""
    data, selection = recipe.data, PhotoSelection(recipe, limit)

    def read(source: Source, reader: PairReader, extra: dict[str, int]) -> list[Pair]:
        pairs = labelled_pairs(reader, extra, limit)
        skips = "".join(f"; skipped {rows:,} ({why})" for why, rows in reader.skipped.items())
        notice(f"{source.path}: {len(pairs):,} pairs{skips}.")
        return selection.required(pairs, str(source.path))

    parts, numberings = [], []
    for position, source in enumerate(training_sources(data, rules.numbers)):
        reader = PairReader(source, accepted=data.labels, inputs=data.inputs)
        parts.append((source, read(source, reader, {SOURCE: position})))
        _refuse_rare_strays(source, reader, parts[-1][1])
        numberings.append(numbers_to_keep(reader, data))
    train = _mixed(parts, data)
    labels, numbered = _classes(recipe, train), _agreed(numberings)

    only_held_out: set[Link] = set()
    if given := validation_source(data, numbered):
        validation = read(given, PairReader(given, accepted=labels, inputs=data.inputs), {})
    else:
        train, validation, only_held_out = _hold_out(train, recipe, rules)

    def unseen(pairs: list[Pair], kind: str) -> list[Pair]:
        kept = [pair for pair in pairs if only_held_out.isdisjoint(links(pair))]
        if len(kept) < len(pairs):
            notice(f"Left out {len(pairs) - len(kept):,} {kind} that held-out pairs share.")
        return kept

    files = recipe.train.distillation.unlabelled
    unlabelled = [pair for file in files for pair in _unlabelled(file, data, limit)]
    reading = Reading(
        labels,
        numbered,
        train=_as_model_reads(selection.disjoint(train, validation), data),
        validation=_as_model_reads(validation, data),
        unlabelled=unseen(unlabelled, "unlabelled pairs with sentences or photos"),
        captions=unseen(selection.captions(validation), "captions with sentences or photos"),
    )
    _warn_of_overlaps(data, reading, limit)
    return reading


def labelled_pairs(
    reader: PairReader, extra: dict[str, int], limit: int | None = None
) -> list[Pair]:
    """The reader's pairs. To save memory, all share one `extra` in place of their other columns."""
    pairs = [replace(pair, extra=extra) for pair in islice(reader, limit)]
    if not pairs:
        raise UserError(f"{reader.path} holds no labelled pairs.")
    return pairs


def in_usual_order(labels: Iterable[str]) -> list[str]:
    """Sort distinct labels: entailment, neutral and contradiction, then others alphabetically."""
    distinct = set(labels)
    usual = [label for label in THREE_CLASSES if label in distinct]
    return usual + sorted(distinct - set(usual))


def _mixed(parts: Sequence[tuple[Source, list[Pair]]], data: Data) -> list[Pair]:
    """The pairs of all the sources. A class has the name that the first to use it gives it."""
    if len(parts) == 1 or data.labels:
        return [pair for _, pairs in parts for pair in pairs]
    names: dict[str, str] = {}
    mixed, classes = [], []
    for _, pairs in parts:
        own = dict.fromkeys(str(pair.label) for pair in pairs)
        renamed = {label: names.setdefault(meaning(label), label) for label in own}
        classes.append(set(renamed.values()))
        mixed += [
            pair if (name := renamed[str(pair.label)]) == pair.label else replace(pair, label=name)
            for pair in pairs
        ]
    widest = max(classes, key=len)
    # Sources of one class each, such as a file of positives and one of negatives, do not clash.
    for (source, _), own_classes in zip(parts, classes, strict=True):
        if len(widest) > 1 and not own_classes <= widest:
            other = parts[classes.index(widest)][0]
            raise UserError(
                f"{source.path} has the classes {in_usual_order(own_classes)}, but {other.path} "
                f"has {in_usual_order(widest)}. Give a source the other's classes, as in "
                "{path: FILE, label_map: {neutral: not_entailment, contradiction: not_entailment}}."
                " If all of them are meant, list them in data.labels."
            )
    return mixed


def _agreed(numberings: Sequence[dict[str, str]]) -> dict[str, str]:
    """The class of each integer label, or nothing if the sources number their classes otherwise."""
    merged = {number: name for numbering in numberings for number, name in numbering.items()}
    return merged if all(each.items() <= merged.items() for each in numberings) else {}


def _classes(recipe: Recipe, train: list[Pair]) -> list[str]:
    found = {str(pair.label) for pair in train}
    if len(found) < 2:
        raise UserError(f"data.train has only the label '{train[0].label}'. It takes two to learn.")
    labels = recipe.data.labels or in_usual_order(found)
    named_weights(recipe.train, labels)
    return labels


def named_weights(settings: Train, labels: list[str]) -> list[float] | None:
    """Each label's weight in `train.class_weights`, or None if that is `balanced`."""
    given = settings.class_weights or {}
    if not isinstance(given, dict):
        return None
    if unknown := sorted(set(given) - set(labels)):
        raise UserError(f"train.class_weights names {unknown}, but the labels are {labels}.")
    return [given.get(label, 1.0) for label in labels]


def _refuse_rare_strays(source: Source, reader: PairReader, pairs: list[Pair]) -> None:
    counts = Counter(pair.label for pair in pairs)
    for name, place in reader.strays.items():
        if counts[name] == 1 or 0 < counts[name] < _RARE * len(pairs):
            raise UserError(
                f"{reader.path}, {place}: '{name[:60]}' is not one of the usual classes, and is "
                f"the label of only {counts[name]:,} of {len(pairs):,} pairs. Correct it, give its "
                f"class with {source.how_to('label_map', name[:60], 'CLASS')} (the class '-' "
                f"skips it), or list every class with {source.how_to('labels')}."
            )


def _hold_out(
    pairs: list[Pair], recipe: Recipe, rules: Rules
) -> tuple[list[Pair], list[Pair], set[Link]]:
    """The training pairs, the validation pairs, and the sentences and photos of those alone."""
    hold_out = upgrade.hold_out_of(rules.first_format)
    train, validation = hold_out(pairs, recipe.data.validation_share, recipe.seed)
    left_out = len(pairs) - len(train) - len(validation)
    more = f", and left out {left_out:,} that would link them to training" if left_out else ""
    notice(f"Held out {len(validation):,} pairs for validation{more}.")
    if upgrade.keeps_old_reading(rules.first_format):
        return train, validation, set()
    held, trained = all_links(validation), all_links(train)
    if not held.isdisjoint(trained):
        notice(
            "The same few sentences recur in most pairs, so validation shares some with training. "
            "To measure on unseen ones, give such pairs as data.validation."
        )
    return train, validation, held - trained


def _unlabelled(file: str, data: Data, limit: int | None) -> list[Pair]:
    pairs = list(islice(reader_for(Source(file, key=None), data, None, inputs=data.inputs), limit))
    usable = [pair for pair in pairs if all(getattr(pair, name) for name in data.inputs)]
    if len(usable) < len(pairs):
        notice(f"{file}: skipped {len(pairs) - len(usable):,} (an empty sentence).")
    return [replace(pair, extra={}) for pair in usable]


def _as_model_reads(pairs: list[Pair], data: Data) -> list[Pair]:
    if "premise" in data.inputs:
        return pairs
    return [replace(x, premise="", premise_parse=None, premise_binary_parse=None) for x in pairs]


def _warn_of_overlaps(data: Data, reading: Reading, limit: int | None) -> None:
    """Warn of each validation or test set that shares pairs with the training set."""

    def sentences(pair: Pair) -> int:
        return hash(tuple(getattr(pair, name).casefold() for name in data.inputs))

    photos: dict[int, set[object]] = {}
    for pair in reading.train + reading.unlabelled:
        photos.setdefault(sentences(pair), set()).add(pair.image)

    def seen_before(pair: Pair) -> bool:
        """Whether the pair is in the training set. With another photo, it is a different pair."""
        seen = photos.get(sentences(pair), set())
        return bool(seen) and (not pair.image or pair.image in seen or None in seen)

    sets: dict[str, Iterable[Pair]] = {
        str(data.validation or "The validation set"): reading.validation
    }
    for source in test_sources(data).values():
        sets[str(source.path)] = islice(reader_for(source, data, None, inputs=data.inputs), limit)
    for name, pairs in sets.items():
        if shared := sum(map(seen_before, pairs)):
            notice(f"Warning: {name} shares {shared:,} of its pairs with the training set.")
