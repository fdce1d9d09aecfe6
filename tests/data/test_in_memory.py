import itertools
from collections import namedtuple
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from keras_nli import Pair, UserError, read_pairs
from keras_nli.data.reader import is_in_memory, stream_pairs

ROWS = [("A dog runs.", "It moves.", "entailment"), ("A cat naps.", "It runs.", "contradiction")]
FIELDS = ("premise", "hypothesis", "label")
COLUMNS = {field: [row[i] for row in ROWS] for i, field in enumerate(FIELDS)}
FORMS = {
    "tuples": lambda: ROWS,
    "generator": lambda: iter(ROWS),
    "array": lambda: np.array(ROWS),
    "named tuples": lambda: [namedtuple("Row", "sentence1 sentence2 gold")(*row) for row in ROWS],
    "mappings": lambda: [dict(zip(FIELDS, row, strict=True)) for row in ROWS],
    "columns": lambda: COLUMNS,
    "pairs": lambda: [Pair(*row, id=str(i)) for i, row in enumerate(ROWS, 1)],
    "frame": lambda: pd.DataFrame(COLUMNS, index=[7, 3]).convert_dtypes(),
    "dataset": lambda: datasets.Dataset.from_dict(COLUMNS).class_encode_column("label"),
    "streamed": lambda: datasets.Dataset.from_dict(COLUMNS).to_iterable_dataset(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_pairs(form):
    expected = [Pair(*row, id=str(i)) for i, row in enumerate(ROWS, 1)]
    assert is_in_memory(form())
    assert read_pairs(form()) == expected
    streamed = [(pair.id, pair.premise, pair.hypothesis) for pair in stream_pairs(form())]
    assert streamed == [(pair.id, pair.premise, pair.hypothesis) for pair in expected]


@pytest.mark.parametrize("read", [read_pairs, lambda pairs: list(stream_pairs(pairs))])
@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("A.", "B."), ("A.", None)], "row 2: the hypothesis must be text, not None"),
        ([Pair(3, "B.")], "row 1: the premise must be text, not 3"),
        (pd.DataFrame({"premise": ["A.", pd.NA], "hypothesis": "B."}), "row 2: .* not nan"),
        (("A dog runs.", "It moves."), "row 1: each row must be a mapping"),
        ([("A.", "B."), 4], "row 2: each row must be a mapping"),
        ([("A.", "B.", "dog.jpg")], "row 1: a tuple's last item is its label"),
        ([{"premise": "A.", "claims": "B."}], "row 1: there is no hypothesis column"),
        ({"premise": "A.", "hypothesis": "B."}, "Put a single row in a list"),
        ({"premise": ["A."], "hypothesis": []}, "differ in length"),
        (datasets.DatasetDict(train=datasets.Dataset.from_dict(COLUMNS)), "Give one of train"),
        (None, "must be a list, a DataFrame"),
    ],
)
def test_anything_else_is_refused_by_row(read, pairs, message):
    with pytest.raises(UserError, match=message):
        read(pairs)


def test_a_stream_is_read_only_as_far_as_it_is_used():
    endless = (("A.", f"B {i}.") for i in itertools.count())
    assert next(stream_pairs(endless)).hypothesis == "B 0."


def test_photos_stay_as_they_were_given():
    photos = [Image.new("RGB", (2, 2)), b"\x89PNG", "dog.jpg", Path("cat.jpg"), None]
    rows = [{"hypothesis": "B.", "image": photo, "label": "yes"} for photo in photos]
    assert [pair.image for pair in stream_pairs(rows, ["hypothesis", "image"])] == photos
    assert [pair.image for pair in read_pairs([{"premise": "A.", **r} for r in rows])] == photos


def test_a_pair_keeps_its_other_fields():
    pair = Pair("A.", "B.", "Entailment", "x", premise_parse="(S A)", extra={"label": 0})
    (read,) = read_pairs([pair])
    assert (read.label, read.premise_parse, read.extra) == ("entailment", "(S A)", {"label": 0})


@pytest.mark.parametrize("files", [None, "a.csv", ["a.csv"], {"full": "a.csv"}, {"dev": ROWS}])
def test_names_of_files_are_not_pairs(files):
    assert not is_in_memory(files)


def test_labels_in_one_string_are_refused():
    with pytest.raises(UserError, match=r"such as \['no', 'yes'\]"):
        read_pairs([("A.", "B.", 0)], labels="no,yes")


@pytest.mark.parametrize("orient", ["dict", "list", "series", "index"])
def test_a_dataframes_dict_gives_the_sentences_and_not_the_index(orient):
    frame = pd.DataFrame({"premise": ["A.", "B."], "hypothesis": ["C.", "D."]}, index=["x", "y"])
    pairs = stream_pairs(frame.to_dict(orient))
    assert [(pair.premise, pair.hypothesis) for pair in pairs] == [("A.", "C."), ("B.", "D.")]


def test_a_given_pair_is_streamed_as_it_is():
    pair = Pair(" A. ", "B.", label="Neutral")
    assert list(stream_pairs([pair])) == [pair]
