"""Builds a recipe's model."""

import gc
import math
from collections.abc import Sequence
from dataclasses import replace

import keras
import numpy as np

from keras_nli.backend.precision import dtype_policy
from keras_nli.encoders.encoder import Encoder
from keras_nli.encoders.fine_tuning import subword_variables
from keras_nli.images.named_backbones import known_shape
from keras_nli.layers import WordEmbedding
from keras_nli.models import Task, registry
from keras_nli.recipe.schema import Recipe
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import RESERVED
from keras_nli.text.sentence_vectors import Calibration
from keras_nli.text.tagger import TAG_IDS
from keras_nli.text.vocabulary import CHARACTER_IDS
from keras_nli.training.captions import freeze_matcher, has_frozen_matcher
from keras_nli.training.dataset.training_data import TrainingData
from keras_nli.training.distribution import Cluster
from keras_nli.training.global_state import seed_new_layers
from keras_nli.training.plan import Plan
from keras_nli.training.warm_start import EarlierRun


def sketch(recipe: Recipe, encoder: Encoder | None = None) -> keras.Model:
    """Build the model before any data is read, to check it and learn its inputs.

    A size that only the data or a loaded backbone can tell is the smallest possible, and a backbone
    that has not been opened may have a text tower.
    """
    unopened = recipe.images.backbone and not known_shape(recipe.images)
    task = Task(
        classes=len(recipe.data.labels) if recipe.data.labels else 3,
        words=len(RESERVED),
        word_width=recipe.text.width,
        characters=CHARACTER_IDS,
        tags=TAG_IDS,
        image_shape=(known_shape(recipe.images) or (1, 1)) if recipe.images.backbone else None,
        vocabulary=RESERVED,
        encoder=encoder and encoder.without_weights(),
        calibration=Calibration(1.0, 0.0) if unopened else None,
    )
    return _build(recipe, task, "float32")


def build_model(
    plan: Plan, data: TrainingData, cluster: Cluster, earlier: EarlierRun | None = None
) -> keras.Model:
    """Build the model to train, from the recipe's seed and from any `train.init_from` run."""
    recipe, corpus = plan.recipe, data.corpus
    task = _task(recipe, data, plan.encoder)
    if plan.encoder:
        gc.collect()  # The sketch is as large as the model, and only a collection frees it.
    if earlier:  # Its weights replace the encoder's, so those need not be read.
        task = replace(task, encoder=plan.encoder and plan.encoder.without_weights())
    seed_new_layers(recipe.seed)
    with cluster.strategy.scope():
        model = _build(recipe, task, recipe.train.precision)
    if earlier:
        earlier.transfer(model, recipe, corpus.assets.words, corpus.labels)
    if "captions" in corpus.splits or (earlier and has_frozen_matcher(earlier.model)):
        freeze_matcher(model)
    return model


def model_to_save(plan: Plan, data: TrainingData, model: keras.Model) -> keras.Model:
    """The model itself or, if it trains in mixed precision, a float32 one to take its weights."""
    if plan.recipe.train.precision == "float32":
        return model
    task = _task(plan.recipe, data, plan.encoder and plan.encoder.without_weights())
    float32_model = _build(plan.recipe, task, "float32")
    if has_frozen_matcher(model):
        freeze_matcher(float32_model)
    return float32_model


def text_task(
    labels: Sequence[str],
    assets: TextAssets,
    vectors: np.ndarray,
    pretrained: bool,
    encoder: Encoder | None,
) -> Task:
    """What a builder needs to know about those labels and that vocabulary."""
    return Task(
        classes=len(labels),
        words=len(vectors),
        word_width=vectors.shape[1],
        vectors=vectors,
        training_words=assets.training_words,
        pretrained=pretrained,
        characters=CHARACTER_IDS,
        tags=TAG_IDS if assets.tagger else 0,
        labels=labels,
        vocabulary=assets.words,
        encoder=encoder,
    )


def count_parameters(model: keras.Model) -> int:
    """Count the trainable parameters without word vectors, as the papers do."""
    embeddings = [layer for layer in model.layers if isinstance(layer, WordEmbedding)]
    word_vectors = [weight for layer in embeddings for weight in layer.weights]
    left_out = {id(weight) for weight in [*word_vectors, *subword_variables(model)]}
    return sum(math.prod(w.shape) for w in model.trainable_weights if id(w) not in left_out)


def _task(recipe: Recipe, data: TrainingData, encoder: Encoder | None) -> Task:
    corpus, store = data.corpus, data.store
    pretrained = bool(recipe.text.vectors)
    task = text_task(corpus.labels, corpus.assets, corpus.vectors, pretrained, encoder)
    if not store:
        return task
    statistics = data.photo_statistics if recipe.images.scaling == "standard" else None
    shape, text = store.backbone.shape, store.backbone.text
    calibration = text.settings.calibration if text else None
    return replace(task, image_shape=shape, image_statistics=statistics, calibration=calibration)


def _build(recipe: Recipe, task: Task, precision: str) -> keras.Model:
    with dtype_policy(precision):
        return registry.find(recipe.model.name).build(task, recipe.model.options)
