"""The training and validation steps, as graphs that run through `strategy.run`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_nli.encoders.fine_tuning import pretrained_variables
from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.cudnn import without_cudnn
from keras_nli.layers.kernels.tracing import input_specs
from keras_nli.recipe.schema import Train
from keras_nli.runs.metrics import ONLY_LEVEL
from keras_nli.training.dataset.batching import Part, Shard
from keras_nli.training.distribution import Cluster
from keras_nli.training.optimizers import make_optimizer

# The key of the model's final answer, beside those of its levels.
PREDICTION = ""
# The smallest part for a model with batch normalization, which would erase a lone row's features.
_MIN_ROWS_TO_NORMALIZE = 8


def heads(model: keras.Model) -> dict[str, str]:
    """The output heads to train, by level: each `LEVEL_probabilities`, or else `probabilities`."""
    names = [name for name in model.output if name.endswith("_probabilities")]
    levels = {name.removesuffix("_probabilities"): name for name in names}
    return levels or {ONLY_LEVEL: "probabilities"}


class Steps:
    """Runs training and validation steps. A batch is given as the list of this process's shards.

    Attributes:
        min_rows: The fewest rows that a replica should be given when a batch is divided.
    """

    def __init__(self, model: keras.Model, settings: Train, cluster: Cluster, xla: bool) -> None:
        self.model, self.settings, self.strategy = model, settings, cluster.strategy
        self.heads, self.replica_ids = heads(model), cluster.replica_ids
        with self.strategy.scope():
            self.optimizer = make_optimizer(settings.optimizer, settings.learning_rate)
            self.optimizer.build(model.trainable_variables)
        self._weights = [variable.value for variable in model.trainable_variables]
        self._scales_loss = settings.precision == "mixed_float16"
        self._rate_factors = _rate_factors(model, settings)
        # Only batch normalization has this variable, however deeply the layer is nested.
        normalizes = any(variable.name == "moving_mean" for variable in model.variables)
        self.min_rows = _MIN_ROWS_TO_NORMALIZE if normalizes else 1
        self._gradients = self._differentiate
        if xla:
            self._gradients = tf.function(
                self._differentiate_for_xla, jit_compile=True, autograph=False
            )

        rows = tf.TensorSpec([None])
        target = tf.TensorSpec(model.output["probabilities"].shape)
        shard = {"inputs": input_specs(model), "target": target, "share": rows, "weight": rows}
        shards = [shard] * len(self.replica_ids)
        scalar = tf.TensorSpec([])
        self._train = tf.function(self._train_graph, [shards, scalar, scalar], autograph=False)
        self._part = tf.function(self._part_graph, [shards, scalar], autograph=False)
        self._finish = tf.function(self._finish_graph, autograph=False, reduce_retracing=True)
        self._validate = tf.function(self._validation_graph, [shards], autograph=False)

    def train(self, shards: list[Shard], rate: float, loss_scale: float = 1.0) -> dict[str, float]:
        """Update the weights, and return the batch's losses, accuracies and gradient norm."""
        return {name: float(x) for name, x in self._train(shards, rate, loss_scale).items()}

    def train_in_parts(
        self, parts: Sequence[Part], rate: float, loss_scale: float = 1.0
    ) -> dict[str, float]:
        """Make one update, accumulating the gradients of a batch's parts one after another."""
        if len(parts) == 1:
            return self.train(parts[0].shards, rate, loss_scale)
        total: list[Any] = []
        figures: dict[str, float] = defaultdict(float)
        for shards, fraction in parts:
            gradients, means = self._part(shards, loss_scale * fraction)
            total = list(map(_add, total, gradients)) if total else gradients
            for name, mean in means.items():
                figures[name] += fraction * float(mean)
        norm = self._finish(
            total, tf.constant(rate, tf.float32), tf.constant(loss_scale, tf.float32)
        )
        return {**figures, "gradient_norm": float(norm)}

    def rate_change(self) -> float:
        """The factor by which callbacks have changed the optimizer's rate from the recipe's."""
        rate = self.optimizer.learning_rate.numpy()  # A mirrored variable cannot go to `float`.
        return float(rate) / float(np.float32(self.settings.learning_rate))

    def validate(self, shards: list[Shard]) -> dict[str, np.ndarray]:
        """The probabilities of each level and of the `PREDICTION`, for all replicas' rows."""
        return {name: x.numpy() for name, x in self._validate(shards).items()}

    def agree(self, number: int) -> bool:
        """Whether every worker gave the same number."""
        if self.strategy.num_replicas_in_sync == len(self.replica_ids):
            return True

        @tf.function(autograph=False)
        def all_numbers() -> tf.Tensor:
            return self.strategy.gather(
                self.strategy.run(lambda: tf.constant([number], tf.int64)), 0
            )

        return len(set(all_numbers().numpy())) == 1

    def _spread(self, shards: list[Shard]) -> Any:
        by_replica = dict(zip(self.replica_ids, shards, strict=True))
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: by_replica[context.replica_id_in_sync_group]
        )

    def _train_graph(self, shards: list[Shard], rate: tf.Tensor, scale: tf.Tensor) -> Any:
        def replica(shard: Shard) -> dict[str, tf.Tensor]:
            gradients, figures = self._sum_over_replicas(shard, scale)
            return {**figures, "gradient_norm": self._update(gradients, rate, scale)}

        return self._first(self.strategy.run(replica, (self._spread(shards),)))

    def _part_graph(self, shards: list[Shard], scale: tf.Tensor) -> Any:
        return self._first(
            self.strategy.run(self._sum_over_replicas, (self._spread(shards), scale))
        )

    def _finish_graph(self, gradients: list[Any], rate: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        return self._first(self.strategy.run(self._update, (gradients, rate, scale)))

    def _first(self, values: Any) -> Any:
        """One replica's values. After the all-reduce, every replica holds the same."""
        return self.strategy.experimental_local_results(values)[0]

    def _sum_over_replicas(self, shard: Shard, scale: tf.Tensor) -> Any:
        gradients, figures = self._gradients(shard, scale)
        if self.strategy.num_replicas_in_sync > 1:
            context = tf.distribute.get_replica_context()
            gradients, figures = context.all_reduce("SUM", (gradients, figures))
        return gradients, figures

    def _update(self, gradients: list[Any], rate: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        """Clip and apply the whole batch's gradients, and return their norm."""
        # Keras's `apply` would clip each replica's gradient before the sum, not the sum.
        gradients, norm = self._clip([_sum_repeated_rows(g) for g in gradients], scale)
        context = tf.distribute.get_replica_context()
        context.merge_call(self._apply_unless_overflowed, (gradients, rate, norm))
        return norm

    def _differentiate(self, shard: Shard, scale: tf.Tensor) -> tuple[list[Any], dict[str, Any]]:
        figures = {}
        with tf.GradientTape() as tape:
            outputs = self.model(shard["inputs"], training=True)
            for level, name in self.heads.items():
                losses = keras.ops.categorical_crossentropy(shard["target"], outputs[name])
                figures[f"loss/{level}"] = tf.reduce_sum(losses * shard["weight"])
                figures[f"accuracy/{level}"] = _accuracy(outputs[name], shard)
            if ONLY_LEVEL not in self.heads:
                figures["accuracy"] = _accuracy(outputs["probabilities"], shard)
            if penalties := [*self.model.losses, *self._l2()]:
                figures["loss/penalty"] = tf.add_n(penalties) / self.strategy.num_replicas_in_sync
            figures["loss/total"] = sum(
                x for name, x in figures.items() if name.startswith("loss/")
            )
            scaled = figures["loss/total"] * scale
        return tape.gradient(scaled, self._weights, unconnected_gradients="zero"), figures

    def _differentiate_for_xla(self, shard: Shard, scale: tf.Tensor) -> Any:
        with without_cudnn(self.model):
            return self._differentiate(shard, scale)

    def _l2(self) -> list[tf.Tensor]:
        if not self.settings.l2:
            return []
        kernels = [v.value for v in self.model.trainable_variables if v.name.endswith("kernel")]
        return [2 * self.settings.l2 * tf.nn.l2_loss(kernel) for kernel in kernels]

    def _clip(self, gradients: list[Any], scale: tf.Tensor) -> tuple[list[Any], tf.Tensor]:
        """Undo the loss scale and apply `train.clip_norm`. Also returns the unclipped norm."""
        norm = tf.linalg.global_norm(gradients) / scale
        limit = self.settings.clip_norm
        factor = (limit / tf.maximum(norm, limit) if limit else 1.0) / scale

        if limit or self._scales_loss:
            gradients = [_multiply(gradient, factor) for gradient in gradients]
        return gradients, norm

    def _apply_unless_overflowed(
        self,
        strategy: tf.distribute.Strategy,
        gradients: list[Any],
        rate: tf.Tensor,
        norm: tf.Tensor,
    ) -> None:
        """Skip the update if float16 gradients overflowed, which is routine.

        Applying a zero gradient instead would not do: Adam's momentum would still move the weights.
        """
        if self._scales_loss:
            finite = tf.math.is_finite(self._first(norm))
            tf.cond(finite, lambda: self._apply(strategy, gradients, rate), lambda: None)
        else:
            self._apply(strategy, gradients, rate)

    def _apply(
        self, strategy: tf.distribute.Strategy, gradients: list[Any], rate: tf.Tensor
    ) -> None:
        def update(weight: tf.Variable, gradient: Any, rate: tf.Tensor) -> None:
            self.optimizer.update_step(gradient, weight, rate)

        for weight, gradient, factor in zip(
            self._weights, gradients, self._rate_factors, strict=True
        ):
            first = self._first(gradient)
            strategy.extended.update(weight, update, (first, rate * factor), group=False)
        self.optimizer.iterations.assign_add(1)

    def _validation_graph(self, shards: list[Shard]) -> dict[str, tf.Tensor]:
        def replica(shard: Shard) -> dict[str, tf.Tensor]:
            with switch.tracing(forward_only=True):
                outputs = self.model(shard["inputs"], training=False)
            names = {**self.heads, PREDICTION: "probabilities"}
            return {level: outputs[name] for level, name in names.items()}

        levels = self.strategy.run(replica, (self._spread(shards),))
        return {level: self.strategy.gather(parts, axis=0) for level, parts in levels.items()}


def _rate_factors(model: keras.Model, settings: Train) -> list[float]:
    """Each trainable weight's learning rate, as a multiple of `train.learning_rate`."""
    encoder = {id(variable) for variable in pretrained_variables(model)}
    factor = (settings.encoder_learning_rate or settings.learning_rate) / settings.learning_rate
    return [factor if id(weight) in encoder else 1.0 for weight in model.trainable_variables]


def _accuracy(probabilities: tf.Tensor, shard: Shard) -> tf.Tensor:
    """The shard's contribution to the accuracy of its whole batch."""
    right = tf.argmax(probabilities, 1) == tf.argmax(shard["target"], 1)
    return tf.reduce_sum(tf.where(right, shard["share"], 0))


def _multiply(gradient: Any, factor: tf.Tensor) -> Any:
    if isinstance(gradient, tf.IndexedSlices):
        return tf.IndexedSlices(gradient.values * factor, gradient.indices, gradient.dense_shape)
    return gradient * factor


def _add(first: Any, second: Any) -> Any:
    """The sum of two gradients. Sparse ones stay sparse, as lazy Adam needs."""
    if not isinstance(first, tf.IndexedSlices):
        return first + second
    values = tf.concat([first.values, second.values], 0)
    indices = tf.concat([first.indices, second.indices], 0)
    return _sum_repeated_rows(tf.IndexedSlices(values, indices, first.dense_shape))


def _sum_repeated_rows(gradient: Any) -> Any:
    if not isinstance(gradient, tf.IndexedSlices):
        return gradient
    rows, places = tf.unique(gradient.indices)
    values = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
    return tf.IndexedSlices(values, rows, gradient.dense_shape)
