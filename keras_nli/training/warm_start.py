"""Starts a model from an earlier run's weights (`train.init_from`)."""

from collections.abc import Sequence

import keras
import numpy as np

from keras_nli import storage
from keras_nli.backend.keras_files import load_keras_file
from keras_nli.console import notice
from keras_nli.data.labels import meaning
from keras_nli.errors import UserError
from keras_nli.layers import RegionNormalization, WordEmbedding
from keras_nli.layers.transformers.network import SubwordNetwork
from keras_nli.models.registry import options_of
from keras_nli.recipe.loading import differences
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.text.assets import TextAssets


class EarlierRun:
    """The run that a new one is fine-tuned from."""

    def __init__(self, path: str) -> None:
        self.run = RunFolder(path)
        self.labels = self.run.manifest().labels
        self.recipe = self.run.recipe(options_of)
        if isinstance(self.recipe, Ensemble):
            raise UserError(f"train.init_from: {path} is an ensemble. Name one of its members.")
        self.run.check_tables()
        self.assets = TextAssets.load(self.run.tables_file)
        self.model = load_keras_file(self.run.model_file)
        embeddings = (layer for layer in self.model.layers if isinstance(layer, WordEmbedding))
        self._embedding = next(embeddings, None)

    @property
    def word_width(self) -> int | None:
        """The width of the word vectors, or None if the model has none."""
        return self._embedding.width if self._embedding else None

    def word_vectors(self) -> dict[str, np.ndarray]:
        if not self._embedding:
            return {}
        return dict(zip(self.assets.words, self._embedding.get_vectors(), strict=True))

    def fingerprint(self) -> str:
        """A hash of what the new run's vocabulary and initial word vectors take from this one."""
        return storage.fingerprint([self.run.tables_checksum(), self.word_width])

    def transfer(
        self, model: keras.Model, recipe: Recipe, words: Sequence[str], labels: list[str]
    ) -> None:
        """Copy every weight: word vectors by word, and classifiers' outputs by label."""
        old_layers = [layer for layer in self.model.layers if layer.weights]
        new_layers = [layer for layer in model.layers if layer.weights]
        ours, theirs = ([meaning(name) for name in names] for names in (labels, self.labels))
        try:
            for old, new in zip(old_layers, new_layers, strict=True):
                if isinstance(new, WordEmbedding):
                    new.set_vectors(
                        _by_name(new.get_vectors(), words, old.get_vectors(), self.assets.words)
                    )
                elif new.name.endswith("classes"):
                    weights = zip(new.get_weights(), old.get_weights(), strict=True)
                    new.set_weights([_by_name(n.T, ours, o.T, theirs).T for n, o in weights])
                # Other frozen weights are lookup tables that were rebuilt for the new vocabulary.
                elif new.trainable_weights or isinstance(new, RegionNormalization | SubwordNetwork):
                    new.set_weights(old.get_weights())
        except (ValueError, AttributeError):
            changes = differences(_shape_of(self.recipe), _shape_of(recipe))
            raise UserError(
                f"train.init_from: the model of {self.run.path} has another shape. "
                + " ".join(f"{key} was {old!r}, and is {new!r}." for key, old, new in changes)
            ) from None
        additions = []
        if words:
            additions.append(f"{len(set(words) - set(self.assets.words)):,} new words")
        if new_labels := [label for label in labels if meaning(label) not in theirs]:
            additions.append(f"the new labels {', '.join(new_labels)}")
        with_additions = f", with {' and '.join(additions)}" if additions else ""
        notice(f"Starting from {self.run.path}{with_additions}.")


def _by_name(
    new: np.ndarray, names: Sequence[str], old: np.ndarray, old_names: Sequence[str]
) -> np.ndarray:
    """A copy of `new`, in which each row whose name `old` also has is taken from there."""
    rows = {name: row for row, name in enumerate(old_names)}
    known = [i for i, name in enumerate(names) if name in rows]
    new = new.copy()
    new[known] = old[[rows[names[i]] for i in known]]
    return new


def _shape_of(recipe: Recipe | Ensemble) -> dict[str, object]:
    """The recipe's values that decide the shapes of the model's weights."""
    images = {"backbone", "size", "pool", "scaling"}
    return recipe.model_dump(
        include={"model": True, "text": {"vectors", "encoder"}, "images": images}
    )
