"""Real models, which are downloaded."""

import json

import numpy as np
import pytest
import tensorflow as tf

import keras_nli
from keras_nli.encoders.checkpoint import Checkpoint
from keras_nli.encoders.tokenizers import own_tokenizer, with_pieces
from keras_nli.encoders.word_vectors import encoder_vectors
from keras_nli.storage import hub
from keras_nli.text.subwords import Pieces
from keras_nli.text.tables import Tables
from tests import toy
from tools import check_demo

pytestmark = pytest.mark.slow

TEACHER, MINILM = (
    "hf://cross-encoder/nli-MiniLM2-L6-H768",
    "hf://sentence-transformers/all-MiniLM-L6-v2",
)
ODD = [
    "The café's ÉCOLE isn't in 東京; it's 3.5km away…",
    "  two  spaces,\ta tab\nand a line ",
    "emoji 🙂, a no\u00a0break, zero\u200bwidth, $5 + <b>50%</b>",
    "aaaaaaa mississippi antidisestablishmentarianism",
    "",
    "I'M SURE they've 1234567 of them",
]


@pytest.mark.parametrize("source", [TEACHER, MINILM])
def test_the_graph_tokenizes_as_the_models_own_library_does(source):
    theirs = own_tokenizer(hub.read(source, hub.TOKENIZER), 200)
    ours = Pieces(with_pieces(Tables(256, [], 0, []), Checkpoint(source)).pieces)
    ids, _, _ = ours(tf.constant(ODD + ODD[::-1]), 100)
    for pair, row in zip(
        zip(ODD, ODD[::-1], strict=True), np.hstack(np.split(ids, 2)), strict=True
    ):
        assert (row[row > 0] - 1).tolist() == theirs.encode_batch([pair])[0].ids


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
