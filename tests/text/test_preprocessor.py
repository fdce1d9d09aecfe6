import json
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from keras_nli import Pair
from keras_nli.recipe.schema import TextSettings
from keras_nli.text.features import FEATURES as ALL_FEATURES
from keras_nli.text.learning import add_word_vectors, learn_assets
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.vectorizer import Vectorizer
from keras_nli.text.vectors import file_vectors
from keras_nli.text.vocabulary import END, PAD, START, UNKNOWN
from tests.text import tiny_tokenizers

FEATURES = [name for name in ALL_FEATURES if name != "pieces"]  # Those need an encoder.
PAIRS = [
    Pair(
        "The men ride a hot école", "A woman is riding", premise_parse="(S (DT The) (VBG singing))"
    ),
    Pair("cold", "東京", hypothesis_binary_parse="( 東 京 )"),
]


@pytest.fixture(scope="module")
def assets():
    return learn_assets(PAIRS, TextSettings(), FEATURES)[0]


def encode(assets, premise, hypothesis):
    inputs = Preprocessor(assets, FEATURES)(tf.constant([premise]), tf.constant([hypothesis]))
    return {name: x.numpy()[0].tolist() for name, x in inputs.items()}


def test_an_unknown_word_is_not_padding(assets):
    inputs, at = encode(assets, "The zebra ÉCOLE", ""), assets.words.index
    assert inputs["premise_words"] == [at("The"), UNKNOWN, at("école")]
    assert inputs["hypothesis_words"] == [PAD]
    assert inputs["hypothesis_marked_words"] == [START, END]


def test_flags(assets):
    inputs = encode(assets, "The men ride a hot thing", "Cold women were riding")
    assert inputs["premise_exact_match"] == [0, 0, 1, 0, 0, 0]
    assert inputs["hypothesis_exact_match"] == [0, 0, 0, 1]
    assert inputs["premise_antonym"] == [0, 1, 0, 0, 1, 0]
    assert inputs["hypothesis_antonym"] == [1, 1, 0, 0]


def test_characters_are_whole_and_cut_at_sixteen(assets):
    short, long = encode(assets, "éZ " + "e" * 30, "x")["premise_characters"]
    assert short == [assets.characters.index("é") + 2, UNKNOWN, *[PAD] * 14]
    assert long == [assets.characters.index("e") + 2] * 16


def test_tags_fall_back_to_the_ending(assets):
    names = ["", "?", *assets.tagger["tags"]]
    assert [names[i] for i in encode(assets, "The zorbing x", "x")["premise_tags"]] == [
        "DT",
        "VBG",
        "?",
    ]


def test_stored_rows_come_back_as_the_preprocessor_made_them(assets):
    preprocessor = Preprocessor(assets, FEATURES)
    batch = Vectorizer(assets, FEATURES)(PAIRS)[0].batch(np.array([1, 0]))
    direct = preprocessor(
        *(tf.constant([getattr(p, s) for p in PAIRS[::-1]]) for s in ("premise", "hypothesis"))
    )
    assert {k: x.tolist() for k, x in batch.items()} == {
        k: x.numpy().tolist() for k, x in direct.items()
    }


def test_the_vocabulary_is_the_training_words_then_the_commonest_vectors(tmp_path):
    file = tmp_path / "vectors.txt"
    file.write_text("of 1 1\nthe 2 2\nrare 3 3\ncold 4 4\n")
    settings = TextSettings(vectors=str(file), extra_words=1)
    assets, _ = learn_assets(PAIRS, settings, ["words"])
    found = file_vectors(assets.seen_words, settings)
    assets, vectors, _ = add_word_vectors(assets, found, settings, seed=0)
    assert "rare" not in assets.words
    assert assets.words.index("of") >= assets.training_words > assets.words.index("cold")
    assert [vectors[assets.words.index(word)][0] for word in ("of", "The", "cold")] == [1, 2, 4]


def test_a_model_that_reads_only_subwords_has_no_vocabulary():
    assets, _ = learn_assets(PAIRS, TextSettings(), ["pieces"])
    assets, vectors, _ = add_word_vectors(assets, {}, TextSettings(), seed=0)
    assert assets.words == []
    assert len(vectors) == 0


def test_each_pair_says_whether_its_words_or_its_subwords_were_cut(assets):
    tokenizer_json = json.dumps(tiny_tokenizers.wordpiece())
    assets = replace(assets, max_tokens=3, tokenizer_json=tokenizer_json, max_subwords=12)
    pairs = [Pair("a", "a b c d"), Pair("a b c", "a b c"), Pair("xyzxyzxyzxyz", "a")]
    inputs, truncated = Vectorizer(assets, ["pieces", "words"])(pairs)
    assert truncated.tolist() == [True, False, True]
    assert inputs.lengths["hypothesis_words"].tolist() == [3, 3, 1]
    assert inputs.lengths["premise_pieces"].tolist() == [3, 5, 10]


def test_words_are_occluded_from_the_tokenized_sentence(assets):
    occlusions = Vectorizer(assets, ["words"]).occlusions("It isn't")
    assert occlusions == (["It", "is", "n't"], "It is n't", ["is n't", "It n't", "It is"])
