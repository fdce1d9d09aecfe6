"""Photos with no training: on towers that know only colours, and then on a tiny SigLIP."""

import io
import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import keras_nli
from keras_nli.data.pair import Pair
from keras_nli.encoders.tokenizers import open_tokenizer
from keras_nli.errors import UserError
from keras_nli.exporting.saved_model.checking import run_in_session
from keras_nli.inference.dual_encoder import DualEncoderScorer, Towers
from keras_nli.inference.predictor import Predictor
from keras_nli.text.sentence_vectors import Calibration, SentenceSettings
from tests import toy
from tests.encoders import tiny_siglip
from tests.server.fakes import b64, serving

COLOURS = ["red", "green", "blue"]


def photo(colour, right=None):
    image = Image.new("RGB", (8, 8), colour)
    image.paste(right or colour, (4, 0, 8, 8))
    image.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def unit(x):
    return (x / np.linalg.norm(x, axis=-1, keepdims=True)).astype("float32")


class ColourTowers(Towers):
    """Like SigLIP, they see which things a sentence names, and not what it says of them."""

    size, runtime = 8, "keras"

    def __init__(self, tokenizer):
        self.ids = [ids[0] - 1 for ids in tokenizer.encode_texts(COLOURS)[0]]
        self.sentences, self.photos = [], 0

    def read_sentences(self, ids):
        self.sentences += ids.tolist()
        return unit((ids[..., None] == self.ids).sum(1) - 0.01)

    def read_photos(self, pixels):
        self.photos += len(pixels)
        return unit(pixels.mean((1, 2)))

    def read_patches(self, pixels):
        return unit(pixels.reshape(len(pixels), -1, 3))


@pytest.fixture
def scorer(siglip, tmp_path):
    tokenizer = open_tokenizer(str(siglip), tiny_siglip.LENGTH)
    settings = SentenceSettings(str(tmp_path), tokenizer, 1, 3, Calibration(10, 0.5))
    return DualEncoderScorer(ColourTowers(tokenizer), settings)


def ask(scorer, sentence, image):
    return Predictor(scorer).predict(hypothesis=sentence, image=image)


@pytest.mark.parametrize(
    ("sentence", "with_red", "with_blue"),
    [
        ("A red square.", "entailment", "not_entailment"),
        ("There is no red.", "not_entailment", None),
        ("The square is not red.", None, None),
    ],
)
def test_a_denial_is_never_entailed_because_the_thing_is_there(
    scorer, sentence, with_red, with_blue
):
    assert ask(scorer, sentence, photo("red")).label == with_red
    assert ask(scorer, sentence, photo("blue")).label == with_blue


@pytest.mark.parametrize(
    ("sentence", "image", "why"),
    [
        ("It is not red.", photo("red"), "cannot read denial"),
        ("There is no blue.", photo("red"), "did not find"),
        (" ... ", photo("red"), "no words"),
        ("Здесь нет собаки.", photo("red"), "Cyrillic"),
        ("It is red.", None, "no photo"),
    ],
)
def test_a_pair_that_cannot_be_judged_gets_a_reason_and_no_label(scorer, sentence, image, why):
    answer = ask(scorer, sentence, image)
    assert (answer.label, answer.probabilities, answer.error) == (None, None, None)
    assert why in answer.warning
    with pytest.raises(UserError, match=why):
        keras_nli.explain(Predictor(scorer), hypothesis=sentence, image=image)


def test_each_distinct_sentence_and_photo_is_encoded_once(scorer, tmp_path):
    (tmp_path / "copy.png").write_bytes(photo("red"))
    images = [photo("red"), photo("blue"), tmp_path / "copy.png"]
    pairs = [
        Pair("", text, image=x) for text in ("A red cat.", "a RED cat", "Blue") for x in images
    ]
    for _ in range(2):
        answers = [x.label == "entailment" for x in Predictor(scorer).predict_pairs(pairs)]
        assert answers == [True, False, True] * 2 + [False, True, False]
    assert (len(scorer.towers.sentences), scorer.towers.photos) == (2, 2)


