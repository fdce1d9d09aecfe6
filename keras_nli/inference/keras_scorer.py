"""Scores pairs with one Keras model, its text preprocessing and its image backbone."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from copy import copy

import keras
import numpy as np
import tensorflow as tf

from keras_nli.backend.keras_files import load_keras_file
from keras_nli.backend.threads import share_cores
from keras_nli.data.pair import Pair
from keras_nli.data.photos import photo_of
from keras_nli.errors import UserError
from keras_nli.images.backbone import Backbone
from keras_nli.inference.bracket_f1 import bracket_f1
from keras_nli.inference.inspection import BY_WORD, Inspection
from keras_nli.inference.photo_inputs import PhotoInputs
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.inference.tokens import tokens_of, tree_of
from keras_nli.layers import WordRegionMatch
from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.cudnn import without_cudnn
from keras_nli.layers.kernels.threading import CPU
from keras_nli.layers.kernels.tracing import input_specs, logits_behind, tracing_lock
from keras_nli.recipe.loading import members_of
from keras_nli.runs.folder import RunFolder
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import coverage_warning
from keras_nli.text.features import SIDES, SUBWORDS, features_of
from keras_nli.text.occlusion import Occlusions
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.token_budget import divide
from keras_nli.text.vectorizer import Vectorizer

Arrays = dict[str, np.ndarray]


class KerasScorer(Scorer):
    """Scores pairs with a functional model whose output `probabilities` is `[batch, labels]`.

    Args:
        model: The model. Later changes to its weights are seen, as in training.
        assets: What turns text into the model's inputs.
        labels: The class names, in the order of the model's outputs.
        backbone: What computes the features of photos, for a model that reads them.
        temperature: As for any `Scorer`.
        sentences: The sentences among its `inputs`.
        cache_photos: Add the features of new photos to the cache on disk.
    """

    def __init__(
        self,
        model: keras.Model,
        assets: TextAssets,
        labels: Sequence[str],
        backbone: Backbone | None = None,
        temperature: float = 1.0,
        sentences: tuple[str, ...] = SIDES,
        cache_photos: bool = False,
    ) -> None:
        self.model, self.assets, self.backbone = model, assets, backbone
        self.labels, self.temperature = list(labels), temperature
        self.vectorizer = Vectorizer(assets, features_of(model.input))
        self.inputs = (*sentences, "image") if backbone else sentences
        self.uses_parses, self.limit = self.vectorizer.reads_trees, assets.limit
        self._text_tower = backbone.text if backbone else None
        if self._text_tower:
            self.limit += f" or {self._text_tower.settings.limit}"
        self.has_pretrained_network = bool(backbone) or SUBWORDS in self.vectorizer.features
        self._functions: dict[tuple[bool, bool], Callable[[Arrays], Arrays]] = {}
        self._photos = PhotoInputs(backbone, cache_photos)
        self._given_parses = self._cpu_only = False

    @classmethod
    def open(cls, run: RunFolder, cache_photos: bool = False) -> "KerasScorer":
        """Load the model of a run folder."""
        share_cores()
        run.check_tables()
        manifest, (recipe,), model = run.manifest(), members_of(run.recipe()), _load_model(run)
        scorer = cls(
            model,
            TextAssets.load(run.tables_file),
            manifest.labels,
            Backbone.load(run.backbone, run.backbone_settings())
            if "image" in model.input
            else None,
            manifest.temperature,
            recipe.data.inputs,
            cache_photos,
        )
        scorer.multi_label = manifest.multi_label
        return scorer

    def score(self, pairs: Sequence[Pair], batch_size: int) -> Scores:
        text, truncated = self.vectorizer(pairs, self._given_parses)
        if self._text_tower:
            tokenizer = self._text_tower.settings.tokenizer
            truncated = truncated | tokenizer.encode_texts([x.hypothesis for x in pairs])[1]
        photo_inputs, photo_problems = self._photos.prepare(pairs)
        forward = self._function(all_outputs=False)

        def score_batch(rows: np.ndarray) -> Arrays:
            return forward(text.batch(rows) | photo_inputs(rows))

        batches = _batches(pairs, text, batch_size)
        if len(batches) == 1:
            outputs = [score_batch(batches[0])]
        else:
            # With two batches at once, one's small operations overlap the other's large ones.
            with ThreadPoolExecutor(2) as pool:
                outputs = list(pool.map(score_batch, batches))
        original_order = np.argsort(np.concatenate(batches))
        joined = {
            name: np.concatenate([batch[name] for batch in outputs])[original_order]
            for name in outputs[0]
        }
        cut = frozenset(np.flatnonzero(truncated).tolist())
        return Scores(
            joined["probabilities"], joined["logits"], cut, photo_problems, fit=joined.get("fit")
        )

    def warning(self, pairs: Sequence[Pair]) -> str | None:
        return coverage_warning(self.assets, pairs)

    def metrics(self, pairs: Sequence[Pair]) -> dict[str, float]:
        f1 = bracket_f1(self.assets, pairs) if self.uses_parses else None
        return {} if f1 is None else {"bracket_f1": f1}

    def occlusions(self, sentence: str) -> Occlusions:
        return self.vectorizer.occlusions(sentence)

    def inspect(self, pair: Pair) -> dict[str, Inspection]:
        text, _ = self.vectorizer([pair], self._given_parses)
        photo_inputs, _ = self._photos.prepare([pair])
        forward, rows = self._function(all_outputs=True), np.arange(1)
        batch = text.batch(rows) | photo_inputs(rows)
        outputs = {name: x[0].astype(float) for name, x in forward(batch).items()}

        inputs = {name: batch[name][0] for name in self.model.input}
        words = {side: self.vectorizer.words(getattr(pair, side)) for side in SIDES}
        tokens = {side: tokens_of(inputs, side, words[side], self.vectorizer) for side in SIDES}
        trees = {side: tree for side in SIDES if (tree := tree_of(inputs, side))}
        if pair.image and self._matcher_is_untaught():
            for side in SIDES:
                if outputs.pop(f"{side}_match", None) is not None:
                    del outputs[f"{side}_regions"]
                    regions = self._photos.word_regions(words[side], batch["image"][0])
                    outputs[f"{BY_WORD}_{side}_regions"] = regions
        return {"": Inspection(words, tokens, outputs, photo_of(pair), trees)}

    def remembering_photos(self) -> "KerasScorer":
        other = copy(self)
        other._photos = self._photos.remembering()
        return other

    def with_given_parses(self) -> "KerasScorer":
        other = copy(self)
        other._given_parses = True
        return other

    def on_cpu(self) -> "KerasScorer":
        """A scorer of the same model that computes as a machine without a GPU would."""
        other = copy(self)
        other._cpu_only, other._photos = True, PhotoInputs(self.backbone, cache=False, device=CPU)
        return other

    def _matcher_is_untaught(self) -> bool:
        """Whether the backbone's text tower knows better than the model where each word is.

        A matcher that captions have taught is frozen. Labels alone teach it little.
        """
        matchers = (layer for layer in self.model.layers if isinstance(layer, WordRegionMatch))
        return bool(self._text_tower) and any(x.trainable for x in matchers)

    def _function(self, all_outputs: bool) -> Callable[[Arrays], Arrays]:
        """The model as a traced function: to all its outputs, or to their `answer_of`."""
        key = all_outputs, self._cpu_only
        if key not in self._functions:  # Otherwise there is no need to wait for another's tracing.
            with tracing_lock:
                self._functions[key] = self._functions.get(key) or _trace(self.model, *key)
        return self._functions[key]


def answer_of(outputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """What `Scores` needs of a traced model's outputs."""
    kept = {name: outputs[name] for name in ("probabilities", "fit") if name in outputs}
    return kept | {"logits": logits_behind(outputs["probabilities"])}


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
    # A pretrained encoder attends over both sentences at once.
    joined = f"premise_{SUBWORDS}" in text.lengths
    lengths = premise_lengths + hypothesis_lengths if joined else text.longest_sides
    return [part for rows in reversed(batches) for part in divide(rows, lengths)]


def _trace(model: keras.Model, all_outputs: bool, cpu_only: bool) -> Callable[[Arrays], Arrays]:
    @tf.function(input_signature=[input_specs(model)], autograph=False)
    def forward(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        outputs = model(batch, training=False)
        return outputs if all_outputs else answer_of(outputs)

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
