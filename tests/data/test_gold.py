import pytest

from keras_nli.data.cells import CellError
from keras_nli.data.gold import classes_of, support_of
from keras_nli.data.rows import Row
from keras_nli.data.source import Source

CLASSES = ["billing", "late delivery", "login"]
NOTHING = Source(None)


def row(label, stored=()):
    return Row("1", "line 2", {"label": label}, class_names=stored)


@pytest.mark.parametrize(
    "label",
    [
        ["billing", "LOGIN"],
        "['billing', 'login']",
        "['billing' 'login']",
        "billing, login",
        "[billing|login]",
        [1, 0, 1],
        [True, False, True],
        "[1, 0, 1]",
        "[1 0 1]",
        "[1. 0. 1.]",
        "1,0,1",
        "('billing', 'login')",
        "{billing,login}",
        {"login": 1, "billing": True, "late_delivery": 0},
        "{'login': 1.0, 'billing': 1.0}",
    ],
)
def test_several_classes_however_they_are_written(label):
    assert classes_of(row(label), CLASSES, NOTHING, multi_label=True) == {"billing", "login"}


@pytest.mark.parametrize(
    "label", ["Late_Delivery", "\uff4cate delivery.", ["late delivery"], [0, 1, 0], "slow"]
)
def test_one_class(label):
    source = Source(None, label_map={"SLOW": "late delivery"})
    assert classes_of(row(label), CLASSES, source) == {"late delivery"}


@pytest.mark.parametrize(
    ("label", "classes"),
    [(None, None), ("", None), ("-", None), ([], set()), ("[]", set()), ([0, 0, 0], set())],
)
def test_no_label_differs_from_no_class(label, classes):
    assert classes_of(row(label), CLASSES, NOTHING, multi_label=True) == classes


def test_a_column_of_flags_for_each_class():
    cells = {"text": "a", "billing": "1", "late delivery": "0", "login": "1.0"}
    flagged = Row("1", "line 2", {"label": None}, cells)
    assert classes_of(flagged, CLASSES, NOTHING, True) == {"billing", "login"}
    cells["login"] = "some other column"
    assert classes_of(flagged, CLASSES, NOTHING, True) is None


def test_two_numbers_that_have_names_are_not_flags():
    two = ["cat", "dog"]
    assert classes_of(row([0, 1]), two, NOTHING, True) == {"dog"}
    assert classes_of(row([0, 1], two), two, NOTHING, True) == set(two)
    mapped = Source(None, label_map=dict(enumerate(two)))
    assert classes_of(row([0, 1]), two, mapped, True) == set(two)


def test_stored_names_give_numbers_their_classes():
    stored = ["login", "billing", "late delivery"]
    assert classes_of(row(0, stored), CLASSES, NOTHING) == {"login"}
    assert classes_of(row([0, 1], stored), CLASSES, NOTHING, True) == {"login", "billing"}


@pytest.mark.parametrize(
    ("label", "message"),
    [("other", "label_map="), ([1, 0, 0, 1], "each of the 3 classes"), ([1, 1, 0], "several")],
)
def test_a_label_that_cannot_be_used(label, message):
    with pytest.raises(CellError, match=message):
        classes_of(row(label), CLASSES, Source(None, label_map={1: "billing", 0: "login"}))


def test_support():
    labels = [1, "1.0", True, "Supported", "entails", 0, "unsupported", "not supported", "neutral"]
    assert [support_of(row(label), NOTHING) for label in labels] == [True] * 5 + [False] * 4
    assert support_of(row("-"), NOTHING) is None
    assert support_of(row(0), Source(None, label_map={0: "supported"})) is True
    with pytest.raises(CellError, match="'2' is not known"):
        support_of(row(2), NOTHING)
