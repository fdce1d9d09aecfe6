import random

from keras_nli import Pair
from keras_nli.text.wordnet import wordnet
from keras_nli.training.dataset.augmentation import PairMaker

PAIRS = [
    Pair("A happy man holds a violin.", "A man holds an instrument.", image="a.png"),
    Pair("A happy man holds a violin.", "The woman is unhappy."),
    Pair("The man in Paris eats an apple.", "A man eats a banana."),
    Pair("A dog is running.", "An animal in London holds a cello."),
]


def test_more_pairs_are_the_same_pairs_and_more_and_all_are_new():
    for make in (PairMaker.re_paired, PairMaker.substituted):
        few, more = make(PairMaker(PAIRS, 0), 3), make(PairMaker(PAIRS, 0), 6)
        assert more[:3] == few != make(PairMaker(PAIRS, 1), 3)
        assert len({(p.premise, p.hypothesis) for p in PAIRS + more}) == len(PAIRS) + 6


def test_re_pairing_uses_the_training_sentences_alone_and_ends_when_they_run_out():
    sentences = {s for pair in PAIRS for s in (pair.premise, pair.hypothesis)}
    made = PairMaker(PAIRS, 0).re_paired(100)
    assert 5 < len(made) < 50
    assert {s for pair in made for s in (pair.premise, pair.hypothesis)} <= sentences


def test_substitutes_are_wordnets_relatives_with_the_right_article_and_case():
    maker, rng = PairMaker(PAIRS, 0), random.Random(0)

    def all_of(sentence):
        return {
            (s.sentence, s.relation) for s in (maker.substitute(sentence, rng) for _ in range(200))
        }

    assert ("He is an unhappy one.", "antonym") in all_of("He is a happy one.")
    assert ("It is a cello.", "shared parent") in all_of("It is a violin.")
    assert ("It is in London.", "shared parent") in all_of("It is in Paris.")
    assert maker.substitute("They are running.", rng) is None


def test_a_swap_takes_a_word_seen_between_the_same_neighbours():
    pairs = [
        *PAIRS,
        Pair("A sad man sleeps.", "A tall man holds an oboe."),
        Pair("A big dog.", "No"),
    ]
    maker, rng = PairMaker(pairs, 0), random.Random(0)
    swaps = (maker.swap("A happy man waits.", rng) for _ in range(50))
    assert {s.sentence for s in swaps if s} == {"A sad man waits.", "A tall man waits."}
    assert maker.swap("Nothing fits here.", rng) is None
    assert maker.swapped(4)[:2] == maker.swapped(2) != []


def test_forms_of_a_word_have_its_senses_and_function_words_none():
    senses = wordnet().senses
    assert senses("Dogs")[0] == senses("dog")[0]
    assert senses("children")[0] == senses("child")[0]
    assert senses("a") == senses("are") == senses("zxqv") == []
