"""Warns when a trained model does no better than always answering the commonest class."""

from collections.abc import Iterator

import numpy as np

from keras_nli.errors import bulleted
from keras_nli.recipe.schema import Recipe
from keras_nli.training.dataset.preparation import Corpus
from keras_nli.training.state import State

# Below these numbers of pairs, a model seldom learns from scratch, and a score is mostly noise.
_FEW_TRAINING_PAIRS, _FEW_VALIDATION_PAIRS = 5000, 100
# The labels are skewed if the commonest class has over this many times the pairs of the rarest.
_SKEW = 4


def skew_notice(recipe: Recipe, corpus: Corpus) -> str | None:
    """Advice to weigh the classes, if they are skewed and the recipe does not weigh them."""
    counts = zip(corpus.labels, corpus.train.class_counts(), strict=True)
    found = {label: round(count) for label, count in counts if count}
    if recipe.train.class_weights or max(found.values()) <= _SKEW * min(found.values()):
        return None
    return (
        f"The labels are skewed: {found}. This may help: train.class_weights=balanced "
        "train.metric=macro_f1"
    )


def warning(recipe: Recipe, corpus: Corpus, state: State) -> str | None:
    """A warning about the best epoch's model, with what to try, or None if it has learned."""
    if state.kept_start:  # No epoch's model was kept, and the user has been told why.
        return None
    gold, best = corpus.validation.gold, state.history[state.best_epoch - 1]
    counts = np.bincount(gold)
    commonest, share = corpus.labels[counts.argmax()], counts.max() / len(gold)
    if share == 1:
        return (
            f"Warning: every validation pair is labelled '{commonest}', so they cannot show "
            "whether this model has learned anything. Give data.validation pairs of every class."
        )

    score = best["validation"][recipe.train.metric]
    if recipe.train.metric == "accuracy":
        baseline, scores = share, f"accuracy is {score:.1%}, against {share:.1%}"
    else:
        baseline = 2 * share / (1 + share) / np.count_nonzero(counts)
        scores = f"macro-F1 is {score:.3f}, against {baseline:.3f}"
    answers = [label for label, count in best.get("answers", {}).items() if count]
    if len(answers) == 1:
        problem = f"answers '{answers[0]}' to every validation pair"
    elif score <= baseline:
        problem = "is no better than the majority class"
    else:
        return None
    return bulleted(
        f"Warning: this model {problem}. Its validation {scores} for always answering "
        f"'{commonest}'. What to try, with another --out:",
        _advice(recipe, corpus, state),
    )


def _advice(recipe: Recipe, corpus: Corpus, state: State) -> Iterator[str]:
    settings, pairs = recipe.train, len(corpus.train.gold)
    is_text_only = "premise" in recipe.data.inputs and not recipe.images.backbone
    from_scratch = not (recipe.text.encoder or settings.init_from)
    if pairs < _FEW_TRAINING_PAIRS and from_scratch and is_text_only:
        yield (
            f"{pairs:,} pairs are few to learn from scratch. Start from a pretrained model, with "
            "the recipe cross_encoder_custom."
        )
    if skewed := skew_notice(recipe, corpus):
        yield skewed

    losses = [epoch["train"]["loss/total"] for epoch in state.history]
    if len(losses) > 1 and losses[-1] >= losses[0]:
        yield (
            "The training loss did not fall. Try a lower rate: "
            f"train.learning_rate={settings.learning_rate / 5:.1e}"
        )
    elif state.step >= (settings.max_steps or np.inf):
        yield "Train for longer: train.max_steps=null"
    elif state.epoch >= settings.epochs:
        yield f"Train for longer: train.epochs={2 * settings.epochs}"
    elif not state.stopped:
        yield "Train for longer: train.patience=null"

    if (held_out := len(corpus.validation.gold)) < _FEW_VALIDATION_PAIRS:
        key = "data.validation" if recipe.data.validation else "data.validation_share"
        yield f"A score on {held_out} pairs is uncertain. Validate on more, with {key}."
    yield "Check that the columns and labels are read as you meant: keras-nli data check FILE"
