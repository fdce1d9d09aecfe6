"""Pretrains a model's word-to-photo matcher on captions, before training on pairs."""

import math
from collections import defaultdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_nli.console import notice, progress
from keras_nli.layers import RegionNormalization
from keras_nli.models.photo_evidence import MATCHER, MATCHER_WORDS, learns_from_captions
from keras_nli.training.dataset.batching import prefetched
from keras_nli.training.dataset.photo_features import Photos
from keras_nli.training.dataset.preparation import Captions

_PHOTOS_IN_A_BATCH = 128
_CAPTIONS_OF_A_PHOTO = 5  # Each epoch samples at most this many of a photo's captions.
_LEARNING_RATE = 5e-3
_WEIGHT_DECAY = 0.05


def freeze_matcher(model: keras.Model) -> None:
    """Freeze the matcher, since training on the pairs would degrade what it learned."""
    model.get_layer(MATCHER).trainable = False


def has_frozen_matcher(model: keras.Model) -> bool:
    return learns_from_captions(model) and not model.get_layer(MATCHER).trainable


def learn_from_captions(
    model: keras.Model, captions: Captions, photos: Photos, epochs: int, seed: int
) -> None:
    """Train the model's matcher, and its word vectors if they are not pretrained."""
    rows_by_photo: dict[str, list[int]] = defaultdict(list)
    for row, key in enumerate(photos.keys["captions"]):
        rows_by_photo[key].append(row)
    keys, random = list(rows_by_photo), np.random.default_rng(seed)
    batches_in_an_epoch = math.ceil(len(keys) / _PHOTOS_IN_A_BATCH)
    batches = (
        {keys[i]: random.permutation(rows_by_photo[keys[i]])[:_CAPTIONS_OF_A_PHOTO] for i in chosen}
        for _ in range(epochs)
        for chosen in np.array_split(random.permutation(len(keys)), batches_in_an_epoch)
    )

    def tensors(batch: dict[str, np.ndarray]) -> list[np.ndarray]:
        ids = captions.inputs.batch(np.concatenate(list(batch.values())))["hypothesis_words"]
        photo_of_caption = np.repeat(np.arange(len(batch)), [len(rows) for rows in batch.values()])
        return [ids, photos.cache.read(list(batch)), photo_of_caption.astype(np.int32)]

    trainer, losses = _Trainer(model, steps=epochs * batches_in_an_epoch), []
    with progress("Learning from captions", epochs * batches_in_an_epoch) as advance:
        for _, batch in prefetched(tensors, batches):
            losses.append(float(trainer.step(*batch)))
            advance(1, f"loss {losses[-1]:.3f}")
    trainer.copy_to(model)
    notice(
        f"Learned from the captions of {len(keys):,} photos: the loss fell from {losses[0]:.2f} to "
        f"{np.mean(losses[-batches_in_an_epoch:]):.2f}."
    )


class _Trainer:
    """Trains float32 copies of the layers, on one device, however the model itself is run."""

    def __init__(self, model: keras.Model, steps: int) -> None:
        self.words, self.matcher = (_copy(model.get_layer(n)) for n in (MATCHER_WORDS, MATCHER))
        self.standardise = [_copy(x) for x in model.layers if isinstance(x, RegionNormalization)]
        self.weights = [*self.words.trainable_weights, *self.matcher.trainable_weights]
        rate = keras.optimizers.schedules.CosineDecay(_LEARNING_RATE, steps)
        self.optimizer = keras.optimizers.AdamW(rate, _WEIGHT_DECAY)
        self.optimizer.build(self.weights)
        signature = [
            tf.TensorSpec([None, None], tf.int32),
            tf.TensorSpec(model.input["image"].shape, tf.float16),
            tf.TensorSpec([None], tf.int32),
        ]
        self.step = tf.function(self._step, signature, autograph=False)

    def copy_to(self, model: keras.Model) -> None:
        for layer in (self.words, self.matcher):
            model.get_layer(layer.name).set_weights(layer.get_weights())

    def _step(self, ids: tf.Tensor, regions: tf.Tensor, photo_of_caption: tf.Tensor) -> tf.Tensor:
        regions = tf.cast(regions, tf.float32)
        for layer in self.standardise:
            regions = layer(regions)
        # Captions repeat a few words, so each distinct word is projected only once.
        places = tf.where(ids > 0)
        distinct, occurrences = tf.unique(tf.gather_nd(ids, places))
        with tf.GradientTape() as tape:
            words = self.matcher.project_words(self.words(distinct), training=True)
            captions = tf.math.unsorted_segment_sum(
                tf.gather(words, occurrences), places[:, 0], tf.shape(ids)[0]
            )
            photos = self.matcher.project_photos(regions, training=True)
            describes = tf.one_hot(photo_of_caption, tf.shape(regions)[0])
            loss = self.matcher.caption_loss(captions, photos, describes)
        self.optimizer.apply(tape.gradient(loss, self.weights), self.weights)
        return loss


def _copy(layer: keras.layers.Layer) -> Any:
    copy = type(layer).from_config({**layer.get_config(), "dtype": "float32", "trainable": True})
    if not copy.built:
        copy.build_from_config(layer.get_build_config())
    copy.set_weights(layer.get_weights())
    return copy
