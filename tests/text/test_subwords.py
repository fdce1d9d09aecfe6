"""An encoder's tokenizer, as training and prediction use it."""

import json

import numpy as np
import pytest

from keras_nli import Pair, UserError
from keras_nli.encoders.tokenizers import library_tokenizer, with_tokenizer
from keras_nli.text.assets import TextAssets
from keras_nli.text.occlusion import occlude_spans
from keras_nli.text.subwords.tokenizer import SubwordTokenizer
from tests import toy
from tests.text import tiny_tokenizers as tiny

KINDS = pytest.mark.parametrize("make", [tiny.wordpiece, tiny.byte_level, tiny.unigram])


def tokenizer_of(description, max_length=100):
    return SubwordTokenizer(json.dumps(description), max_length)


def rows(tokenizer, pair):
    """The tokenizer's own ids for the premise and for the hypothesis."""
    inputs, _ = tokenizer([pair])
    return [(ids[0] - 1).tolist() for ids in inputs.batch(np.arange(1)).values()]


def assets_of(folder, description, max_tokens=256, positions=64):
    (folder / "tokenizer.json").write_text(json.dumps(description, indent=1))
    return with_tokenizer(TextAssets(max_tokens), str(folder), positions)


@KINDS
@pytest.mark.parametrize("max_length", [12, 13])
def test_a_pair_is_cut_only_if_it_does_not_fit_and_as_the_library_cuts_it(make, max_length):
    ours, library = tokenizer_of(make(), max_length), library_tokenizer(make(), max_length)
    uncut = library_tokenizer(make(), 1000)
    texts = [("x " * a, "y " * b) for a in range(11) for b in range(11)]
    pairs = [Pair(*both) for both in texts]
    assert [sum(rows(ours, pair), []) for pair in pairs] == [  # noqa: RUF017
        encoding.ids for encoding in library.encode_batch(texts)
    ]
    too_long = [len(encoding.ids) > max_length for encoding in uncut.encode_batch(texts)]
    assert ours(pairs)[1].tolist() == too_long
    assert 0 < sum(too_long) < len(too_long)


def test_each_sentence_has_its_own_special_tokens():
    bert, roberta = tokenizer_of(tiny.wordpiece()), tokenizer_of(tiny.byte_level())
    assert rows(bert, Pair("", "")) == [[2, 3], [3]]
    assert rows(roberta, Pair("", "")) == [[0, 2], [2, 2]]


@KINDS
def test_a_single_text_is_tokenized_and_cut_as_the_library_does_it(make):
    texts = ["", "The dog runs.", "x " * 40]
    found, truncated = tokenizer_of(make(), 20).encode_texts(texts)
    expected = library_tokenizer(make(), 20).encode_batch(texts)
    assert found == [[i + 1 for i in encoding.ids] for encoding in expected]
    assert truncated == [False, False, True]


def test_a_tokenizer_may_have_only_an_end_token():
    description = tiny.wordpiece()
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    end = {"SpecialToken": {"id": "[SEP]", "type_id": 0}}
    description["post_processor"] = {
        "type": "TemplateProcessing",
        "single": [first, end],
        "pair": [first, end, second, end],
        "special_tokens": {"[SEP]": {"id": "[SEP]", "ids": [3], "tokens": ["[SEP]"]}},
    }
    a = description["model"]["vocab"]["a"] + 1
    found = tokenizer_of(description, 3).encode_texts(["a", "a a a"])
    assert found == ([[a, 4], [a, a, 4]], [False, True])


@KINDS
def test_text_that_spells_a_special_token_stays_text(make):
    tokenizer = tokenizer_of(make())
    for token in make()["added_tokens"]:
        text = f"a {token['content']}{token['content']}"
        _, *ids, _ = rows(tokenizer, Pair(text, ""))[0]
        assert min(ids) >= len(make()["added_tokens"])
        spelled = "".join(tokenizer.subwords(np.add(ids, 1))).replace("##", "")
        assert spelled.lower() == text.lower().replace(" ", "")


