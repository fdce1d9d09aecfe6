"""Prepares a recipe's data, and builds its model, optimizer and batches for the training loop."""

from dataclasses import replace
from functools import cached_property

import keras
import numpy as np
import tensorflow as tf

from keras_nli.encoders.checkpoint import Checkpoint
from keras_nli.errors import UserError
from keras_nli.inference.inspection import Sample
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.scorer import Settings
from keras_nli.models import Task, registry
from keras_nli.recipe.schema import Recipe
from keras_nli.text.tagger import TAG_IDS
from keras_nli.text.vocabulary import CHARACTER_IDS, RESERVED
from keras_nli.training.captions import freeze_matcher
from keras_nli.training.dataset.batching import Batches
from keras_nli.training.dataset.photo_features import Photos, attach_photos
from keras_nli.training.dataset.preparation import Corpus, prepare
from keras_nli.training.distribution import Cluster
from keras_nli.training.steps import Steps
from keras_nli.training.warm_start import EarlierRun


def sketch(recipe: Recipe) -> keras.Model:
    """Build the model with placeholder sizes, to learn its inputs before any data is read."""
    task = Task(
        classes=len(recipe.data.labels or range(3)),
        words=len(RESERVED),
        word_width=recipe.text.width,
        characters=CHARACTER_IDS,
        tags=TAG_IDS,
        image_shape=(196, 512) if recipe.images.backbone else None,
        vocabulary=RESERVED,
        encoder=Checkpoint(recipe.text.encoder, shape_only=True) if recipe.text.encoder else None,
    )
    return registry.find(recipe.model.name).build(task, recipe.model.options)


def prepare_data(
    recipe: Recipe, inputs: list[str], earlier: EarlierRun | None = None
) -> tuple[Corpus, Photos | None]:
    corpus = (
        prepare(earlier.adapt(recipe), inputs, earlier.tables)
        if earlier
        else prepare(recipe, inputs)
    )
    return corpus, attach_photos(recipe, corpus) if "image" in inputs else None


class Assembly:
    """Everything that the training loop needs.

    Constructing it does the slow work: downloads, text encoding and photo feature extraction.
    """

    def __init__(self, recipe: Recipe, inputs: list[str], cluster: Cluster) -> None:
        self.recipe, settings = recipe, recipe.train
        self.architecture = registry.find(recipe.model.name)
        earlier = EarlierRun(settings.init_from) if settings.init_from else None
        self.corpus, self.photos = prepare_data(recipe, inputs, earlier)
        corpus = self.corpus
        self.backbone = self.photos.cache.backbone if self.photos else None
        self.checksums = corpus.checksums | (self.photos.checksums if self.photos else {})
        standardise = recipe.images.scaling == "standard"
        self.task = Task(
            classes=len(corpus.labels),
            words=len(corpus.vectors),
            word_width=corpus.vectors.shape[1],
            vectors=corpus.vectors,
            training_words=corpus.tables.training_words,
            pretrained=bool(recipe.text.vectors),
            characters=CHARACTER_IDS,
            tags=TAG_IDS if corpus.tables.tagger else 0,
            image_shape=self.backbone.shape if self.backbone else None,
            labels=corpus.labels,
            vocabulary=corpus.tables.words,
            encoder=Checkpoint(recipe.text.encoder) if recipe.text.encoder else None,
            image_statistics=self.photos.statistics() if self.photos and standardise else None,
        )

        keras.utils.set_random_seed(recipe.seed)
        with cluster.strategy.scope():
            self.model = self._build(settings.precision)
        if earlier:
            earlier.transfer(self.model, recipe, corpus.tables.words, corpus.labels)

        if corpus.captions:
            freeze_matcher(self.model)

        on_gpu = bool(tf.config.get_visible_devices("GPU"))
        xla = self.architecture.xla and on_gpu if settings.xla == "auto" else bool(settings.xla)
        self.steps = Steps(self.model, settings, cluster, xla)
        train = Batches(
            corpus.train, list(self.model.input), settings.batch_size, self._class_weights()
        )
        self.batches = {
            "train": replace(train, fixed_shapes=xla),
            "validation": replace(
                train, split=corpus.validation, size=max(64, settings.batch_size)
            ),
        }
        if self.photos:
            for name, batches in self.batches.items():
                self.batches[name] = replace(
                    batches, cache=self.photos.cache, photo_keys=self.photos.keys[name]
                )

    def current_model(self) -> keras.Model:
        """The model to save: in float32, whatever precision it trains in."""
        model = self._scorer.model
        if model is not self.model:
            model.set_weights(self.model.get_weights())
        return model

    def read_samples(self) -> list[Sample]:
        if len(self.model.output) == 1:
            return []
        samples, labels = [], self.corpus.labels
        for row, pair in self.corpus.samples.items():
            photo = self.photos.files["validation"][row] if self.photos else None
            labelled = replace(pair, label=labels[self.corpus.validation.gold[row]], image=photo)
            (inspection,) = self._scorer.inspect(labelled, Settings()).values()
            samples.append(Sample(labelled, labels, inspection))
        return samples

    @cached_property
    def _scorer(self) -> KerasScorer:
        plain = self.recipe.train.precision == "float32"
        model = self.model if plain else self._build("float32")
        return KerasScorer(model, self.corpus.tables, self.corpus.labels, self.backbone)

    def _build(self, precision: str) -> keras.Model:
        before = keras.config.dtype_policy()
        keras.config.set_dtype_policy(precision)
        try:
            return self.architecture.build(replace(self.task), self.recipe.model.options)
        finally:
            keras.config.set_dtype_policy(before)

    def _class_weights(self) -> np.ndarray:
        labels, given = self.corpus.labels, self.recipe.train.class_weights or {}
        if not isinstance(given, dict):
            counts = np.bincount(self.corpus.train.gold, minlength=len(labels))
            return counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))
        if unknown := sorted(set(given) - set(labels)):
            raise UserError(f"train.class_weights names {unknown}, but the labels are {labels}.")
        return np.array([given.get(label, 1.0) for label in labels])
