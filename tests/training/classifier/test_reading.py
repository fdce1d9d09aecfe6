"""A classifier's classes, from files as people write them."""

import pytest

from keras_nli import UserError
from keras_nli.training.classifier.reading import read_texts
from keras_nli.training.fitting import read_recipe


@pytest.fixture
def read(tmp_path):
    def read(labels, *overrides, header="label"):
        rows = [f"text,{header}", *(f"Text {i},{label}" for i, label in enumerate(labels))]
        (file := tmp_path / "texts.csv").write_text("\n".join(rows))
        return read_texts(read_recipe("classifier_custom", [f"data.train={file}", *overrides]))

    return read


@pytest.mark.parametrize(
    ("labels", "overrides", "golds"),
    [
        (
            ["Billing", "billing ", "Late order", "late_order"],
            [],
            "Billing,Billing,Late order,Late order",
        ),
        (["0", "1", "2.0"], [], "0,1,2"),
        (["-1", "0", "1"], [], "-1,0,1"),
        (["1", "0"], ["data.labels=[Bad,Good]"], "Good,Bad"),
        (["1", "0"], ["data.label_map={0: Bad, 1: Good}"], "Good,Bad"),
        (["none", "fault", "", "NA"], [], "none,fault"),
        (["neutral", "entails"], [], "neutral,entails"),
        (['"Rent, heat"', "Food"], [], "Rent, heat,Food"),
    ],
)
def test_one_class_a_text(read, labels, overrides, golds):
    texts = read(labels, *overrides)
    assert not texts.multi_label
    assert ",".join(name for example in texts.labelled for name in example.gold) == golds


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["a|b", "c"], {}),
        (['"a, b"', "c", "a"], {}),
        (["a;b", "c", "b"], {}),
        (["\"['a', 'b']\"", "['c']"], {}),
        (["1,1,0", "0,0,1"], {"header": "a,b,c"}),
    ],
)
def test_several_classes_a_text(read, labels, options):
    texts = read(labels, *(["data.labels=[a,b,c]"] if options else []), **options)
    assert texts.multi_label and list(texts.classes) == ["a", "b", "c"]
    assert [example.gold for example in texts.labelled[:2]] == [{"a", "b"}, {"c"}]


def test_rows_with_no_label_are_for_the_teacher(read):
    assert not read(["a", "b", ""]).unlabelled
    assert [x.text for x in read(["a", "b", ""], "train.teacher=any").unlabelled] == ["Text 2"]


@pytest.mark.parametrize(
    ("labels", "overrides", "message"),
    [
        (["a", "c"], ["data.labels=[a,b]"], "line 3: the label 'c' is not one of the classes"),
        (["['b']", "\"['a', 'c']\""], ["data.labels=[a,b]"], "line 3: the label 'c' is not one"),
        (["a", "a"], [], "only the label 'a'"),
        (["", ""], [], "no labelled texts.*train.teacher"),
        (["", ""], ["train.teacher=any"], "data.labels="),
        (['"[0, 1, 0]"', '"[1, 0, 0]"'], [], "line 2: .* does not name its classes"),
        (["['a']", "\"['a', 'b']\""], ["model.multi_label=false"], "several classes"),
        (["late", "lost"], ["model.descriptions={lat: x}"], "Did you mean 'late'"),
    ],
)
def test_a_mistake_is_named(read, labels, overrides, message):
    with pytest.raises(UserError, match=message):
        read(labels, *overrides)
