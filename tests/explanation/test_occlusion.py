import pytest

import keras_nli
from keras_nli import Pair, UserError
from tests.inference.rules import TRIPLES, rule_predictor


def test_a_words_score_is_the_fall_in_probability_without_it():
    (case,) = keras_nli.explain(rule_predictor(), "a dog runs", "not a dog").cases
    assert (case.label, case.words["hypothesis"]) == ("contradiction", ["not", "a", "dog"])
    assert case.support == {"premise": [0, 0, 0], "hypothesis": pytest.approx([0.7, 0, 0])}


def test_pairs_in_memory_are_explained_and_a_long_one_is_marked():
    explanation = keras_nli.explain(rule_predictor(), pairs=[TRIPLES[0], Pair("word " * 9, "a")])
    assert [case.truncated for case in explanation.cases] == [False, True]
    assert explanation.html().count("too long for the model") == 1
    with pytest.raises(UserError, match="row 2: the premise must be text, not None"):
        keras_nli.explain(rule_predictor(), pairs=[TRIPLES[0], (None, "a")])


@pytest.mark.parametrize("given", [{}, {"pairs": []}, {"pairs": TRIPLES, "image": "a.png"}])
def test_one_pair_or_several_must_be_given(given):
    with pytest.raises(UserError, match="at least one pair"):
        keras_nli.explain(rule_predictor(), **given)


def test_a_word_model_is_explained_by_its_own_tokens(photo_predictor, corpus):
    photo = corpus / "photos/red.png"
    (case,) = keras_nli.explain(photo_predictor, "The dog isn't.", "It is red.", photo).cases
    assert case.words["premise"] == ["The", "dog", "is", "n't", "."]
    shorter = photo_predictor.predict("The dog isn't.", "It is .", photo).probabilities[case.label]
    fall = case.probabilities[case.label] - shorter
    assert case.support["hypothesis"][2] == pytest.approx(fall, abs=1e-5)
    blanked = photo_predictor.predict("The dog isn't.", "It is red.").probabilities
    assert case.without_photo == pytest.approx(blanked, abs=1e-5)
    levels = ["lexical level", "phrase level", "sentence level"]
    assert list(case.probability_rows) == [*levels, "answer", "photo blanked"]


def test_a_pretrained_encoder_is_explained_by_the_words_that_it_reads(teacher):
    predictor, premise = keras_nli.load(teacher), 'The "dog" isn\'t red.'
    (case,) = keras_nli.explain(predictor, premise, "A dog runs.").cases
    # Treebank's tokens would be ``, dog, '', is and n't, none of which is how BERT divides them.
    assert case.words["premise"] == ["The", '"', "dog", '"', "isn", "'", "t", "red", "."]
    shorter = predictor.predict('The "dog" isn\'t.', "A dog runs.").probabilities[case.label]
    fall = case.probabilities[case.label] - shorter
    assert abs(fall) > 1e-4
    assert case.support["premise"][7] == pytest.approx(fall, abs=1e-5)
