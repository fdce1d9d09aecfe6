"""Scores pairs with one Keras model, its text preprocessing and its image backbone."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cached_property

import keras
import numpy as np
import tensorflow as tf

from keras_nli.backend.keras_files import load_keras_file
from keras_nli.backend.threads import share_cores
from keras_nli.data.pair import Pair
from keras_nli.data.photos import photo_of
from keras_nli.errors import UserError
from keras_nli.images.backbone import Backbone
from keras_nli.images.cache import FeatureCache
from keras_nli.images.scratch import Scratch
from keras_nli.inference.bracket_f1 import bracket_f1
from keras_nli.inference.calibration import log_probabilities
from keras_nli.inference.graph import Graph, SubwordModel
from keras_nli.inference.inspection import Inspection
from keras_nli.inference.scorer import Scorer, Scores, Settings
from keras_nli.inference.tokens import tokens_of, tree_of
from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.cudnn import without_cudnn
from keras_nli.layers.kernels.threading import CPU, on_one_thread
from keras_nli.recipe.loading import members_of
from keras_nli.runs.folder import RunFolder
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import coverage_warning
from keras_nli.text.features import SIDES, SUBWORDS, features_of
from keras_nli.text.occlusion import Occlusions
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.token_budget import divide
from keras_nli.text.vectorizer import Vectorizer

Arrays = dict[str, np.ndarray]

# The layers' tracing mode is global, so only one thread at a time may trace a model.
tracing_lock = threading.Lock()


def input_specs(model: keras.Model) -> dict[str, tf.TensorSpec]:
    """The tensor specs of this model's inputs. Photo features are passed as float16."""
    return {
        name: tf.TensorSpec(x.shape, tf.float16 if name == "image" else x.dtype)
        for name, x in model.input.items()
    }