@KINDS
def test_an_ordinary_added_token_is_one_subword(make):
    description = tiny.with_added(make(), "covid")
    tokenizer = tokenizer_of(description)
    _, *ids, _ = rows(tokenizer, Pair("covid", ""))[0]
    assert ids == [tiny.size(description) - 1]
    assert tokenizer.subwords([ids[0] + 1, 0]) == ["covid"]


def test_a_huge_or_malformed_sentence_is_read_in_part():
    pairs = [Pair(" " * 10**6 + "dog", "cat"), Pair("dog \ud83d", "cat"), Pair("東" * 10**6, "")]
    inputs, truncated = tokenizer_of(tiny.wordpiece(), 10)(pairs)
    assert truncated.tolist() == [True, False, True]
    assert inputs.lengths["premise_pieces"].tolist() == [2, 4, 9]


@KINDS
def test_occlusion_removes_one_word_and_leaves_the_rest_as_written(make):
    sentence = "The zebra (a Café) runs."
    words, whole, without = occlude_spans(sentence, tokenizer_of(make()).split_words(sentence))
    assert whole == sentence
    assert dict(zip(words, without, strict=True)).items() >= {
        ("The", "zebra (a Café) runs."),
        ("zebra", "The (a Café) runs."),
        ("(", "The zebra a Café) runs."),
        ("Café", "The zebra (a) runs."),
    }


def test_chinese_is_occluded_a_subword_at_a_time():
    description = tiny.unigram()
    description["model"]["vocab"] += [["咖啡", -1.0], ["馆", -1.0], ["的", -1.0]]
    sentence = "的咖啡馆"
    words, _, without = occlude_spans(sentence, tokenizer_of(description).split_words(sentence))
    assert words == ["的", "咖啡", "馆"]
    assert without == ["咖啡馆", "的馆", "的咖啡"]


@pytest.mark.parametrize(("max_tokens", "max_subwords"), [(256, 64), (10, 23)])
def test_a_pair_gets_twice_max_tokens_or_all_positions(tmp_path, max_tokens, max_subwords):
    assets = assets_of(tmp_path, tiny.wordpiece(), max_tokens)
    premise, hypothesis = rows(assets.tokenizer, Pair("a " * 99, "b"))
    assert (len(premise), len(hypothesis)) == (max_subwords - 2, 2)
    assert assets.limit == f"{max_subwords} subwords a pair"


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({}, "is damaged: KeyError: 'model'"),
        ([], "is damaged"),
        (tiny.wordpiece() | {"normalizer": {"type": "Nonsense"}}, "is damaged"),
        (tiny.wordpiece() | {"post_processor": None}, "does not put special tokens around a pair"),
    ],
)
def test_an_unusable_tokenizer_is_refused(tmp_path, description, message):
    with pytest.raises(UserError, match=rf"tokenizer\.json of .*{message}"):
        assets_of(tmp_path, description)


def test_a_run_keeps_the_encoders_own_file_and_notices_a_change(tmp_path):
    assets, stored = assets_of(tmp_path, tiny.unigram()), tmp_path / "run" / "tokenizer.json"
    assets.save(tables := stored.with_name("tables.json"))
    assert stored.read_text() == (tmp_path / "tokenizer.json").read_text()
    stored.write_bytes(stored.read_bytes().replace(b"\n", b"\r\n"))
    assert vars(TextAssets.load(tables)) == vars(assets)

    stored.write_text(json.dumps(tiny.wordpiece()))
    with pytest.raises(UserError, match=r"tokenizer\.json is not the one that this run"):
        TextAssets.load(tables)
    stored.unlink()
    with pytest.raises(UserError, match=r"tokenizer\.json is missing"):
        TextAssets.load(tables)


def test_tokenizing_imports_no_tensorflow():
    program = "import sys, keras_nli.text.coverage; print('tensorflow' in sys.modules)"
    assert toy.output_of(toy.python("-c", program)).strip() == "False"
