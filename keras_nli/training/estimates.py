"""Estimates the disk and the time that training will take, from sizes alone.

Time is the arithmetic of the model's matrices, over this CPU's speed at one large product.
"""

import math
import shutil
import timeit
from collections.abc import Iterator, Sequence
from itertools import islice

import keras
import numpy as np
import tensorflow as tf
from rich.filesize import decimal

from keras_nli import console, storage
from keras_nli.data import corpora
from keras_nli.data.photos import PhotoFolder
from keras_nli.data.reader import PairReader
from keras_nli.images.named_backbones import known_operations, known_shape
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.readers import training_sources
from keras_nli.storage import hub
from keras_nli.training.dataset.input_files import everything_read
from keras_nli.training.plan import Plan

# A file with more pairs than this is not read to its end.
_MOST_COUNTED = 10_000
_TOKENS_A_PAIR = 24  # As in SNLI, for a corpus that is not here yet.
# What the element-wise work on a token costs, in the operations of a matrix product.
_OVERHEAD = 4e6
# The model, and two checkpoints that each hold its weights, its best ones and Adam's two moments.
_COPIES_IN_A_RUN, _MOMENTS_IN_A_RUN = 5, 4
_PREPARED_BYTES_A_PAIR = 500


def operations_a_token(model: keras.Model) -> int:
    """A product and a sum for each weight of a matrix, and twice that again for its gradients."""
    kernels = (weight for weight in model.weights if weight.name.endswith("kernel"))
    return sum((6 if kernel.trainable else 2) * math.prod(kernel.shape) for kernel in kernels)


def estimate(plans: Sequence[Plan]) -> str:
    """What a dry run says of the cost of one model, or of an ensemble's members."""
    recipe = plans[0].recipe
    if recipe.data.single_texts:
        return "A classifier trains in seconds, once its teacher and encoder have read the texts."
    pairs, tokens = _epoch(recipe)
    with_photos = next((plan.recipe for plan in plans if "image" in plan.tensors), None)
    folder = str(with_photos.images.folder) if with_photos else ""
    photos = 0 if not folder or corpora.is_named(folder) else _count_photos(folder)
    read = {name for plan in plans for name in everything_read(plan.recipe) if name}
    shape = with_photos and known_shape(with_photos.images)

    sizes = {
        "downloads": corpora.bytes_to_fetch(read),
        "photo features": photos * 2 * math.prod(shape) if shape else 0,
        "the run and its prepared pairs": sum(_run_bytes(plan, pairs or 0) for plan in plans),
    }
    parts = ", ".join(f"{decimal(size)} for {name}" for name, size in sizes.items() if size)
    free = decimal(shutil.disk_usage(storage.cache_folder()).free)
    lines = [f"Disk: about {decimal(sum(sizes.values()))} ({parts}). The cache has {free} free."]

    unknown = ["hf:// downloads"] if any(name.startswith(hub.HUB) for name in read) else []
    if not tf.config.get_visible_devices("GPU"):
        speed, times = _operations_a_second(), []
        if with_photos and photos and (a_photo := known_operations(with_photos.images)):
            times.append(f"{_duration(photos * a_photo / speed)} for {photos:,} photos, once")
        a_pair = tokens * sum(plan.operations_a_token + _OVERHEAD for plan in plans) / speed
        per = "an epoch" if pairs else f"for each {_MOST_COUNTED:,} pairs of an epoch"
        times.append(f"{_duration((pairs or _MOST_COUNTED) * a_pair)} {per}")
        lines.append(f"Time on this CPU, very roughly: {', and '.join(times)}.")
    unknown += _left_out(recipe, with_photos)
    return "\n".join([*lines, *([f"Not counted: {', '.join(unknown)}."] if unknown else [])])


def _left_out(recipe: Recipe, with_photos: Recipe | None) -> Iterator[str]:
    if with_photos and not known_shape(with_photos.images):
        yield "the photos' features"
    if recipe.train.teacher:
        yield "the teacher's work and pairs"


def _epoch(recipe: Recipe) -> tuple[int | None, float]:
    """The pairs of an epoch, unless they are too many to count now, and the tokens in a pair."""
    counts, lengths = list[float | None](), list[float]()
    for source in training_sources(recipe.data):
        if corpora.is_named(source.path):
            count = corpora.pairs_in(str(source.path))
            lengths.append(_TOKENS_A_PAIR)
        else:
            with console.recording():
                reader = PairReader(source, labelled=None, inputs=recipe.data.inputs)
                first = list(islice(reader, _MOST_COUNTED + 1))
            count = len(first) if len(first) <= _MOST_COUNTED else None
            characters = sum(len(pair.premise) + len(pair.hypothesis) for pair in first)
            lengths.append(characters / 4.3 / max(len(first), 1))
        counts.append(count and source.weight * count)
    total = round(sum(filter(None, counts))) if all(counts) else None
    return total, min(float(np.mean(lengths)), 2 * recipe.text.max_tokens)


def _count_photos(folder: str) -> int:
    return PhotoFolder(corpora.resolve(folder)).count()


def _run_bytes(plan: Plan, pairs: int) -> int:
    text = plan.recipe.text
    vectors = text.extra_words * text.width if text.vectors else 0
    trained = (plan.parameters or 0) + vectors
    numbers = _COPIES_IN_A_RUN * (plan.all_weights or trained) + _MOMENTS_IN_A_RUN * trained
    return 4 * numbers + _PREPARED_BYTES_A_PAIR * pairs


def _operations_a_second() -> float:
    side = 768
    matrix = np.ones((side, side), np.float32)
    return 2 * side**3 / min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=5))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
