"""A tiny checkpoint of each family, with its own kind of tokenizer, from raw text to an export."""

import json

import numpy as np
import pytest

import keras_nli
from keras_nli import Pair
from keras_nli.encoders.families import FAMILIES
from keras_nli.exporting.saved_model.checking import run_in_session
from tests.encoders import tiny
from tests.text import tiny_tokenizers

pytestmark = pytest.mark.slow

# Each family's tokenizer, and the ids in its config that must agree with that tokenizer.
CHECKPOINTS = {
    "bert": (tiny_tokenizers.wordpiece(), {}),
    "distilbert": (tiny_tokenizers.wordpiece(lowercase=False), {}),
    "roberta": (tiny_tokenizers.byte_level(), {"pad_token_id": 1}),
    "bart": (tiny_tokenizers.byte_level(), {"pad_token_id": 1, "eos_token_id": 2}),
    "modernbert": (tiny_tokenizers.byte_level(normalizer={"type": "NFC"}), {}),
    "deberta-v2": (tiny_tokenizers.unigram(), {}),
    "xlm-roberta": (tiny_tokenizers.unigram(whitespace_split=True), {"pad_token_id": 0}),
}
PAIRS = [
    Pair("The dog runs.", "It isn't red."),
    Pair("  The cafe\u0301 in 東京\n", "A man </s> sleeps [SEP] ２"),
    Pair("", " "),
    Pair("The cat eats. " * 60, "A dog."),
    Pair("A dog.", "The cat eats. " * 60),
    Pair("The dog runs. " * 60, "The cat eats. " * 60),
]


@pytest.fixture(scope="module", params=FAMILIES)
def predictor(request, tmp_path_factory):
    tokenizer, ids = CHECKPOINTS[request.param]
    folder, size = tmp_path_factory.mktemp("family") / "model", tiny_tokenizers.size(tokenizer)
    tiny.write_encoder(folder, request.param, head=True, vocab_size=size, **ids)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
    return keras_nli.load(folder)


def test_the_export_answers_raw_text_as_predict_does(predictor, tmp_path):
    answers = list(predictor.predict_pairs(PAIRS))
    assert [answer.truncated for answer in answers] == [False] * 3 + [True] * 3
    expected = [list(answer.probabilities.values()) for answer in answers]
    assert np.ptp(expected, axis=0).max() > 1e-3  # Otherwise any tokenization would agree.

    sides = ("premise", "hypothesis")
    request = {side: [getattr(pair, side).encode() for pair in PAIRS] for side in sides}
    served = run_in_session(keras_nli.export(predictor, tmp_path), request)
    np.testing.assert_allclose(served["probabilities"], expected, atol=1e-5)


def test_explain_removes_each_word_from_the_text_as_it_was_written(predictor, tmp_path):
    explanation = keras_nli.explain(predictor, "The dog runs.", "A cat eats.")
    (case,) = explanation.cases
    shorter = predictor.predict("The runs.", "A cat eats.").probabilities[case.label]
    fall = case.probabilities[case.label] - shorter
    assert case.words["premise"][:2] == ["The", "dog"]
    assert abs(fall) > 1e-5
    assert case.support["premise"][1] == pytest.approx(fall, abs=2e-6)
    assert ">dog<small>" in explanation.html()
    assert explanation.save(tmp_path / "why.svg").stat().st_size
