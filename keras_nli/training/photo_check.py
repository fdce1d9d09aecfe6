"""Finds out whether a trained model's accuracy depends on its photos."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from keras_nli.data.photos import shuffled
from keras_nli.evaluation import metrics
from keras_nli.recipe.schema import Recipe
from keras_nli.training.captions import caption_recipe
from keras_nli.training.dataset.batching import Batches

_SIGNIFICANCE = 0.05


def check_photos(
    predict: Callable[[Batches], np.ndarray], validation: Batches, seed: int
) -> dict[str, Any]:
    """Score the validation pairs with their own photos, and with each other's."""
    split, gold = validation.split, validation.split.gold
    others = replace(validation, split=replace(split, photos=shuffled(split.photos, seed)))
    answers, shuffled_answers = (predict(each).argmax(1) for each in (validation, others))
    return {
        "accuracy": float(np.mean(answers == gold)),
        "shuffled_accuracy": float(np.mean(shuffled_answers == gold)),
        "changed_answers": float(np.mean(answers != shuffled_answers)),
        "p_value": metrics.compare(answers == gold, shuffled_answers == gold)["p_value"],
    }


def describe(check: dict[str, Any], recipe: Recipe) -> str:
    figures = (
        f"Validation accuracy is {check['accuracy']:.1%} with the true photos and "
        f"{check['shuffled_accuracy']:.1%} with shuffled ones"
    )
    if check["shuffled_accuracy"] < check["accuracy"] and check["p_value"] < _SIGNIFICANCE:
        return f"{figures}, so the photos count."
    advice = "Your labels may not depend on the photos"
    if not recipe.images.captions:
        advice += f"; if they do, try {caption_recipe(recipe)} with images.captions=FILE"
    if not check["changed_answers"]:
        return (
            f"Warning: this model ignores its photos. {figures}, and no answer changes. {advice}."
        )
    return (
        f"Warning: the photos make no measurable difference. {figures} (McNemar's p = "
        f"{check['p_value']:.2f}), and {check['changed_answers']:.1%} of answers change. {advice}."
    )
