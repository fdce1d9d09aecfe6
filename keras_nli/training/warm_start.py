"""Starts a model from an earlier run's weights (`train.init_from`)."""

from collections.abc import Sequence

import keras
import numpy as np

from keras_nli.backend.keras_files import load_keras_file
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.layers import RegionNormalization, WordEmbedding
from keras_nli.recipe.loading import differences
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.text.tables import Tables
from keras_nli.training.resuming import stored_recipe


class EarlierRun:
    def __init__(self, path: str) -> None:
        self.run = RunFolder(path)
        self.labels = self.run.manifest().labels
        if self.run.members() != [self.run]:
            raise UserError(f"train.init_from: {path} is an ensemble. Name one of its members.")
        self.run.check_tables()
        self.tables = Tables.load(self.run.tables_file)
        self.model = load_keras_file(self.run.model_file)

    def adapt(self, recipe: Recipe) -> Recipe:
        """The recipe, with `text.width` set to the width of the earlier run's word vectors."""
        widths = [layer.width for layer in self.model.layers if isinstance(layer, WordEmbedding)]
        text = recipe.text.model_copy(update={"width": widths[0]} if widths else {})
        return recipe.model_copy(update={"text": text})

    def transfer(
        self, model: keras.Model, recipe: Recipe, words: Sequence[str], labels: list[str]
    ) -> None:
        """Copy every weight: word vectors by word, and classifiers' outputs by label."""
        old_layers, new_layers = ([x for x in m.layers if x.weights] for m in (self.model, model))
        try:
            for old, new in zip(old_layers, new_layers, strict=True):
                if isinstance(new, WordEmbedding):
                    new.set_vectors(
                        _by_name(new.get_vectors(), words, old.get_vectors(), self.tables.words)
                    )
                elif new.name.endswith("classes"):
                    weights = zip(new.get_weights(), old.get_weights(), strict=True)
                    new.set_weights([_by_name(n.T, labels, o.T, self.labels).T for n, o in weights])
                # Other frozen weights are lookup tables that were rebuilt for the new vocabulary.
                elif new.trainable_weights or isinstance(new, RegionNormalization):
                    new.set_weights(old.get_weights())
        except (ValueError, AttributeError):
            changes = differences(_shape_of(stored_recipe(self.run)), _shape_of(recipe))
            raise UserError(
                f"train.init_from: the model of {self.run.path} has another shape. "
                + " ".join(f"{key} was {old!r}, and is {new!r}." for key, old, new in changes)
            ) from None
        new_labels = [label for label in labels if label not in self.labels]
        notice(
            f"Starting from {self.run.path}, with {len(words) - len(self.tables.words):,} new words"
            + (f" and the new labels {', '.join(new_labels)}." if new_labels else ".")
        )


def _by_name(
    new: np.ndarray, names: Sequence[str], old: np.ndarray, old_names: Sequence[str]
) -> np.ndarray:
    rows = {name: row for row, name in enumerate(old_names)}
    known = [i for i, name in enumerate(names) if name in rows]
    new = new.copy()
    new[known] = old[[rows[names[i]] for i in known]]
    return new


def _shape_of(recipe: Recipe | Ensemble) -> dict[str, object]:
    images = {"backbone", "size", "pool", "scaling"}
    return recipe.model_dump(
        include={"model": True, "text": {"vectors", "encoder"}, "images": images}
    )
