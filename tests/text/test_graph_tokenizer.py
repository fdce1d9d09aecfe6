"""The tokenizers that go in a SavedModel, against the `tokenizers` library."""

import json
import random

import numpy as np
import pytest
import tensorflow as tf

from keras_nli import Pair, UserError
from keras_nli.encoders.tokenizers import with_tokenizer
from keras_nli.text.assets import TextAssets
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.subwords.graph import tokenizer as graph
from keras_nli.text.subwords.spelling import BYTE_CHARACTERS
from keras_nli.text.vectorizer import Vectorizer
from tests.text import tiny_tokenizers as tiny

PARTS = [
    *tiny.TEXT.split(),
    *" " * 25,
    *"aaa000.,'\t\n\r\x00\x01\x0b\x85\u00a0\u200b\u200d\u0301\u0301\ufffd▁ﬁ２eéÉİΣ東京ع🙂",
    *["'s", "'t", "\r\n", "\n\n", "   ", "ΟΣ", "##a", "[SEP]", "</s>", "[UNK]", "é" * 12],
    *["covid", "COVID", "covid-19", "<Tag>", "left", "right"],
]
# What Transformers 5 writes for a DeBERTa that has no character map.
WHITE_SPACE = {"type": "Replace", "pattern": {"Regex": r"\s{2,}|[\n\r\t]"}, "content": " "}
SIMPLE_STEPS = [
    WHITE_SPACE,
    {"type": "Replace", "pattern": {"String": "."}, "content": "\\1"},
    *({"type": name} for name in ("NFKD", "StripAccents", "Lowercase")),
]


def with_added_tokens(tokenizer):
    tokenizer = tiny.with_added(tiny.with_added(tokenizer, "covid"), "covid-19")
    tokenizer = tiny.with_added(tokenizer, "<Tag>", normalized=False)
    tokenizer = tiny.with_added(tokenizer, "left", lstrip=True)
    return tiny.with_added(tokenizer, "right", rstrip=True, normalized=False)


TOKENIZERS = {
    "bert": with_added_tokens(tiny.wordpiece()),
    "cased_bert": tiny.wordpiece(lowercase=False),
    "roberta": tiny.byte_level(),
    "prefix_space": with_added_tokens(tiny.byte_level(add_prefix_space=True)),
    "modernbert": tiny.with_added(tiny.byte_level(normalizer={"type": "NFC"}), "  "),
    "deberta": with_added_tokens(tiny.unigram()),
    "xlm_roberta": tiny.unigram(whitespace_split=True),
    "simple_steps": tiny.unigram()
    | {"normalizer": {"type": "Sequence", "normalizers": SIMPLE_STEPS}},
}


def assets_of(description, max_subwords=40):
    return TextAssets(256, tokenizer_json=json.dumps(description), max_subwords=max_subwords)


def awkward_pairs():
    generator = random.Random(0)

    def sentence():
        return "".join(generator.choices(PARTS, k=generator.randrange(16)))

    return [Pair(sentence(), sentence()) for _ in range(600)]


def assert_same(assets, preprocessor, pairs):
    expected, truncated = Vectorizer(assets, ["pieces"])(pairs)
    premises, hypotheses = zip(*((pair.premise, pair.hypothesis) for pair in pairs), strict=True)
    found, cut = preprocessor.with_lengths(tf.constant(premises), tf.constant(hypotheses))
    for name, rows in expected.batch(np.arange(len(pairs))).items():
        for pair, ours, theirs in zip(pairs, found[name].values.numpy(), rows, strict=True):
            assert ours[ours > 0].tolist() == theirs[theirs > 0].tolist(), (name, pair)
        assert found[name].lengths.numpy().tolist() == expected.lengths[name].tolist()
    assert cut.numpy().tolist() == truncated.tolist()
    return truncated


