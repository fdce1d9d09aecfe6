import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from keras_nli import UserError, classify
from keras_nli.console import recording
from tests.inference.fakes import MAX_WORDS, THREE, TWO, fake_model

CLASSES = ["cat", "dog", "red fox"]
ROWS = [("a cat", "cat"), ("a dog", "Dog"), ("a red fox", "red_fox"), ("a dog", "cat")]


def answers(texts, classes=CLASSES, labels=THREE, **options):
    return list(classify(fake_model(labels)[0], texts, classes, **{"template": "{}"} | options))


@pytest.mark.parametrize(
    "labels", [THREE, THREE[::-1], TWO, ["ENTAILMENT", "other"], ["unsupported", "supported"]]
)
def test_classes_compete_by_entailment_logit_or_each_stands_alone(labels):
    [single] = answers(["a dog"], labels=labels)
    assert (single.id, single.label, list(single.scores)) == ("1", "dog", ["dog", "cat", "red fox"])
    np.testing.assert_allclose(list(single.scores.values()), softmax([4, -4, -12]))

    [multi] = answers(["a dog and a cat"], labels=labels, multi_label=True)
    assert multi.labels == ["cat", "dog"]
    np.testing.assert_allclose(list(multi.scores.values()), expit([4, 4, -12]))


def test_a_class_alone_is_weighed_against_contradiction_and_not_neutral():
    [result] = answers(["a dog"], ["not dog"])
    assert result.scores == {"not dog": pytest.approx(expit(4 - 12))}


def test_descriptions_fill_the_template_and_names_label_the_scores():
    model, pairs = fake_model()
    result = classify(model, "a {dog}", {"A": "a {cat}", "B": "dog", "C": None})
    assert [(pair.premise, pair.hypothesis) for pair in pairs] == [
        ("a {dog}", f"This example is {text}.") for text in ("a {cat}", "dog", "C")
    ]
    assert result.label == "B"


def test_each_text_may_have_its_own_classes():
    first, second = answers(["a cat", "a dog"], [["hen", "cat"], {"pet": "dog"}])
    assert (list(first.scores), list(second.scores)) == (["cat", "hen"], ["pet"])


def test_a_blank_or_long_text_keeps_its_row_and_is_marked():
    blank, long, usual = answers([" ", "dog " * (MAX_WORDS + 1), "cat"])
    assert blank.as_dict() == {"id": "1", "label": None, "scores": dict.fromkeys(CLASSES)}
    assert (long.label, long.as_dict()["truncated"]) == ("dog", True)
    assert (usual.label, list(usual.as_dict())) == ("cat", ["id", "label", "scores"])


def test_an_endless_input_is_streamed_in_order():
    results = classify(fake_model()[0], itertools.cycle(CLASSES), CLASSES, template="{}")
    assert [result.label for result in itertools.islice(results, 300)] == CLASSES * 100


class Letters:
    def __init__(self):
        self.seen = []

    def encode(self, texts):
        self.seen += texts
        return np.array([[text.count(letter) for letter in "cdx"] for text in texts], float)


def test_only_the_shortlist_is_scored_and_the_other_classes_have_no_score():
    (model, pairs), encoder = fake_model(), Letters()
    texts = ["dog by a box"] * 200
    results = classify(model, texts, CLASSES, template="{}", shortlist=2, shortlist_encoder=encoder)
    dog, fox = softmax([4, -12])
    expected = {"dog": pytest.approx(dog), "red fox": pytest.approx(fox), "cat": None}
    assert [result.scores for result in results] == [expected] * 200
    assert len(pairs) == 400
    assert encoder.seen.count("cat") == 1


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_labelled_file_is_scored_beside_its_baseline(kind, tmp_path):
    table, path = pd.DataFrame(ROWS, columns=["Text", "label"]), tmp_path / f"texts.{kind}"
    if kind == "jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        getattr(table, "to_excel" if kind == "xlsx" else f"to_{kind}")(path, index=False)
    with recording() as notices:
        assert [result.label for result in answers(path)] == ["cat", "dog", "red fox", "dog"]
    assert notices == [
        f"{path}: accuracy 75.0% on 4 labelled texts. Always answering 'cat' scores 50.0%."
    ]