class KerasScorer(Scorer):
    """Scores pairs with a functional model whose output `probabilities` is `[batch, labels]`.

    Args:
        model: The model. Later changes to its weights are seen, as in training.
        assets: What turns text into the model's inputs.
        labels: The class names, in the order of the model's outputs.
        backbone: What computes the features of photos, for a model that reads them.
        temperature, uses_premise: As for any `Scorer`.
    """

    def __init__(
        self,
        model: keras.Model,
        assets: TextAssets,
        labels: Sequence[str],
        backbone: Backbone | None = None,
        temperature: float = 1.0,
        uses_premise: bool = True,
    ) -> None:
        self.model, self.assets, self.backbone = model, assets, backbone
        self.labels, self.temperature = list(labels), temperature
        self.vectorizer = Vectorizer(assets, features_of(model.input))
        self.uses_photos, self.uses_premise = backbone is not None, uses_premise
        self.uses_parses, self.limit = self.vectorizer.reads_trees, assets.limit
        self._functions: dict[tuple[bool, bool], Callable[[Arrays], Arrays]] = {}
        self._caches: dict[bool, FeatureCache] = {}

    @classmethod
    def open(cls, run: RunFolder) -> "KerasScorer":
        """Load the model of a run folder."""
        share_cores()
        run.check_tables()
        manifest, (recipe,), model = run.manifest(), members_of(run.recipe()), _load_model(run)
        return cls(
            model,
            TextAssets.load(run.tables_file),
            manifest.labels,
            Backbone.load(run.backbone) if "image" in model.input else None,
            manifest.temperature,
            recipe.data.premise,
        )

    def score(self, pairs: Sequence[Pair], settings: Settings) -> Scores:
        text, truncated = self.vectorizer(pairs, settings.given_parses)
        photo_inputs, photo_problems = self._prepare_photos(pairs, settings)
        forward = self._function(all_outputs=False, cpu_only=settings.cpu_only)

        def score_batch(rows: np.ndarray) -> Arrays:
            return forward(text.batch(rows) | photo_inputs(rows))

        batches = _batches(pairs, text, settings.batch_size)
        if len(batches) == 1:
            outputs = [score_batch(batches[0])]
        else:
            # With two batches at once, one's small operations overlap the other's large ones.
            with ThreadPoolExecutor(2) as pool:
                outputs = list(pool.map(score_batch, batches))
        original_order = np.argsort(np.concatenate(batches))
        probabilities, logits = (
            np.concatenate([batch[name] for batch in outputs])[original_order]
            for name in ("probabilities", "logits")
        )
        truncated_rows = frozenset(np.flatnonzero(truncated).tolist())
        return Scores(probabilities, logits, truncated_rows, photo_problems)

    def warning(self, pairs: Sequence[Pair]) -> str | None:
        return coverage_warning(self.assets, pairs)

    def metrics(self, pairs: Sequence[Pair]) -> dict[str, float]:
        f1 = bracket_f1(self.assets, pairs) if self.uses_parses else None
        return {} if f1 is None else {"bracket_f1": f1}

    def occlusions(self, sentence: str) -> Occlusions:
        return self.vectorizer.occlusions(sentence)

    def inspect(self, pair: Pair, settings: Settings) -> dict[str, Inspection]:
        text, _ = self.vectorizer([pair], settings.given_parses)
        photo_inputs, _ = self._prepare_photos([pair], settings)
        forward, rows = self._function(all_outputs=True, cpu_only=settings.cpu_only), np.arange(1)
        batch = text.batch(rows) | photo_inputs(rows)
        outputs = {name: x[0].astype(float) for name, x in forward(batch).items()}

        inputs = {name: batch[name][0] for name in self.model.input}
        words = {side: self.vectorizer.words(getattr(pair, side)) for side in SIDES}
        tokens = {side: tokens_of(inputs, side, words[side], self.vectorizer) for side in SIDES}
        trees = {side: tree for side in SIDES if (tree := tree_of(inputs, side))}
        return {"": Inspection(words, tokens, outputs, photo_of(pair), trees)}

    def graph(self) -> Graph:
        preprocessor = self._preprocessor

        def probabilities(premise: tf.Tensor, hypothesis: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
            inputs = on_one_thread(preprocessor, premise, hypothesis)
            if self.backbone:
                inputs["image"] = self.backbone.features(image)
            inputs = {name: inputs[name] for name in self.model.input}
            with without_cudnn(self.model):
                return self.model(inputs, training=False)["probabilities"]

        resources = [preprocessor, _trackable(self.model)]
        if self.backbone:
            resources.append(_trackable(self.backbone.network))
        pretrained = self.uses_photos or SUBWORDS in self.vectorizer.features
        return Graph(probabilities, resources, keras.ops, has_large_operations=pretrained)

    def subword_model(self) -> SubwordModel | None:
        if set(self.model.input) != {f"{side}_{SUBWORDS}" for side in SIDES}:
            return None
        return SubwordModel(self.model, self.assets)

    @cached_property
    def _preprocessor(self) -> Preprocessor:
        return Preprocessor(self.assets, self.vectorizer.features)

    def _prepare_photos(
        self, pairs: Sequence[Pair], settings: Settings
    ) -> tuple[Callable[[np.ndarray], Arrays], dict[int, str]]:
        """Extract the photos' features.

        Returns a function from a batch's rows to its photo inputs, and the problem of each row
        whose photo cannot be used.
        """
        if not self.backbone:
            return (lambda rows: {}), {}
        with tracing_lock:
            if settings.cpu_only not in self._caches:
                device = CPU if settings.cpu_only else None
                self._caches[settings.cpu_only] = FeatureCache(self.backbone, device)
        cache = self._caches[settings.cpu_only]
        scratch = None if settings.cache_photos else settings.scratch or Scratch()
        photos = {row: photo for row, pair in enumerate(pairs) if (photo := photo_of(pair))}
        keys, problems = cache.add(photos.values(), scratch)
        row_keys = {row: keys[photo] for row, photo in photos.items() if photo in keys}

        def photo_inputs(rows: np.ndarray) -> Arrays:
            return {"image": cache.read([row_keys.get(row, "") for row in rows], scratch)}

        return photo_inputs, {row: problems[x] for row, x in photos.items() if x in problems}

    def _function(self, all_outputs: bool, cpu_only: bool) -> Callable[[Arrays], Arrays]:
        """The model as a traced function: to all its outputs, or to probabilities and logits."""
        with tracing_lock:
            if (all_outputs, cpu_only) not in self._functions:
                self._functions[all_outputs, cpu_only] = _trace(self.model, all_outputs, cpu_only)
        return self._functions[all_outputs, cpu_only]


def _load_model(run: RunFolder) -> keras.Model:
    try:
        return load_keras_file(run.model_file)
    except UserError as error:
        if not any(run.checkpoints.glob("*.npz")):
            raise
        raise UserError(f"{error}\n`fit --resume` writes it from the last checkpoint.") from None


def _batches(pairs: Sequence[Pair], text: RaggedInputs, size: int) -> list[np.ndarray]:
    """The rows of each batch.

    Pairs are sorted by length, to waste little on padding, and then by premise, because a premise
    that is repeated within a batch is encoded once. The longest batches come first, so that no
    core is left to finish one of them alone.
    """
    premise_lengths, hypothesis_lengths = text.sentence_lengths()
    first_rows: dict[str, int] = {}
    premises = [first_rows.setdefault(pair.premise, row) for row, pair in enumerate(pairs)]
    order = np.lexsort([hypothesis_lengths, np.array(premises), premise_lengths])
    batches = np.split(order, range(size, len(order), size))
    return [part for rows in reversed(batches) for part in divide(rows, text.longest_sides)]


def _trace(model: keras.Model, all_outputs: bool, cpu_only: bool) -> Callable[[Arrays], Arrays]:
    @tf.function(input_signature=[input_specs(model)], autograph=False)
    def forward(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        outputs = model(batch, training=False)
        if all_outputs:
            return outputs
        probabilities = outputs["probabilities"]
        return {"probabilities": probabilities, "logits": logits_behind(probabilities)}

    with (
        switch.tracing(forward_only=True, on_cpu=cpu_only),
        without_cudnn(model) if cpu_only else nullcontext(),
    ):
        forward.get_concrete_function()
    names = list(model.input)

    def run(batch: Arrays) -> Arrays:
        # A device scope holds for one thread only, so each call opens its own.
        with tf.device(CPU) if cpu_only else nullcontext():
            outputs = forward({name: batch[name] for name in names})
        return {name: x.numpy() for name, x in outputs.items()}

    return run


def logits_behind(probabilities: tf.Tensor) -> tf.Tensor:
    """The input of the softmax that made these traced probabilities, or else their logarithms."""
    operation = probabilities.op
    while operation.type == "Identity":
        operation = operation.inputs[0].op
    if operation.type == "Softmax":
        return operation.inputs[0]
    return log_probabilities(probabilities, keras.ops)


def _trackable(network: object) -> object:
    """What a SavedModel must track of a Keras model or of a loaded SavedModel."""
    if isinstance(network, keras.Model):
        return [variable.value for variable in network.variables]
    return network
