import re

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli import read_pairs
from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.text.tagger import Tagger, learn_tags, unescape
from keras_nli.text.treebank import stem, tokenize


def split(*sentences, limit=100):
    tokens, _ = tokenize(tf.constant(sentences), limit)
    return [[token.decode() for token in row if token] for row in tokens.numpy()]


@pytest.mark.parametrize(
    ("sentence", "tokens"),
    [
        (
            "He isn't the dogs' owner; he can’t, cannot.",
            "He is n't the dogs ' owner ; he ca n't , can not .",
        ),
        (
            "A man's t-shirt costs $1,000.50 in the U.S. now...",
            "A man 's t-shirt costs $ 1,000.50 in the U.S. now ...",
        ),
        ("東京のcafé，２人", "東 京 の café , 2 人"),
        ("cafe\u0301\u00a0ÉCOLE\tहिन्दी", "café ÉCOLE हिन्दी"),
        (b"bad \xff byte", "bad \ufffd byte"),
        (" \n ", ""),
    ],
)
def test_tokens(sentence, tokens):
    assert split(sentence) == [tokens.split()]


def test_long_sentences_are_cut_and_counted():
    tokens, lengths = tokenize(tf.constant(["a b c d e", "a b c", "x" * 10**6]), 3)
    assert tokens.shape == (3, 3)
    assert list(lengths.numpy() > 3) == [True, False, False]
    assert len(tokens[2, 0].numpy()) < 1000


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("abn't .,-$1東é", max_size=30))
def test_no_character_is_lost(text):
    assert "".join(split(text)[0]) == text.replace(" ", "")


@pytest.mark.parametrize(
    "forms", ["ride Rides riding", "run runs running", "baby babies", "dress dresses"]
)
def test_forms_share_a_stem(forms):
    assert len(set(stem(tf.constant(forms.split())).numpy())) == 1


def test_chinese_or_japanese_letters_are_those_of_unicodes_three_scripts():
    everything = "".join(map(chr, [*range(1, 0xD800), *range(0xE000, 0x323B0)]))
    letters = tf.strings.regex_replace(everything, r"\PL", "")
    ours, theirs = (
        set(tf.strings.regex_replace(letters, f"[^{members}]", "").numpy().decode())
        for members in (CHINESE_OR_JAPANESE, r"\p{Han}\p{Hiragana}\p{Katakana}")
    )
    assert len(ours) > 90_000
    assert not ours ^ theirs


def tagged_words(parse):
    return [(unescape(word), tag) for tag, word in re.findall(r"\((\S+) ([^\s()]+)\)", parse)]


@pytest.mark.slow
def test_agreement_with_snli_parses(shared_data):
    dev = read_pairs(shared_data / "snli/snli_1.0_dev.jsonl.gz")
    sentences = [s for pair in dev for s in (pair.premise, pair.hypothesis)]
    parses = [tagged_words(p) for pair in dev for p in (pair.premise_parse, pair.hypothesis_parse)]
    same = [t == [word for word, _ in p] for t, p in zip(split(*sentences), parses, strict=True)]
    print("tokens", sum(same) / len(same))
    assert sum(same) / len(same) > 0.99

    train = read_pairs(shared_data / "snli/train_parsed_21k.jsonl.gz")
    tables = learn_tags(p for pair in train for p in (pair.premise_parse, pair.hypothesis_parse))
    words, gold = zip(*(leaf for parse in parses for leaf in parse), strict=True)
    names = ["", "?", *tables["tags"]]
    right = [
        names[i] == tag
        for i, tag in zip(Tagger(tables)(tf.constant(words)).numpy(), gold, strict=True)
    ]
    print("tags", sum(right) / len(right))
    assert sum(right) / len(right) > 0.95
