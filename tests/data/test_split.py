import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli.data import caption_pairs
from keras_nli.data.captions import Caption
from keras_nli.data.pair import Pair
from keras_nli.data.split import hold_out, hold_out_by_premise
from keras_nli.errors import UserError


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from("abcdefgh"), st.sampled_from([None, *"tuvwxyz"])), min_size=1
    ),
    st.floats(0.01, 0.99),
)
def test_no_premise_or_photo_is_on_both_sides(links, share):
    pairs = [Pair(p, f"h{i % 7}", id=str(i), image=image) for i, (p, image) in enumerate(links)]
    pairs.append(Pair("alone", "h"))
    kept, held = hold_out(pairs, share, seed=0)
    assert kept and held
    assert not set(kept) & set(held)
    assert not {pair.premise for pair in kept} & {pair.premise for pair in held}
    assert {pair.image for pair in kept} & {pair.image for pair in held} <= {None}


def test_share_and_seed():
    pairs = [Pair(f"p{number // 3}", f"h{number}") for number in range(300)]
    assert len(hold_out(pairs, 0.1, 0)[1]) == 30
    assert hold_out(pairs, 0.1, 0) == hold_out(pairs, 0.1, 0) != hold_out(pairs, 0.1, 1)


def test_pairs_that_are_all_linked_cannot_be_split():
    pairs = [Pair("a", "h", image="1"), Pair("b", "h", image="2"), Pair("A ", "h", image="2")]
    with pytest.raises(UserError, match=r"data\.validation"):
        hold_out(pairs, 0.5, 0)


def test_a_blank_premise_links_nothing():
    pairs = [Pair("", f"h{number}", image=str(number // 2)) for number in range(20)]
    kept, held = hold_out(pairs, 0.2, 0)
    assert (len(kept), len(held)) == (16, 4)
    assert not shared(kept, held)


def shared(kept, held):
    first, second = (
        {x for pair in side for x in (pair.premise, pair.hypothesis, pair.image) if x}
        for side in (kept, held)
    )
    return first & second


@pytest.mark.parametrize("with_premise", [False, True])
@pytest.mark.parametrize(("group", "least_kept"), [(10, 1800), (1000, 1400)])
def test_pairs_from_captions_share_nothing(with_premise, group, least_kept, monkeypatch):
    """With negatives from all over the file, as earlier versions dealt them, all are linked."""
    monkeypatch.setattr(caption_pairs, "_PHOTOS_IN_A_GROUP", group)
    captions = [Caption(f"{p}.jpg", f"Photo {p}, view {n}.") for p in range(200) for n in range(5)]
    kept, held = hold_out(caption_pairs.pairs_from_captions(captions, with_premise, 0), 0.1, 0)
    assert not shared(kept, held)
    assert len(kept) >= least_kept
    assert (len(held), sum(pair.label == "entailment" for pair in held)) == (200, 100)


@pytest.mark.parametrize(
    "twin",
    [
        lambda n: Pair(f"Other {n}.", f"a  DOG {n}"),
        lambda n: Pair(f"A dog {n} .", f"Other {n}."),
        lambda n: Pair(f"Other {n}.", f"More {n}.", image=f".\\photos\\{n}"),
        lambda n: Pair(f"Other {n}.", f"More {n}.", image=f"photos/{n}_693b08cb0e.JPG"),
    ],
)
def test_another_spelling_or_role_links_too(twin):
    pairs = [Pair(f"Premise {n}.", f"A dog {n}.", image=f"photos/{n}.jpg") for n in range(100)]
    _, held = hold_out(pairs + list(map(twin, range(100))), 0.1, 0)
    assert len(held) == 20
    assert held[10:] == [twin(pairs.index(pair)) for pair in held[:10]]


def test_a_stock_hypothesis_stays_in_training():
    pairs = [Pair(f"p{n}", h) for n in range(100) for h in ("Nobody is there.", f"a{n}", f"b{n}")]
    kept, held = hold_out(pairs, 0.1, 0)
    assert (len(kept), len(held), shared(kept, held)) == (270, 20, set())


def test_hypotheses_that_stand_for_classes_are_on_both_sides():
    pairs = [Pair(f"p{n}", h) for n in range(100) for h in ("It is sport.", "It is news.")]
    kept, held = hold_out(pairs, 0.1, 0)
    assert (len(kept), len(held), shared(kept, held)) == (180, 20, {"It is sport.", "It is news."})


def test_the_split_of_earlier_versions_is_unchanged():
    pairs = [Pair(f"p{n // 2}", f"h{n % 7}", id=str(n), image=f"{n // 4}") for n in range(40)]
    assert [int(pair.id) for pair in hold_out_by_premise(pairs, 0.2, 3)[1]] == [
        4,
        5,
        6,
        7,
        20,
        21,
        22,
        23,
    ]
