"""Real models, which are downloaded."""

import json

import pytest

import keras_nli
from keras_nli.encoders.word_vectors import encoder_vectors
from tests import toy
from tools import check_demo

pytestmark = pytest.mark.slow

TEACHER, MINILM = (
    "hf://cross-encoder/nli-MiniLM2-L6-H768",
    "hf://sentence-transformers/all-MiniLM-L6-v2",
)


def test_the_cross_encoder_answers_by_name():
    for hypothesis, label in [
        ("An animal moves.", "entailment"),
        ("A cat sleeps.", "contradiction"),
    ]:
        result = toy.invoke(
            "predict", TEACHER, "--premise", "A dog runs.", "--hypothesis", hypothesis
        )
        assert json.loads(result.stdout)["label"] == label


def test_an_encoders_word_vectors_put_like_with_like():
    words = ["dog", "Puppy", "carburettor"]
    dog, puppy, other = map(encoder_vectors(MINILM, words, 0, 300).get, words)
    assert dog @ puppy > 3 * abs(dog @ other)


def test_the_cross_encoder_demo_uses_the_picture_and_the_premise(tmp_path):
    scores = check_demo.measure(keras_nli.fit("cross_encoder_demo", out=tmp_path / "run"))
    assert check_demo.failures(scores) == []
