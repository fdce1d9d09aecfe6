from collections import Counter
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli.data.caption_pairs import pairs_from_captions
from keras_nli.data.captions import Caption, read_captions


def check(captions, pairs, with_premise):
    own = {(caption.image, caption.text) for caption in captions}
    positive = [pair for pair in pairs if pair.label == "entailment"]
    negative = [pair for pair in pairs if pair.label == "not_entailment"]
    assert all((pair.image, pair.hypothesis) in own for pair in positive)
    assert not any((pair.image, pair.hypothesis) in own for pair in negative)
    assert Counter(p.hypothesis for p in positive) == Counter(p.hypothesis for p in negative)
    assert [(p.image, p.premise) for p in positive] == [(p.image, p.premise) for p in negative]
    for pair in pairs:
        assert (pair.image, pair.premise) in own if with_premise else pair.premise == ""
        assert pair.premise != pair.hypothesis
    assert len(list(groupby(pair.image for pair in pairs))) == len({pair.image for pair in pairs})


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.builds(Caption, st.sampled_from("12345"), st.sampled_from("abcdefghijkl"))),
    st.booleans(),
)
def test_no_single_input_gives_the_label_away(captions, with_premise):
    check(captions, pairs_from_captions(captions, with_premise, 0), with_premise)


def photos_with(*counts):
    return [Caption(str(p), f"{p} {n}") for p, count in enumerate(counts) for n in range(count)]


@pytest.mark.parametrize(
    ("counts", "with_premise", "used"),
    [
        ((500, 500), True, 1000),
        ((5, 5, 5), True, 15),
        ((1, 1, 1), False, 3),
        ((1, 2, 2), True, 4),
        ((9, 2), True, 4),
        ((5,), False, 0),
    ],
)
def test_every_caption_is_used_that_can_be(counts, with_premise, used):
    assert len(pairs_from_captions(photos_with(*counts), with_premise, 0)) == 2 * used


def test_a_caption_of_every_photo_costs_no_other():
    captions = [Caption(str(photo), "A photo.") for photo in range(20)] + photos_with(*[3] * 20)
    assert len(pairs_from_captions(captions, False, 0)) == 2 * 60


def test_the_seed_decides():
    made = [pairs_from_captions(photos_with(*[3] * 9), True, seed) for seed in (0, 0, 1)]
    assert made[0] == made[1] != made[2]


def test_flickr8k(shared_data):
    captions = read_captions(shared_data / "flickr8k/captions_dev.jsonl.gz")
    pairs = pairs_from_captions(captions, True, 0)
    assert len(pairs) == 2 * len(captions) == 7_220
    check(captions, pairs, True)
    # Negatives come from all over the file, not from a neighbouring photo.
    place = {caption.text: at for at, caption in enumerate(captions)}
    gaps = [
        abs(place[a.hypothesis] - place[b.hypothesis])
        for a, b in zip(pairs[::2], pairs[1::2], strict=True)
    ]
    assert sum(gap < 10 for gap in gaps) < 50