@pytest.mark.parametrize("name", TOKENIZERS)
def test_the_graph_gives_the_librarys_subwords_for_random_awkward_text(name):
    assets = assets_of(TOKENIZERS[name])
    preprocessor = Preprocessor(assets, ["pieces"])
    assert 0.01 < assert_same(assets, preprocessor, awkward_pairs()).mean() < 0.9
    assert_same(assets, preprocessor, [Pair("", "")])
    assert_same(assets, preprocessor, [Pair(" " * 10**5, "a"), Pair("東京 " * 10**5, "a" * 40)])


def test_unigram_ties_are_broken_as_the_library_breaks_them():
    assets = assets_of(tiny.unigram(), 200)
    runs = [Pair(start + "0" * n, start + "a" * n) for n in range(60) for start in ("", "1", "dog")]
    assert_same(assets, Preprocessor(assets, ["pieces"]), runs)


def test_invalid_utf8_is_replaced():
    preprocessor = Preprocessor(assets_of(tiny.byte_level()), ["pieces"])
    inputs = preprocessor(tf.constant([b"a\xffb", "a\ufffdb".encode()]), tf.constant(["", ""]))
    invalid, replaced = inputs["premise_pieces"].numpy().tolist()
    assert invalid == replaced


def changed_model(tokenizer, **options):
    return tokenizer | {"model": tokenizer["model"] | options}


@pytest.mark.parametrize(
    ("description", "reason"),
    [
        (tiny.wordpiece() | {"pre_tokenizer": {"type": "Whitespace"}}, "pre-tokenizer Whitespace"),
        (tiny.unigram() | {"normalizer": {"type": "Nmt"}}, "the normalizer Nmt"),
        (
            tiny.unigram() | {"normalizer": WHITE_SPACE | {"pattern": {"Regex": r"\d"}}},
            "replaces the regular expression",
        ),
        (changed_model(tiny.byte_level(), ignore_merges=True), "BPE with ignore_merges"),
        (tiny.with_added(tiny.wordpiece(), "covid", single_word=True), "'covid' with single_word"),
    ],
)
def test_another_tokenizer_predicts_and_is_refused_only_for_the_graph(description, reason):
    assets = assets_of(description)
    inputs, _ = Vectorizer(assets, ["pieces"])([Pair("a dog", "")])
    assert inputs.lengths["premise_pieces"][0] >= 4
    with pytest.raises(UserError, match=f"cannot go in a SavedModel: it has .*{reason}"):
        Preprocessor(assets, ["pieces"])


def test_a_graph_that_disagrees_with_the_library_is_refused(monkeypatch):
    monkeypatch.setattr(graph, "normalizers", lambda step: [])
    with pytest.raises(UserError, match=r"the graph splits .*A man.* in another way"):
        Preprocessor(assets_of(tiny.wordpiece()), ["pieces"])


def test_a_run_stored_without_tokenizer_json_keeps_its_own_rules():
    subwords = ["<s>", "</s>", *BYTE_CHARACTERS.values(), "ĠĠ", "aa"]
    description = {
        "ids": {subword: i for i, subword in enumerate(subwords)},
        "marks": [[[0], [1]], [[1], [1]]],
        "merges": ["Ġ Ġ", "a a"],
        "prefix_space": False,
    }
    vectorizer = Vectorizer(TextAssets(60, pieces=description), ["pieces"])
    inputs, truncated = vectorizer([Pair("a   b", "a" * 110), Pair("b" * 61, "")])
    premises, hypotheses = inputs.batch(np.arange(2)).values()
    assert vectorizer.subwords(premises[0]) == ["<s>", "a", "", "", "", "b", "</s>"]
    assert vectorizer.subwords(hypotheses[0]) == ["</s>", *["aa"] * 50, "</s>"]
    assert vectorizer.subwords(premises[1]) == ["<s>", *"b" * 60, "</s>"]
    assert truncated.tolist() == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    ["hf://cross-encoder/nli-MiniLM2-L6-H768", "hf://cross-encoder/nli-deberta-v3-xsmall"],
)
def test_the_graph_gives_the_librarys_subwords_for_a_real_tokenizer(source):
    assets = with_tokenizer(TextAssets(20), source, 512)
    assert_same(assets, Preprocessor(assets, ["pieces"]), awkward_pairs())
