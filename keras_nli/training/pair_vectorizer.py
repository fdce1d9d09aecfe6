"""Defines `PairVectorizer`, the public way from raw pairs to tensors for plain `model.fit`."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import keras
import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.data.pair import Pair
from keras_nli.data.reader import PairReader, Pairs
from keras_nli.data.source import Source
from keras_nli.encoders.families import open_encoder
from keras_nli.errors import UserError, did_you_mean, refuse
from keras_nli.models import Task
from keras_nli.recipe.loading import validate
from keras_nli.recipe.schema import TextSettings
from keras_nli.runs.folder import RunFolder
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import FEATURES, PARSED, SIDES, SUBWORDS, features_of
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.vectorizer import Vectorizer
from keras_nli.training.build import text_task
from keras_nli.training.dataset.batching import cut, shuffled_batches
from keras_nli.training.dataset.preparation import class_indices
from keras_nli.training.dataset.reading import in_usual_order, labelled_pairs
from keras_nli.training.dataset.text_learning import learn_text

FileOrPairs = str | Path | Pairs
Inputs: TypeAlias = keras.Model | Sequence[str]

_WORDS = ("premise_words", "hypothesis_words")
_INPUTS = [f"{side}_{feature}" for feature in FEATURES for side in SIDES]
_LABELS_FILE = "labels.json"


class PairVectorizer:
    """Learns a vocabulary from labelled pairs, and turns any pairs into a model's inputs.

    The inputs are those that `fit` would make. Wherever pairs are taken, they may be a file, a
    named corpus, or pairs in memory.

    Args:
        pairs: The training pairs.
        labels: The class names, in the order of the model's outputs. By default, those in `pairs`.
        trees: Also learn a parser from the pairs' binary parses, for models that read trees.
        seed: The seed of the word vectors that are not pretrained.
        **text: Any keys of a recipe's `text` section: `vectors`, `encoder`, `width`,
            `extra_words`, `min_count` and `max_tokens`.

    Attributes:
        labels: The name of each class index.
        vocabulary: The word of each id. Id 0 is padding, and id 1 any unknown word.

    Example:
        >>> pairs = [("A dog runs.", "It moves.", "yes"), ("A dog runs.", "It sleeps.", "no")]
        >>> vectorizer = keras_nli.PairVectorizer(pairs, width=8)
        >>> options = keras_nli.models.EsimOptions(units=4)
        >>> model = keras_nli.models.esim(vectorizer.task(), options)
        >>> model.compile("adam", {"probabilities": "sparse_categorical_crossentropy"})
        >>> history = model.fit(vectorizer.dataset(pairs, model, shuffle=True), verbose=0)
        >>> model(vectorizer.tensors([("A cat runs.", "It moves.")], model))["probabilities"].shape
        TensorShape([1, 2])
    """

    def __init__(
        self,
        pairs: FileOrPairs,
        *,
        labels: Sequence[str] | None = None,
        trees: bool = False,
        seed: int = 0,
        **text: Any,
    ) -> None:
        problems: list[str] = []
        given = {key: str(x) if isinstance(x, os.PathLike) else x for key, x in text.items()}
        settings = validate(TextSettings, given, problems)
        refuse("PairVectorizer cannot use these arguments:", problems)

        reader = PairReader(Source(pairs, labels=labels))
        training = labelled_pairs(reader, {})
        reader.tell_skipped()
        self.labels = list(labels or in_usual_order(str(pair.label) for pair in training))
        self._numbered_labels = dict(reader.numbers)

        features = ["words", "antonym"]
        if any(pair.premise_parse or pair.hypothesis_parse for pair in training):
            features.append("tags")
        if trees:
            features.append("tree")
        self._encoder = open_encoder(settings.encoder) if settings.encoder else None
        self._assets, vectors, notes = learn_text(training, settings, features, seed, self._encoder)
        self._vectors: np.ndarray | None = vectors
        self._pretrained = bool(settings.vectors)
        self._vectorizers: dict[tuple[str, ...], Vectorizer] = {}
        for note in notes:
            notice(note)

    @property
    def vocabulary(self) -> list[str]:
        return list(self._assets.words)

    def task(self) -> Task:
        """The sizes, initial word vectors and any encoder, for a builder in `keras_nli.models`."""
        if self._vectors is None:
            raise UserError(
                "A loaded PairVectorizer has no initial word vectors. Load the model that was "
                "saved with it, or make a new PairVectorizer from the training pairs."
            )
        return text_task(self.labels, self._assets, self._vectors, self._pretrained, self._encoder)

    def tensors(self, pairs: FileOrPairs, inputs: Inputs = _WORDS) -> dict[str, np.ndarray]:
        """The inputs of all the pairs as one batch, in order. Labels are not read.

        Args:
            pairs: The pairs. None is skipped.
            inputs: The model, or the names of the inputs to make.

        Returns:
            An int32 array for each name, `[pairs, length, ...]`, padded with zeros.
        """
        rows = list(PairReader(Source(pairs), labelled=False))
        if not rows:
            raise UserError("There are no pairs to turn into tensors.")
        names = self._names(inputs)
        return _batch(self._vectorize(rows, names), np.arange(len(rows)), names)

    def dataset(
        self,
        pairs: FileOrPairs,
        inputs: Inputs = _WORDS,
        *,
        batch_size: int = 32,
        shuffle: bool = False,
        seed: int = 0,
    ) -> tf.data.Dataset:
        """Batches of `(inputs, class indices)`, for `model.fit` and `model.evaluate`.

        Args:
            pairs: Labelled pairs. Those with no gold label or a blank sentence are skipped.
            inputs: The model, or the names of the inputs to make. If the model's outputs are a
                dictionary, so are the class indices. They have every key, because Keras's metrics
                need that. The keys of `compile`'s loss choose the outputs that are trained.
            batch_size: The number of pairs in a batch, which is padded to its own longest.
            shuffle: Batch pairs of similar length together, in a new random order on each pass.
            seed: The seed of those orders.
        """
        if not isinstance(batch_size, int) or batch_size < 1:
            raise UserError(f"batch_size must be a whole number from 1, not {batch_size!r}.")
        names, outputs = self._names(inputs), _output_names(inputs)
        source = Source(pairs, defaults=Source(None, label_map=self._numbered_labels))
        rows = labelled_pairs(reader := PairReader(source, accepted=self.labels), {})
        reader.tell_skipped()
        gold = class_indices(rows, self.labels)
        ragged, passes = self._vectorize(rows, names), itertools.count()
        in_order = cut(np.arange(len(rows)), batch_size)

        def targets(classes: Any) -> Any:
            return dict.fromkeys(outputs, classes) if outputs else classes

        def batches() -> Iterator[tuple[Any, Any]]:
            order = (
                shuffled_batches(ragged, batch_size, seed, next(passes)) if shuffle else in_order
            )
            return ((_batch(ragged, chosen, names), targets(gold[chosen])) for chosen in order)

        specs = ({name: _spec(name) for name in names}, targets(tf.TensorSpec([None], tf.int32)))
        dataset = tf.data.Dataset.from_generator(batches, output_signature=specs)
        return dataset.apply(tf.data.experimental.assert_cardinality(len(in_order))).prefetch(1)

    def save(self, folder: str | Path) -> None:
        """Write the vocabulary and the labels into that folder, as JSON."""
        if RunFolder(folder).exists():
            raise UserError(f"{folder} is a run, whose own vocabulary would be lost.")
        self._assets.save(RunFolder(folder).tables_file)
        labels = {"labels": self.labels, "numbered_labels": self._numbered_labels}
        storage.write_json(Path(folder, _LABELS_FILE), labels)

    @classmethod
    def load(cls, folder: str | Path) -> "PairVectorizer":
        """Read what `save` wrote, or a run folder, to make the inputs of its model.keras."""
        run, loaded = RunFolder(folder), cls.__new__(cls)
        if run.exists():
            if run.members()[0].path != run.path:
                raise UserError(f"{folder} is an ensemble. Name one of its members.")
            run.check_tables()
            saved: dict[str, Any] = {
                "labels": run.manifest().labels,
                "numbered_labels": run.numbered_labels(),
            }
        else:
            saved = storage.read_json(Path(folder, _LABELS_FILE))
        loaded.labels, loaded._numbered_labels = saved["labels"], saved["numbered_labels"]
        loaded._assets, loaded._vectors = TextAssets.load(run.tables_file), None
        loaded._vectorizers = {}
        return loaded

    def _names(self, inputs: Inputs) -> list[str]:
        """The names of the inputs, once it is known that they can be made."""
        if isinstance(inputs, keras.Model):
            inputs = [tensor.name for tensor in inputs.inputs]
        if isinstance(inputs, str) or not inputs:
            raise UserError(f"inputs must be a model or a list of names, not {inputs!r}.")
        for name in inputs:
            if name not in _INPUTS:
                raise UserError(
                    f"A PairVectorizer makes no input named '{name}'.{did_you_mean(name, _INPUTS)} "
                    f"It makes premise_NAME and hypothesis_NAME for {', '.join(FEATURES)}."
                )
        assets, features = self._assets, set(features_of(inputs))
        if PARSED & features and not assets.parser:
            raise UserError("These inputs need a parser. Make the PairVectorizer with trees=True.")
        if SUBWORDS in features and not assets.tokenizer:
            raise UserError("These inputs are subwords. Make the PairVectorizer with an encoder.")
        if features != {SUBWORDS} and not assets.words:
            raise UserError("This run has no words. Its inputs are premise_ and hypothesis_pieces.")
        return list(inputs)

    def _vectorize(self, pairs: Sequence[Pair], names: Sequence[str]) -> RaggedInputs:
        features = tuple(features_of(names))
        if features not in self._vectorizers:  # Each one traces a graph, which takes a second.
            self._vectorizers[features] = Vectorizer(self._assets, features)
        inputs, truncated = self._vectorizers[features](pairs)
        if truncated.any():
            notice(f"Pairs cut to {self._assets.limit}: {truncated.sum():,}.")
        return inputs


def _output_names(inputs: Inputs) -> list[str]:
    if isinstance(inputs, keras.Model) and isinstance(inputs.output, dict):
        return list(inputs.output)
    return []


def _batch(inputs: RaggedInputs, rows: np.ndarray, names: Sequence[str]) -> dict[str, np.ndarray]:
    padded = inputs.batch(rows)
    return {name: padded[name] for name in names}


def _spec(name: str) -> tf.TensorSpec:
    shape, dtype = FEATURES[name.split("_", 1)[1]]
    return tf.TensorSpec([None, None, *shape], dtype)
