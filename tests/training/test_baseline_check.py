from types import SimpleNamespace

import numpy as np
import pytest

import keras_nli
from keras_nli.recipe.schema import Recipe
from keras_nli.training.baseline_check import warning
from keras_nli.training.dataset.preparation import Split
from keras_nli.training.state import State
from tests import toy


def warning_for(score, answers, losses=(1.0, 0.5), gold=(0, 0, 0, 1), **train):
    """The warning for a model whose last epoch scored that on 4 pairs, of which 3 are 'no'."""
    recipe = Recipe.model_validate({"data": {"train": "a"}, "model": {"name": "b"}, "train": train})
    split = Split(None, np.array(gold), np.eye(2)[list(gold)])
    corpus = SimpleNamespace(labels=["no", "yes"], train=split, validation=split)
    history = [
        {
            "train": {"loss/total": loss},
            "validation": {recipe.train.metric: score},
            "answers": dict(zip(corpus.labels, answers, strict=True)),
        }
        for loss in losses
    ]
    return warning(recipe, corpus, State(epoch=2, best_epoch=2, history=history))


def test_a_model_above_the_majority_gets_no_warning():
    assert warning_for(1.0, (3, 1)) is None


def test_one_answer_to_everything_is_named():
    message = warning_for(0.25, (0, 4))
    assert "answers 'yes' to every validation pair" in message
    assert "accuracy is 25.0%, against 75.0% for always answering 'no'" in message
    assert "cross_encoder_custom" in message


def test_macro_f1_is_compared_with_the_majoritys_own():
    # Always answering 'no' has an F1 of 6/7 on that class, and of 0 on the other.
    assert "macro-F1 is 0.400, against 0.429" in warning_for(0.4, (2, 2), metric="macro_f1")
    assert warning_for(0.5, (2, 2), metric="macro_f1") is None


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"epochs": 2}, "train.epochs=4"),
        ({"epochs": 9}, "train.patience=null"),
        ({"losses": (1.0, 1.2), "learning_rate": 0.5}, "train.learning_rate=1.0e-01"),
        ({"gold": [0] * 9 + [1]}, "train.class_weights=balanced"),
        ({"gold": [0] * 4}, "every validation pair is labelled 'no'"),
    ],
)
def test_the_advice_fits_the_cause(settings, advice):
    assert advice in warning_for(0.75, (2, 2), **settings)


@pytest.mark.slow
def test_fit_warns_of_a_model_that_learned_nothing_and_of_an_uncovered_script(
    corpus, encoder, tmp_path, capsys
):
    pairs = [("一只狗在跑", "一只猫在睡觉", toy.LABELS[i % 2]) for i in range(4)]
    overrides = {
        "data": {"train": pairs, "validation": pairs},
        "text.encoder": encoder,
        "train.epochs": 1,
    }
    keras_nli.fit("cross_encoder_custom", overrides, out=tmp_path)
    notices = " ".join(capsys.readouterr().err.split())
    assert "to every validation pair. Its validation accuracy is 50.0%, against 50.0%" in notices
    assert "Use a multilingual model" in notices