def test_a_label_that_is_no_class_is_reported_until_it_is_mapped(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,words,label\nx,a cat,0\ny,a dog,dog\nz,hen,\n")
    with recording() as notices:
        assert [result.id for result in answers(path, columns={"text": "words"})] == list("xyz")
        answers(path, columns={"text": "words"}, label_map={0: "cat"})
    assert "In line 2, the label '0' is not one of the classes" in notices[0]
    assert "on 1 labelled" in notices[1]
    assert "100.0% on 2 labelled" in notices[2]


def test_several_labels_are_scored_by_micro_f1(tmp_path):
    rows = [("cat dog", ["cat", "dog"]), ("dog", "cat; dog"), ("dog", []), ("cat", "cat")]
    path = tmp_path / "texts.jsonl"
    path.write_text("".join(json.dumps({"text": t, "labels": gold}) + "\n" for t, gold in rows))
    with recording() as notices:
        answers(path, multi_label=True)
    assert "micro-F1 80.0% on 4 labelled texts. Always answering 'cat' scores 66.7%" in notices[0]


def test_a_caller_gets_the_figures_of_a_table():
    table = pd.DataFrame([*ROWS, ("a cat", "hen"), ("a cat", None)], columns=["text", "label"])
    results = classify(fake_model()[0], table, CLASSES, template="{}")
    assert results.metrics == {"count": 0, "unknown_labels": 0}
    assert len(list(results)) == 6
    expected = {"count": 4, "accuracy": 0.75, "majority": 0.5, "unknown_labels": 1}
    assert results.metrics.items() >= expected.items()
    assert results.metrics["recall"] == {"cat": 0.5, "dog": 1, "red fox": 1}


def test_the_score_says_how_often_the_shortlist_left_out_the_right_class():
    options = {"template": "{}", "shortlist": 1, "shortlist_encoder": Letters()}
    results = classify(fake_model()[0], ROWS, CLASSES, **options)
    assert [result.label for result in results] == ["cat", "dog", "red fox", "dog"]
    assert results.metrics["left_out"] == 0.25


def test_a_class_that_the_encoder_cannot_read_is_never_left_out():
    [result] = answers(["a cat"], ["dog", "hen", "cat"], shortlist=1, shortlist_encoder=Letters())
    assert [name for name, score in result.scores.items() if score] == ["cat", "hen"]


def test_with_multi_label_a_class_that_misses_the_threshold_is_not_the_label():
    [result] = answers(["a hen"], multi_label=True)
    assert (result.label, result.labels) == (None, [])
    [result] = answers(["a hen"], multi_label=True, threshold=0.01)
    assert (result.label, result.labels) == ("cat", ["cat", "dog"])


def test_long_texts_are_answered_before_many_are_held():
    texts = ("x" * 2**22 for _ in range(20))
    assert next(classify(fake_model()[0], texts, ["cat", "dog"])).id == "1"
    assert len(list(texts)) == 18


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"classes": "cat,dog"}, "must be a list of names"),
        ({"classes": []}, "no classes"),
        ({"classes": ["cat", "cat"]}, "given twice"),
        ({"classes": ["cat", " "]}, "blank"),
        ({"classes": ["x" * 2001]}, "over the limit"),
        ({"classes": map(str, itertools.count())}, "more classes than the limit"),
        ({"classes": [["cat"], ["dog"]]}, "more lists of classes than the 1 rows"),
        ({"texts": ["cat", None]}, "row 2: the text must be text"),
        ({"texts": pd.DataFrame({"words": ["cat"]})}, "there is no text column"),
        ({"template": "It is a pet."}, "needs one {}"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"multi_label": "false"}, "true or false"),
        ({"shortlist": 0}, "from 1"),
        ({"labels": ["LABEL_0", "LABEL_1"]}, ":labels=entailment"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        answers(**{"texts": ["cat"]} | arguments)


def test_a_bad_row_is_refused_before_the_model_reads_any(tmp_path):
    (path := tmp_path / "texts.jsonl").write_text('{"text": "cat"}\n{"text": ["dog"]}\n')
    with pytest.raises(UserError, match="line 2: 'text' must be text"):
        classify(fake_model()[0], path, CLASSES)


def test_other_labels_a_text_that_fits_no_class_and_leaves_the_scores_alone():
    rows = [("a dog", "dog"), ("a box", "None"), ("a cat", "none"), (" ", "")]
    options = {"template": "{}", "shortlist_encoder": Letters()}
    results = classify(fake_model()[0], rows, ["cat", "dog"], other="none", **options)
    dog, box, _, blank = results
    assert (dog.label, box.label, blank.label) == ("dog", "none", None)
    assert dog.as_dict()["fit"] > 0.9 and box.fit < 0.5
    assert [dog.scores, box.scores] == [
        x.scores for x in answers(["a dog", "a box"], ["cat", "dog"])
    ]
    assert results.metrics["recall"] == {"dog": 1, "none": 0.5}
    assert (
        answers(["a box"], ["cat", "dog"], other="none", threshold=0, **options)[0].label != "none"
    )


def test_other_is_no_hypothesis_even_if_it_is_listed():
    model, pairs = fake_model()
    result = classify(model, "other", ["cat", "other"], other="other", shortlist_encoder=Letters())
    assert result.label == "other" and len(pairs) == 1


def test_with_multi_label_other_is_for_a_text_with_no_class_and_needs_no_encoder():
    rows = [("a box", []), ("a cat", ["cat"])]
    options = {"template": "{}", "multi_label": True, "shortlist_encoder": "not/there"}
    results = classify(fake_model()[0], rows, CLASSES, other="other", **options)
    assert [(x.label, x.labels, x.fit) for x in results] == [
        ("other", ["other"], None),
        ("cat", ["cat"], None),
    ]
    assert results.metrics["micro_f1"] == 1
