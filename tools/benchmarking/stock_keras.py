"""ESIM and IEMLRN as a careful user would write them from stock Keras layers, with `fit`."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from benchmarking import ours
from benchmarking.workload import BATCH_SIZE, BaselineText, Rounds, Workload, pad, timed
from keras_nli.training import preflight
from keras_nli.training.dataset.training_data import prepare_data


def _max(x: Any, mask: Any) -> Any:
    return ops.max(ops.where(mask[..., None], x, -1e9), axis=1)


def _softmax(scores: Any, mask: Any) -> Any:
    return ops.softmax(ops.where(mask, scores, -1e9))


def esim(words: int, units: int = 300) -> keras.Model:
    ids = [keras.Input((None,), dtype="int64") for _ in range(2)]
    embed, drop = layers.Embedding(words, units), layers.Dropout(0.5)
    encode, compose = (
        layers.Bidirectional(layers.LSTM(units, return_sequences=True)) for _ in range(2)
    )
    project = layers.Dense(units, "relu")

    masks = [ops.not_equal(x, 0) for x in ids]
    a, b = (encode(drop(embed(x)), mask=mask) for x, mask in zip(ids, masks, strict=True))
    pooled = []
    for x, other, mask, other_mask in [(a, b, *masks), (b, a, *masks[::-1])]:
        aligned = _softmax(ops.einsum("bid,bjd->bij", x, other), other_mask[:, None]) @ other
        compared = project(ops.concatenate([x, aligned, x - aligned, x * aligned], -1))
        v = compose(drop(compared), mask=mask)
        pooled += [_max(v, mask), layers.GlobalAveragePooling1D()(v, mask=mask)]
    hidden = layers.Dense(units, "tanh")(drop(ops.concatenate(pooled, -1)))
    return keras.Model(tuple(ids), layers.Dense(3, "softmax")(drop(hidden)))


def iemlrn(inputs: dict[str, Any], words: int, d: int = 200) -> keras.Model:
    drop, embed = layers.Dropout(0.4), layers.Embedding(words, 300, trainable=False)
    letters, spell = (
        layers.Embedding(100, 8),
        layers.Conv2D(100, (1, 5), padding="same", activation="relu"),
    )
    project, gru = layers.Dense(d), layers.GRU(d, return_sequences=True)
    grams = [layers.Conv1D(d, k, padding="same", activation="tanh") for k in (1, 2, 3)]

    sentences = []
    for side in ("premise", "hypothesis"):
        mask = ops.not_equal(inputs[f"{side}_words"], 0)
        features = [
            embed(inputs[f"{side}_words"]),
            ops.max(spell(letters(inputs[f"{side}_characters"])), axis=2),
            ops.one_hot(inputs[f"{side}_tags"], 47),
            *(
                ops.cast(inputs[f"{side}_{flag}"], "float32")[..., None]
                for flag in ("exact_match", "antonym")
            ),
        ]
        lexical = ops.where(mask[..., None], project(drop(ops.concatenate(features, -1))), 0.0)
        phrase = layers.Maximum()([gram(lexical) for gram in grams])
        sentences.append(([lexical, phrase, gru(phrase, mask=mask)], mask))

    image, relation, outputs = drop(inputs["image"]), None, []
    for level in range(3):
        keys = layers.Dense(d, use_bias=False)(image)
        candidate, keep, take = (layers.Dense(d, a) for a in ("tanh", "sigmoid", "sigmoid"))
        attend, score = layers.Dense(50), layers.Dense(1, use_bias=False)
        guide = 0 if relation is None else layers.Dense(50, use_bias=False)(relation)[:, None]
        vectors = []
        for levels, mask in sentences:
            x = levels[level]
            seen = ops.softmax(ops.tanh(ops.einsum("bid,bjd->bij", x, keys))) @ image
            u = ops.concatenate([x, seen], -1)
            fused = keep(u) * x + take(u) * candidate(u)
            weights = _softmax(score(ops.sigmoid(attend(fused) + guide))[..., 0], mask)
            attended = ops.einsum("bi,bid->bd", weights, fused)
            vectors.append(ops.concatenate([attended, _max(fused, mask), _max(x, mask)], -1))
        p, h = vectors
        relation = ops.relu(ops.concatenate([p, h, h - p, h * p], -1))
        outputs.append(layers.Dense(3, "softmax")(drop(layers.Dense(200, "relu")(drop(relation)))))
    return keras.Model(inputs, tuple(outputs))


def _fit(model: keras.Model, batches: Callable[[], Iterator[Any]], steps: int, size: int) -> Rounds:
    def spec(x: np.ndarray) -> tf.TensorSpec:
        return tf.TensorSpec((x.shape[1:] and [None, None, *x.shape[2:]]) or [None], x.dtype)

    stream = batches()
    signature = tf.nest.map_structure(spec, next(stream))
    dataset = tf.data.Dataset.from_generator(
        lambda: itertools.islice(stream, steps), output_signature=signature
    )

    def one_round() -> dict[str, float]:
        model.fit(dataset.prefetch(1), steps_per_epoch=steps, shuffle=False, verbose=0)
        return {"pairs": steps * size}

    return timed(one_round)


def train_esim(workload: Workload) -> Rounds:
    text = BaselineText(workload.train)
    model = esim(text.words)
    model.compile(
        keras.optimizers.Adam(4e-4, global_clipnorm=10), "sparse_categorical_crossentropy"
    )

    def batches() -> Iterator[Any]:
        for rows in text.batches(bucketed=False):
            sides = zip(*(text.train[row] for row in rows), strict=True)
            yield tuple(map(pad, sides)), text.gold[rows]

    return _fit(model, batches, workload.pairs_per_round // BATCH_SIZE, BATCH_SIZE)


def train_iemlrn(workload: Workload) -> Rounds:
    """Train on our encoded text and feature cache, so that only the model and the loop differ."""
    recipe = ours.iemlrn_recipe(workload, "stock")
    data = prepare_data(preflight.check([recipe])[0])
    corpus, store = data.corpus, data.store
    assert store is not None
    size, random = recipe.train.batch_size, np.random.default_rng(0)

    def batches() -> Iterator[Any]:
        while True:
            rows = random.choice(len(corpus.train.gold), size, replace=False)
            photos = (corpus.train.photos[row] for row in rows)
            image = store.read([photo.features if photo else None for photo in photos])
            yield (
                {**corpus.train.inputs.batch(rows), "image": image},
                (corpus.train.gold[rows],) * 3,
            )

    inputs = {
        name: keras.Input(
            x.shape[1:] if name == "image" else (None, *x.shape[2:]),
            dtype="float32" if name == "image" else "int32",
            name=name,
        )
        for name, x in next(batches())[0].items()
    }
    model = iemlrn(inputs, len(corpus.vectors))
    model.compile(
        keras.optimizers.Adam(1e-4, global_clipnorm=5), ("sparse_categorical_crossentropy",) * 3
    )
    return _fit(model, batches, workload.pairs_per_round // size, size)
