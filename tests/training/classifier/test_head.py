"""The head's arithmetic, on synthetic clusters."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from keras_nli.training.classifier.head import FOLDS, Examples, solve

CLASSES, WIDTH = 4, 24


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def clusters(flags, seed, noise=0.3):
    """A vector for each row of flags, near its classes' axes. One other axis is mere noise."""
    spread = np.array([noise] * (WIDTH - 1) + [3 * noise])
    scatter = np.random.default_rng(seed).normal(size=(len(flags), WIDTH)) * spread
    return unit(flags @ np.eye(CLASSES, WIDTH) + scatter)


def solved(flags, multi_label=False, class_weights=(1,) * CLASSES, **options):
    rows = np.arange(len(flags))
    examples = Examples(clusters(flags, 0, **options), flags, np.ones(len(rows)), rows % FOLDS)
    return solve(examples, multi_label, np.array(class_weights))


def one_hot(each):
    return np.repeat(np.eye(CLASSES), each, axis=0)


def logits(head, vectors):
    kernel, bias = head.layers["classes"]
    return vectors @ kernel + bias


def test_its_confidence_and_its_cross_validation_match_its_accuracy_on_new_rows():
    head, gold = solved(one_hot(60), noise=0.5), one_hot(500)
    probabilities = softmax(logits(head, clusters(gold, 1, noise=0.5)), axis=1)
    accuracy = (probabilities.argmax(1) == gold.argmax(1)).mean()
    assert 0.65 < accuracy < 0.9
    assert probabilities.max(1).mean() == pytest.approx(accuracy, abs=0.05)
    held_out = (head.held_out.argmax(1) == one_hot(60).argmax(1)).mean()
    assert held_out == pytest.approx(accuracy, abs=0.07)


def test_one_row_of_each_class_is_enough():
    head, gold = solved(one_hot(1), noise=0.05), one_hot(20)
    assert (logits(head, clusters(gold, 1, noise=0.05)).argmax(1) == gold.argmax(1)).all()


def test_a_second_row_of_one_class_does_not_make_it_the_only_answer():
    head, gold = solved(np.eye(CLASSES)[[0, 0, 1, 2, 3]], noise=0.05), one_hot(20)
    assert (logits(head, clusters(gold, 1, noise=0.05)).argmax(1) == gold.argmax(1)).all()


def test_a_class_weight_raises_that_class():
    vectors = clusters(one_hot(200), 1)
    plain, weighted = (solved(one_hot(20), class_weights=(x, 1, 1, 1)) for x in (1, 20))
    assert (logits(weighted, vectors).argmax(1) == 0).sum() > (
        logits(plain, vectors).argmax(1) == 0
    ).sum()


def test_several_classes_are_cut_at_one_half():
    train, gold = (np.random.default_rng(x).random((300, CLASSES)) < 0.25 for x in (2, 3))
    head = solved(train.astype(float), multi_label=True, noise=0.15)
    answers = expit(logits(head, clusters(gold, 1, noise=0.15))) >= 0.5
    assert 2 * (answers & gold).sum() / (answers.sum() + gold.sum()) > 0.9


def test_about_one_in_twenty_of_its_own_kind_fits_no_class_and_nearly_all_strangers():
    head = solved(one_hot(50), noise=0.15)

    def fits(vectors):
        (centroids,), (slope, bias) = head.layers["centroids"], head.layers["fit"]
        return (vectors @ centroids).max(1) * slope.item() + bias.item() > 0

    assert 0.9 < fits(clusters(one_hot(500), 1, noise=0.15)).mean() < 0.98
    assert fits(clusters(np.zeros((500, CLASSES)), 1)).mean() < 0.05