@pytest.mark.parametrize("keep", [False, True])
def test_vectors_reach_the_disk_only_when_asked(scorer, keep):
    for each in (keep, False):
        ask(DualEncoderScorer(scorer.towers, scorer.settings, each), "Red.", photo("red"))
    assert len(scorer.towers.sentences) == scorer.towers.photos == (1 if keep else 2)


def test_every_sentence_is_padded_to_the_full_length_and_a_longer_one_is_marked(scorer):
    assert not ask(scorer, "red", photo("red")).truncated
    assert ask(scorer, "red " * tiny_siglip.LENGTH, photo("red")).truncated
    red, rest = scorer.towers.ids[0], tiny_siglip.LENGTH - 1
    assert scorer.towers.sentences == [[red] + [1] * rest, [red] * rest + [1]]


def test_a_damaged_photo_fails_only_its_own_pair(scorer):
    pairs = [Pair("", "Red.", image=x) for x in (b"not a photo", photo("red"))]
    bad, good = Predictor(scorer).predict_pairs(pairs)
    assert "not an image" in bad.error and good.label == "entailment"


def test_evaluate_counts_the_pairs_with_no_answer(scorer):
    pair = Pair("", "It is red.", label="entailment", image=photo("red"))
    pairs = [pair, replace(pair, hypothesis="It is red, not blue.")]
    (figures,) = keras_nli.evaluate(Predictor(scorer), pairs).values()
    assert (figures["accuracy"], figures["unanswered"]) == (0.5, 1)


def test_explain_finds_the_word_that_counts_and_where_it_is(scorer):
    explanation = keras_nli.explain(Predictor(scorer), None, "A blue cat", photo("red", "blue"))
    (case,) = explanation.cases
    assert np.argmax(case.support["hypothesis"]) == 1 and case.without_photo is None
    (word,) = case.word_maps(1)["backbone level"]
    assert word.word == "blue" and word.weights.reshape(8, 8)[:, 4:].sum() > 0.99
    assert "blue" in explanation.html()


def test_the_server_answers_the_rest_of_a_batch_with_a_denial(scorer):
    rows = [{"hypothesis": x, "image": b64(photo("red"))} for x in ("Red.", "It is not red.")]
    scorer.batches, scorer.gate, scorer.permits = [], threading.Event(), threading.Semaphore()
    with serving(scorer) as client:
        response = client.post("/v1/models/nli:predict", json={"instances": rows})
    first, second = response.json()["predictions"]
    assert first["label"] == "entailment"
    assert (second["label"], second["probabilities"]) == ("", [0, 0])
    assert "denial" in second["warning"]


def test_the_command_and_the_saved_model_agree(siglip, tmp_path):
    sentences = ["A red dog!", "There is no dog.", "Café №5 🙂", "dog " * 40, "It isn't red.", "?"]
    rows = [{"hypothesis": x, "image": f"{c}.png"} for x in sentences for c in ("red", "blue")]
    for colour in COLOURS:
        (tmp_path / f"{colour}.png").write_bytes(photo(colour, "white"))
    file = toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    result = toy.invoke("predict", siglip, file, "--images", tmp_path)
    answers = list(map(json.loads, result.stdout.splitlines()))
    assert result.exit_code == 0 and "Rows that the model cannot judge" in result.stderr

    request = {
        "hypothesis": [row["hypothesis"].encode() for row in rows],
        "image": [(tmp_path / row["image"]).read_bytes() for row in rows],
    }
    served = run_in_session(keras_nli.export(siglip, tmp_path / "served"), request)
    assert [x.decode() or None for x in served["label"]] == [x["label"] for x in answers]
    expected = [list((x["probabilities"] or {0: 0, 1: 0}).values()) for x in answers]
    np.testing.assert_allclose(served["probabilities"], expected, atol=1e-5)
    assert len({round(row[0], 4) for row in expected}) >= 7
