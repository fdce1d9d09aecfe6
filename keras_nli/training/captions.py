"""Pretrains a model's word-to-photo matcher on captions, before training on pairs."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_nli.console import notice, progress
from keras_nli.images.features import FeatureStore
from keras_nli.layers import RegionNormalization, WordEmbedding, WordRegionMatch
from keras_nli.recipe.schema import Recipe
from keras_nli.training.dataset.batching import prefetched
from keras_nli.training.dataset.preparation import Split

_PHOTOS_IN_A_BATCH = 128
_CAPTIONS_OF_A_PHOTO = 5  # Each epoch samples at most this many of a photo's captions.
_LEARNING_RATE = 5e-3
_WEIGHT_DECAY = 0.05


class CaptionLayers(NamedTuple):
    """The layers that captions teach: a matcher, and the word vectors that it reads."""

    words: WordEmbedding
    matcher: WordRegionMatch


def caption_layers(model: keras.Model) -> CaptionLayers | None:
    """Those layers of a model, or None if it does not learn from captions."""
    for matcher in _layers(model, WordRegionMatch):
        for words in _layers(model, WordEmbedding):
            if words.output is matcher.input[0]:
                return CaptionLayers(words, matcher)
    return None


def caption_recipe(recipe: Recipe) -> str:
    """The shipped recipe that learns from captions and reads the same inputs as this one."""
    return "grounded_custom" if "premise" in recipe.data.inputs else "visual_entailment_custom"


def freeze_matcher(model: keras.Model) -> None:
    """Freeze the matcher, since training on the pairs would degrade what it learned."""
    for matcher in _layers(model, WordRegionMatch):
        matcher.trainable = False


def has_frozen_matcher(model: keras.Model) -> bool:
    return any(not matcher.trainable for matcher in _layers(model, WordRegionMatch))


def learn_from_captions(
    model: keras.Model, captions: Split, store: FeatureStore, epochs: int, seed: int
) -> None:
    """Train the model's matcher, and its word vectors if they are not pretrained."""
    rows_by_photo: dict[Path, list[int]] = defaultdict(list)
    for row, photo in enumerate(filter(None, captions.photos)):  # Every caption has its photo.
        rows_by_photo[photo.features].append(row)
    keys, random = list(rows_by_photo), np.random.default_rng(seed)
    batches_in_an_epoch = math.ceil(len(keys) / _PHOTOS_IN_A_BATCH)
    batches = (
        {keys[i]: random.permutation(rows_by_photo[keys[i]])[:_CAPTIONS_OF_A_PHOTO] for i in chosen}
        for _ in range(epochs)
        for chosen in np.array_split(random.permutation(len(keys)), batches_in_an_epoch)
    )

    def tensors(batch: dict[Path, np.ndarray]) -> list[np.ndarray]:
        ids = captions.inputs.batch(np.concatenate(list(batch.values())))["hypothesis_words"]
        photo_of_caption = np.repeat(np.arange(len(batch)), [len(rows) for rows in batch.values()])
        return [ids, store.read(list(batch)), photo_of_caption.astype(np.int32)]

    # Float32 copies are trained, on one device, however the model itself is run.
    layers = caption_layers(model)
    assert layers
    copies, steps, losses = CaptionLayers(*map(_copy, layers)), epochs * batches_in_an_epoch, []
    step = _training_step(model, copies, steps)
    with progress("Learning from captions", steps) as advance:
        for _, batch in prefetched(tensors, batches):
            losses.append(float(step(*batch)))
            advance(1, f"loss {losses[-1]:.3f}")
    for layer, copy in zip(layers, copies, strict=True):
        layer.set_weights(copy.get_weights())
    notice(
        f"Learned from the captions of {len(keys):,} photos: the loss fell from {losses[0]:.2f} to "
        f"{np.mean(losses[-batches_in_an_epoch:]):.2f}."
    )


def _training_step(model: keras.Model, layers: CaptionLayers, steps: int) -> Any:
    words, matcher = layers
    standardise = list(map(_copy, _layers(model, RegionNormalization)))
    weights = [*words.trainable_weights, *matcher.trainable_weights]
    rate = keras.optimizers.schedules.CosineDecay(_LEARNING_RATE, steps)
    optimizer = keras.optimizers.AdamW(rate, _WEIGHT_DECAY)
    optimizer.build(weights)

    def step(ids: tf.Tensor, regions: tf.Tensor, photo_of_caption: tf.Tensor) -> tf.Tensor:
        regions = tf.cast(regions, tf.float32)
        for layer in standardise:
            regions = layer(regions)
        # Captions repeat a few words, so each distinct word is projected only once.
        places = tf.where(ids > 0)
        distinct, occurrences = tf.unique(tf.gather_nd(ids, places))
        with tf.GradientTape() as tape:
            projected = matcher.project_words(words(distinct), training=True)
            captions = tf.math.unsorted_segment_sum(
                tf.gather(projected, occurrences), places[:, 0], tf.shape(ids)[0]
            )
            photos = matcher.project_photos(regions, training=True)
            describes = tf.one_hot(photo_of_caption, tf.shape(regions)[0])
            loss = matcher.caption_loss(captions, photos, describes)
        optimizer.apply(tape.gradient(loss, weights), weights)
        return loss

    signature = [
        tf.TensorSpec([None, None], tf.int32),
        tf.TensorSpec(model.input["image"].shape, tf.float16),
        tf.TensorSpec([None], tf.int32),
    ]
    return tf.function(step, signature, autograph=False)


def _layers(model: keras.Model, kind: type) -> list[Any]:
    return [layer for layer in model.layers if isinstance(layer, kind)]


def _copy(layer: keras.layers.Layer) -> Any:
    copy = type(layer).from_config({**layer.get_config(), "dtype": "float32", "trainable": True})
    if not copy.built:
        copy.build_from_config(layer.get_build_config())
    copy.set_weights(layer.get_weights())
    return copy
