import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli.data.pair import Pair
from keras_nli.data.split import hold_out
from keras_nli.errors import UserError


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from("abcdefgh"), st.sampled_from([None, *"tuvwxyz"])), min_size=1
    ),
    st.floats(0.01, 0.99),
)
def test_no_premise_or_photo_is_on_both_sides(links, share):
    pairs = [Pair(p, "h", id=str(i), image=image) for i, (p, image) in enumerate(links)]
    pairs.append(Pair("alone", "h"))
    kept, held = hold_out(pairs, share, seed=0)
    assert kept and held
    assert sorted(kept + held, key=pairs.index) == pairs
    assert not {pair.premise for pair in kept} & {pair.premise for pair in held}
    assert {pair.image for pair in kept} & {pair.image for pair in held} <= {None}


def test_share_and_seed():
    pairs = [Pair(str(number // 3), str(number)) for number in range(300)]
    assert len(hold_out(pairs, 0.1, 0)[1]) == 30
    assert hold_out(pairs, 0.1, 0) == hold_out(pairs, 0.1, 0) != hold_out(pairs, 0.1, 1)


def test_pairs_that_are_all_linked_cannot_be_split():
    pairs = [Pair("a", "h", image="1"), Pair("b", "h", image="2"), Pair("A ", "h", image="2")]
    with pytest.raises(UserError, match=r"data\.validation"):
        hold_out(pairs, 0.5, 0)


def test_a_blank_premise_links_nothing():
    pairs = [Pair("", "h", image=str(number // 2)) for number in range(20)]
    kept, held = hold_out(pairs, 0.2, 0)
    assert len(held) == 4
    assert not {pair.image for pair in kept} & {pair.image for pair in held}
