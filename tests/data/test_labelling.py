import pytest

from keras_nli.data.reader import PairReader
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.limits import MAX_LABELS
from tests.data.test_reader import NOT, C, E, N, labelled


def labels_of(path, accepted=None, **options):
    return [pair.label for pair in PairReader(Source(path, **options), accepted=accepted)]


@pytest.mark.parametrize("usual", [(E, N, C), (0, 1, 2)])
@pytest.mark.parametrize("missing", ["NA", "n/a", "nan", "None", "NULL", "<NA>", "#N/A", []])
def test_a_missing_label_is_no_class(write, usual, missing):
    reader = PairReader(write(labelled(missing, *usual, missing)))
    assert [pair.label for pair in reader] == [E, N, C]
    assert reader.skipped == {"no gold label": 2}


def test_a_class_named_none_must_be_listed(write):
    assert labels_of(write(labelled("None", "some")), labels=["none", "some"]) == ["none", "some"]


def test_numbers_as_numpy_writes_them(write):
    assert labels_of(write(labelled(*(f"{number:.18e}" for number in range(3))))) == [E, N, C]


@pytest.mark.parametrize("label", ['{"choices": ["a"]}', "['a', 'b']", {"a": 1}, [E, N], [0, 1]])
def test_a_structure_is_no_class(write, label):
    with pytest.raises(UserError, match="line 3: the label must be one name or number"):
        labels_of(write(labelled(E, N, label)))


@pytest.mark.parametrize("usual", [(E, N, C), (E, NOT, E), (0, 1, 2)])
def test_a_stray_class_is_pointed_out(write, capsys, usual):
    assert labels_of(write(labelled(*usual, "skip")))[-1] == "skip"
    assert "'skip' is read as a class of its own (rows: 1, from line 4)" in capsys.readouterr().err


@pytest.mark.parametrize("gold", ["gold", "Gold Label"])
def test_gold_wins_over_label_with_a_notice(write, capsys, gold):
    path = write([row | {gold: name} for row, name in zip(labelled(N, N), (N, C), strict=True)])
    assert labels_of(path) == [N, C]
    assert f"'{gold}' and 'label' disagree" in capsys.readouterr().err
    assert labels_of(path, columns={"label": "label"}) == [N, N]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("gold", [(True, False), (E, N)])
def test_gold_that_is_a_flag_or_agrees_needs_no_notice(write, capsys, gold):
    path = write([row | {"gold": value} for row, value in zip(labelled(E, N), gold, strict=True)])
    assert (labels_of(path), capsys.readouterr().err) == ([E, N], "")


@pytest.mark.parametrize(
    ("name", "negative"),
    [
        ("scitail_comparison/mine.jsonl", N),
        ("SciTail/work/mine.jsonl", N),
        ("data/scitail_1.0_dev.txt", NOT),
        ("scitail/snli_format/test-00000.jsonl", NOT),
    ],
)
def test_only_scitails_own_files_are_taken_for_it(write, tmp_path, name, negative):
    (tmp_path / name).parent.mkdir(parents=True)
    assert labels_of(write(labelled(E, N), name)) == [E, negative]


@pytest.mark.parametrize(
    "written",
    [("SUPPORTS", "NOT ENOUGH INFO", "REFUTES"), (1, 2, 3), (1, 0, -1), (True, "unsure", False)],
)
def test_a_label_map_names_each_values_class_and_is_suggested(write, capsys, written):
    path, label_map = write(labelled(*written)), dict(zip(written, (E, N, C), strict=True))
    assert labels_of(path, accepted=[E, N, C], label_map=label_map) == [E, N, C]
    assert capsys.readouterr().err == ""
    try:
        labels_of(path, accepted=[E, N, C])
    except UserError as error:
        message = str(error)
    else:
        message = capsys.readouterr().err
    assert "label_map=" in message


def test_a_number_left_out_of_a_label_map_is_not_guessed(write):
    with pytest.raises(UserError, match="line 2: the label '0' is not one of 1"):
        labels_of(write(labelled(1, 0)), label_map={1: E})


def test_the_users_map_wins_over_the_training_files(write):
    trained = Source(None, label_map={"0": C, "1": E, "yes": E})
    assert labels_of(write(labelled(0, 1, "yes")), defaults=trained) == [C, E, E]
    assert labels_of(write(labelled(0, 1)), defaults=trained, label_map={0: N, 1: C}) == [N, C]


def test_the_limit_on_labels_is_exact(write):
    names = [f"class {number}" for number in range(MAX_LABELS + 1)]
    assert len(set(labels_of(write(labelled(*names[1:], "CLASS 1", "-"))))) == MAX_LABELS
    with pytest.raises(UserError, match="line 1001: there are over 1,000 different labels"):
        labels_of(write(labelled(*names)))


def test_a_parse_of_the_premise_alone_does_not_make_a_file_scitails(write):
    rows = [row | {"sentence1_binary_parse": "( a b )"} for row in labelled(E, N)]
    assert labels_of(write(rows)) == [E, N]


def test_an_accent_is_the_same_however_it_is_stored(write):
    assert labels_of(write(labelled("n\u00e9gatif", "ne\u0301gatif"))) == ["n\u00e9gatif"] * 2
