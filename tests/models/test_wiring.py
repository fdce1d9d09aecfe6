"""The part of the contract that needs no training, and so is quick for every model."""

from dataclasses import replace

import numpy as np
import pytest

from keras_nli import PairVectorizer, models
from keras_nli.text.features import FEATURES, SIDES
from tests import toy
from tests.models.test_contract import READS_NO_PREMISE, READS_PHOTOS, SMALL

PAIR = ("The dog runs.", "A dog eats.")
# After the pair come the same with another premise, hypothesis and photo, and then a long one.
CHANGED = [("The man sleeps.", PAIR[1]), (PAIR[0], "No girl runs."), PAIR]
LONG = ("The happy girl eats " * 2 + "x" * 30, "It is red today and it is blue.")
PHOTO_SHAPE = (4, 6)


@pytest.fixture(scope="module")
def vectorizer(encoder):
    return PairVectorizer(list(toy.rows()), trees=True, encoder=encoder, width=20)


@pytest.fixture(scope="module")
def batches(vectorizer):
    """Every input, for the pair alone and for the pair among the others."""
    names = [f"{side}_{feature}" for side in SIDES for feature in FEATURES]
    alone, together = (vectorizer.tensors(x, names) for x in ([PAIR], [PAIR, *CHANGED, LONG]))
    photos = np.random.default_rng(0).normal(size=(2, *PHOTO_SHAPE)).astype("float32")
    return alone | {"image": photos[:1]}, together | {"image": photos[[0, 0, 0, 1, 1]]}


@pytest.mark.parametrize("name", [name for name in models.names() if name != "classifier"])
def test_the_answer_depends_on_what_the_model_reads_and_not_on_padding(name, vectorizer, batches):
    architecture = models.registry.find(name)
    options = {key: x for key, x in SMALL.items() if key in architecture.options.model_fields}
    if name == "grounded":
        options["base"] = {"name": "esim", "units": 8}
    model = architecture.build(replace(vectorizer.task(), image_shape=PHOTO_SHAPE), options)
    random = np.random.default_rng(0)
    for weight in model.trainable_weights:  # With zero biases, padding could go unnoticed.
        weight.assign(random.normal(0, 0.2, weight.shape))

    (alone,), (same, *changed, _) = (
        np.log(model({key: batch[key] for key in model.input})["probabilities"])
        for batch in batches
    )
    assert np.exp(alone).sum() == pytest.approx(1)
    np.testing.assert_allclose(same, alone, atol=1e-5)
    moved = [bool(np.abs(answer - same).max() > 2e-6) for answer in changed]
    assert moved == [name not in READS_NO_PREMISE, True, name in READS_PHOTOS]
