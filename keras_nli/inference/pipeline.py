"""Runs inference for one trained model, with its text preprocessor and image backbone."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_nli.backend.keras_files import load_keras_file
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.images.backbone import Backbone
from keras_nli.images.cache import FeatureCache
from keras_nli.inference.attention import Reading
from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.cudnn import without_cudnn
from keras_nli.layers.kernels.threading import CPU, on_one_thread
from keras_nli.runs.folder import RunFolder
from keras_nli.text.encoded import Encoder
from keras_nli.text.features import SIDES, features_of
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.tables import Tables
from keras_nli.text.token_budget import divide


def input_specs(model: keras.Model) -> dict[str, tf.TensorSpec]:
    """The tensor specs of this model's inputs. Photo features are passed as float16."""
    return {
        name: tf.TensorSpec(x.shape, tf.float16 if name == "image" else x.dtype)
        for name, x in model.input.items()
    }


class Pipeline:
    def __init__(self, model: keras.Model, tables: Tables, backbone: Backbone | None) -> None:
        self.model, self.tables, self.backbone = model, tables, backbone
        self.preprocessor = Preprocessor(tables, features_of(model.input))
        self.encoder = Encoder(self.preprocessor)

    @classmethod
    def load(cls, run: RunFolder) -> "Pipeline":
        try:
            model = load_keras_file(run.model_file)
        except UserError as error:
            if not any(run.checkpoints.glob("*.npz")):
                raise
            raise UserError(
                f"{error}\n`fit --resume` writes it from the last checkpoint."
            ) from None
        backbone = Backbone.load(run.backbone) if "image" in model.input else None
        return cls(model, Tables.load(run.tables_file), backbone)

    @cached_property
    def cache(self) -> FeatureCache | None:
        return FeatureCache(self.backbone) if self.backbone else None

    def probabilities(
        self,
        pairs: Sequence[Pair],
        photo_keys: Sequence[str],
        batch_size: int,
        given_parses: bool = False,
    ) -> np.ndarray:
        """Class probabilities, `[pairs, classes]`, in the order of `pairs`."""
        encoded = self.encoder(pairs, given_parses)
        premise_lengths, hypothesis_lengths = encoded.sentence_lengths()
        first: dict[str, int] = {}
        premises = [first.setdefault(pair.premise, i) for i, pair in enumerate(pairs)]
        # Similar lengths waste little padding, and a premise repeated in a batch is encoded once.
        order = np.lexsort([hypothesis_lengths, np.array(premises), premise_lengths])

        batches = np.split(order, range(batch_size, len(order), batch_size))
        parts = [part for rows in batches for part in divide(rows, encoded.longest_sides)]

        def score(rows: np.ndarray) -> np.ndarray:
            batch = self._with_photos(encoded.batch(rows), [photo_keys[row] for row in rows])
            return forward(batch)["probabilities"].numpy()

        forward = self._probabilities
        # Run two batches at once, so that one's small operations overlap the other's large ones.
        with ThreadPoolExecutor(2) as pool:
            scores = list(pool.map(score, parts))
        return np.concatenate(scores)[np.argsort(np.concatenate(parts))]

    def read(self, pair: Pair, photo: Path | None, photo_key: str) -> Reading:
        batch = self._with_photos(self.encoder([pair]).batch(np.arange(1)), [photo_key])
        outputs = {name: x.numpy()[0].astype(float) for name, x in self._everything(batch).items()}
        words = {side: self.preprocessor.tokens(getattr(pair, side)) for side in SIDES}
        inputs = {name: x[0] for name, x in batch.items()}
        spell, known = self.encoder._vectorizer.subwords, "hypothesis_pieces" in inputs
        pieces = {side: spell(inputs[f"{side}_pieces"]) for side in SIDES} if known else {}
        return Reading(words, inputs, outputs, photo, pieces)

    def serve(
        self, premise: tf.Tensor, hypothesis: tf.Tensor, image: tf.Tensor | None
    ) -> tf.Tensor:
        """Probabilities from raw strings and encoded photos, in graph operations alone."""
        inputs = on_one_thread(self.preprocessor, premise, hypothesis)
        if self.backbone:
            inputs["image"] = self.backbone.features(image)
        inputs = {name: inputs[name] for name in self.model.input}
        with without_cudnn(self.model):
            return self.model(inputs, training=False)["probabilities"]

    def on_cpu(self) -> "Pipeline":
        """The same pipeline, computed as a server without a GPU would compute it."""
        return _CpuPipeline(self)

    def resources(self) -> list[Any]:
        """The lookup tables and variables that a SavedModel of `serve` must track."""
        networks = [self.model, *([self.backbone.network] if self.backbone else [])]
        return [self.preprocessor] + [
            [v.value for v in network.variables] if isinstance(network, keras.Model) else network
            for network in networks
        ]

    def _with_photos(self, batch: dict[str, np.ndarray], keys: list[str]) -> dict[str, np.ndarray]:
        if self.cache:
            batch["image"] = self.cache.read(keys)
        return {name: batch[name] for name in self.model.input}

    @cached_property
    def _probabilities(self) -> Callable[..., dict[str, tf.Tensor]]:
        return self._trace(["probabilities"])

    @cached_property
    def _everything(self) -> Callable[..., dict[str, tf.Tensor]]:
        return self._trace(list(self.model.output))

    def _trace(self, names: list[str]) -> Callable[..., dict[str, tf.Tensor]]:
        @tf.function(input_signature=[input_specs(self.model)], autograph=False)
        def forward(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
            outputs = self.model(batch, training=False)
            return {name: outputs[name] for name in names}

        with switch.tracing(forward_only=True):
            forward.get_concrete_function()
        return forward


class _CpuPipeline(Pipeline):
    """Shares another pipeline's weights and tables, but none of the model's traced graphs.

    A device scope holds for one thread only, so each function that a pool calls opens its own.
    """

    def __init__(self, source: Pipeline) -> None:
        self.model, self.tables = source.model, source.tables
        self.preprocessor, self.encoder = source.preprocessor, source.encoder
        self.backbone = copy.copy(source.backbone)
        if self.backbone:
            self.backbone.regions = _on_cpu(self.backbone.regions)  # type: ignore[assignment]

    def _trace(self, names: list[str]) -> Callable[..., dict[str, tf.Tensor]]:
        with switch.tracing(on_cpu=True), without_cudnn(self.model):
            return _on_cpu(super()._trace(names))


def _on_cpu(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def pinned(inputs: Any) -> Any:
        with tf.device(CPU):
            return function(inputs)

    return pinned
