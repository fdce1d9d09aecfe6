import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli import Pair, UserError, read_pairs
from keras_nli.inference.bracket_f1 import bracket_f1
from keras_nli.recipe.schema import TextSettings
from keras_nli.text import trees
from keras_nli.text.learning import learn_assets
from keras_nli.text.vectorizer import Vectorizer

RIGHT = Pair("a b c d", "x", premise_binary_parse="( a ( b ( c d ) ) )")


def assets_of(pairs):
    return learn_assets(pairs, TextSettings(), ["tree"])[0]


def vectorizer_of(pairs):
    return Vectorizer(assets_of(pairs), ["tree", "balanced_tree", "transitions"])


@pytest.fixture(scope="module")
def vectorizer():
    return vectorizer_of([RIGHT])


def written(vectorizer, pair, feature="tree", given_parses=False):
    tree = vectorizer([pair, RIGHT], given_parses)[0].batch(np.arange(1))[f"premise_{feature}"][0]

    def write(node):
        _, left, right, height = tree[node]
        assert height == 1 + (left and max(tree[left - 1, 3], tree[right - 1, 3]))
        return (
            f"( {write(left - 1)} {write(right - 1)} )" if left else pair.premise.split()[node // 2]
        )

    return write(tree[:, 3].argmax())


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.recursive(st.just("w"), lambda t: st.builds("( {} {} )".format, t, t), max_leaves=12))
def test_a_given_parse_is_rebuilt_exactly(vectorizer, parse):
    pair = Pair(" ".join("w" * parse.count("w")), "x", premise_binary_parse=parse)
    assert written(vectorizer, pair, given_parses=True) == parse
    transitions = vectorizer([pair, RIGHT], True)[0].batch(np.arange(1))["premise_transitions"][0]
    assert transitions.tolist() == [1 if s == "w" else 2 for s in parse.split() if s != "("]


def test_words_depend_on_the_heads_of_their_constituents():
    parse = "( ( ( A ( baseball player ) ) ( in ( red hats ) ) ) ( throws it ) )"
    gaps, lengths = trees.given_gaps([parse, "( a b )", None], 20)
    classes = np.array([[0, 1, 1, 0, 3, 1, 2, 0], [0] * 8, [0] * 8], "int32")
    found = trees.governors(np.pad(gaps, [(0, 0), (0, 1)]), lengths, classes)
    assert found.numpy().tolist() == [[3, 3, 7, 6, 6, 3, 0, 7], [0, 1, *[0] * 6], [0] * 8]


def test_the_parser_stands_in_unless_a_parse_is_asked_for_and_fits(vectorizer):
    left = Pair("a b c d", "x", premise_binary_parse="( ( ( a b ) c ) d )")
    misfit = Pair("a b c d", "x", premise_binary_parse="( ( a b ) c )")
    assert (
        written(vectorizer, left)
        == written(vectorizer, misfit, given_parses=True)
        == RIGHT.premise_binary_parse
    )
    assert bracket_f1(assets_of([RIGHT]), [RIGHT, left, misfit]) == 0.5


def test_balanced_trees(vectorizer):
    assert (
        written(vectorizer, Pair("a b c d e f g", "x"), "balanced_tree")
        == "( ( ( a b ) ( c d ) ) ( ( e f ) g ) )"
    )


def test_no_parses_is_an_error():
    with pytest.raises(UserError, match=r"model\.trees=balanced"):
        vectorizer_of([Pair("a b", "c")])


@pytest.mark.slow
def test_the_parser_on_snli(shared_data):
    assets = assets_of(read_pairs(shared_data / "snli/train_parsed_21k.jsonl.gz"))
    f1 = bracket_f1(assets, read_pairs(shared_data / "snli/snli_1.0_dev.jsonl.gz"))
    assert f1 == pytest.approx(0.854, abs=0.003)  # The figure in docs/results.md.
