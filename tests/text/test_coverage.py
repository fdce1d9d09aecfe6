import json

import numpy as np
import pytest

import keras_nli
from keras_nli import Pair
from keras_nli.console import recording
from keras_nli.recipe.schema import TextSettings
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import coverage_warning
from keras_nli.text.features import RESERVED
from keras_nli.text.learning import add_word_vectors
from keras_nli.text.subwords.spelling import BYTE_CHARACTERS
from keras_nli.training.dataset.text_learning import learn_text
from tests.text import tiny_tokenizers as tiny

ENGLISH = [Pair("A dog runs in 東京.", "It moves.")]
FRENCH = [Pair("Le chien était là.", "Ça bouge.")]
CHINESE = [Pair("一只狗在跑。", "iPhone 在动。")]
ARABIC = [Pair("كلب يركض", "حيوان يتحرك")]


def subword_assets(description):
    return TextAssets(256, tokenizer_json=json.dumps(description), max_subwords=512)


def words_from(first_letter, count):
    letters = [chr(ord(first_letter) + i) for i in range(15)]
    words = (a + b + c + d for a in letters for b in letters for c in letters for d in letters)
    return [next(words) for _ in range(count)]


@pytest.mark.parametrize(
    "assets",
    [
        TextAssets(256, ["a", "dog", "runs", "一"]),
        TextAssets(256, pieces={"ids": tiny.wordpiece()["model"]["vocab"]}),
        *(subword_assets(make()) for make in (tiny.wordpiece, tiny.byte_level, tiny.unigram)),
    ],
    ids=["words", "legacy", "wordpiece", "byte_level", "unigram"],
)
def test_an_english_model_warns_of_other_scripts_and_names_a_multilingual_one(assets):
    assert "in Chinese or Japanese script" in coverage_warning(assets, CHINESE)
    assert "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli" in coverage_warning(assets, ARABIC)
    for pairs in (ENGLISH, FRENCH, ENGLISH * 5 + CHINESE, [Pair("1 + 1", "")], []):
        assert coverage_warning(assets, pairs) is None


def test_a_word_vocabulary_covers_the_script_that_it_was_trained_on():
    assert (
        coverage_warning(TextAssets(256, [*words_from("a", 900), *"一只狗在跑"]), CHINESE) is None
    )
    assert "in Latin script" in coverage_warning(TextAssets(256, [*"一只狗在跑"]), ENGLISH)


def test_byte_level_subwords_count_for_the_script_that_they_spell():
    description = tiny.byte_level()
    for word in words_from("ب", 100):
        subword = "".join(BYTE_CHARACTERS[byte] for byte in word.encode())
        description["model"]["vocab"][subword] = len(description["model"]["vocab"])
    assert coverage_warning(subword_assets(description), ARABIC) is None


def test_a_multilingual_model_is_not_told_to_be_one():
    description = tiny.unigram()
    counts = {"a": 9000, "а": 1000, "α": 1000, "א": 1000, "ა": 1000, "ب": 300}
    for letter, count in counts.items():
        description["model"]["vocab"] += [[word, -9.0] for word in words_from(letter, count)]
    assets = subword_assets(description)
    assert coverage_warning(assets, ARABIC) is None
    assert coverage_warning(assets, CHINESE).endswith("Expect poor answers.")


def test_word_vectors_in_another_script_are_pointed_out():
    assets = TextAssets(256, [*RESERVED, *"一只狗"], training_words=len(RESERVED) + 3)
    found = dict.fromkeys(["the", "dog", "一"], np.zeros(2))
    _, _, (_, warning) = add_word_vectors(assets, found, TextSettings(vectors="glove"), seed=0)
    assert "which the vocabulary of glove hardly covers" in warning


def test_an_encoders_word_vectors_are_judged_by_its_subwords(encoder):
    """It has a vector for every word, even one that it reads as unknown."""
    settings = TextSettings(vectors=str(encoder), width=4, extra_words=0, min_count=1)

    def warnings(pairs):
        _, _, notes = learn_text(pairs, settings, ["words"], seed=0)
        return [note for note in notes if note.startswith("Warning")]

    (warning,) = warnings(CHINESE)
    assert f"vocabulary of {encoder} hardly" in warning
    assert "text.vectors=hf://sentence-transformers/paraphrase-multilingual" in warning
    assert warnings(ENGLISH) == []


def test_a_predictor_warns_once(teacher):
    predictor = keras_nli.load(teacher)
    with recording() as notices:
        for pairs in (ENGLISH, CHINESE, CHINESE):
            list(predictor.predict_pairs(pairs))
    (warning,) = notices
    assert "in Chinese or Japanese script" in warning


def test_a_script_that_comes_late_in_a_large_vocabulary_is_covered():
    description = tiny.unigram()
    for letter, count in {"a": 20_000, "ب": 1000}.items():
        description["model"]["vocab"] += [[word, -9.0] for word in words_from(letter, count)]
    assets = subword_assets(description)
    assert coverage_warning(assets, ENGLISH) is None
    assert coverage_warning(assets, ARABIC) is None
    assert "in Chinese or Japanese script" in coverage_warning(assets, CHINESE)
