import os
import subprocess
import sys

import pytest

from keras_nli.data.reader import PairReader, read_pairs
from keras_nli.data.source import Source
from keras_nli.errors import UserError

E, N, C, NOT = "entailment", "neutral", "contradiction", "not_entailment"


def reader_of(path, accepted=None, **settings):
    return PairReader(Source(path, **settings), accepted=accepted)


def labelled(*labels):
    return [{"premise": "A b.", "hypothesis": "C d.", "label": label} for label in labels]


@pytest.mark.parametrize(
    ("written", "options", "read"),
    [
        ([" Neutral", "ENTAILMENT ", "contradictory"], {}, [N, E, C]),
        (["entailment", "non-entailment", "Not Entailment"], {}, [E, NOT, NOT]),
        (["neutral", "entails"], {}, [NOT, E]),
        (["neutral", "entailment"], {}, [N, E]),
        (["neutral", "entails", "contradicts"], {}, [N, E, C]),
        (["neutral", "entails"], {"labels": ["entails", "neutral"]}, [N, "entails"]),
        (["Entailment.", "ｎｅｕｔｒａｌ", "Contradiction"], {}, [E, N, C]),
        (["e", "n", "c"], {}, [E, N, C]),
        (["a", "b", "c"], {}, ["a", "b", "c"]),
        (["Agree", " NOT  SURE"], {}, ["agree", "not sure"]),
        ([0, 1.0, "2"], {}, [E, N, C]),
        ([0, 1], {}, [E, NOT]),
        ([0, 1], {"accepted": {C, E, N}}, [E, N]),
        ([0, 1, 2], {"accepted": [C, E, N]}, [E, N, C]),
        ([0, 1, 2], {"labels": [C, E, N]}, [C, E, N]),
        ([1, 2, 5], {}, ["1", "2", "5"]),
        ([1, 2], {"labels": ["1", "2"]}, ["1", "2"]),
        ([-1, 1], {"labels": ["-1", "1"]}, ["-1", "1"]),
        ([1, True, False], {"labels": ["False", "True"]}, ["True", "True", "False"]),
        (["yes ", "NO"], {"accepted": {"Yes", "No"}}, ["Yes", "No"]),
    ],
)
def test_labels(write, written, options, read):
    assert [pair.label for pair in reader_of(write(labelled(*written)), **options)] == read


def test_an_assumed_order_is_told(write, capsys):
    path = write(labelled(0, 1, 2))
    read_pairs(path, labels=[C, E, N])
    assert capsys.readouterr().err == ""
    read_pairs(path)
    assert "assuming 0 = entailment, 1 = neutral, 2 = contradiction" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["labels", "accepted"])
@pytest.mark.parametrize("label", ["maybe", 7])
def test_an_unknown_label_names_file_line_and_classes(write, option, label):
    with pytest.raises(UserError, match=f"pairs.txt, line 2: .*'{label}'.* of {E}, {N}"):
        list(reader_of(write(labelled(E, label)), **{option: [E, N]}))


def test_a_number_is_no_position_among_classes_named_by_numbers(write):
    with pytest.raises(UserError, match="'0' is not one of 1, 2"):
        read_pairs(write(labelled(1, 0)), labels=["1", "2"])


def test_a_misspelt_class_is_pointed_out(write, capsys):
    assert read_pairs(write(labelled("entailmnet", NOT)))[0].label == "entailmnet"
    [notice] = capsys.readouterr().err.splitlines()
    assert "'entailmnet' is read as a class of its own, not as entailment" in notice


def test_unusable_rows_are_skipped_and_counted(write, capsys):
    blank = {"premise": " ", "hypothesis": "C d.", "label": E}
    path = write([*labelled("-", -1, "", None, float("nan"), E), blank])
    reader = PairReader(path)
    for _ in range(2):
        assert [pair.id for pair in reader] == ["6"]
        assert reader.skipped == {"no gold label": 5, "blank sentence": 1}
    read_pairs(path)
    assert "no gold label (5), blank sentence (1)" in capsys.readouterr().err


def test_prediction_gets_every_row_with_its_columns(write):
    rows = [*labelled("-", "maybe", [1], E), {"note": 1, "hypothesis": "", "premise": None}]
    reader = PairReader(Source(write(rows), labels=[E]), labelled=False)
    pairs, read = zip(*reader.with_rows(), strict=True)
    assert [pair.label for pair in pairs] == [None, None, None, E, None]
    assert [list(row.cells.items()) for row in read] == [list(row.items()) for row in rows]
    assert (pairs[-1].premise, pairs[-1].extra) == ("", {"note": 1})


def test_columns_by_name(write):
    path = write("Left Text,claim,premise,verdict\nA b.,C d.,other,yes\n")
    columns = {"premise": "left text", "hypothesis": "claim", "label": "verdict"}
    [pair] = read_pairs(path, columns=columns)
    assert (pair.premise, pair.label, pair.extra) == ("A b.", "yes", {"premise": "other"})
    with pytest.raises(UserError, match="no label column"):
        read_pairs(path, columns={"hypothesis": "claim"})
    with pytest.raises(UserError, match=r"no column 'clam'\. Did you mean 'claim'"):
        read_pairs(path, columns={"hypothesis": "clam"})
    with pytest.raises(UserError, match="no column 'shot'"):
        read_pairs(path, columns=columns | {"image": "shot"})
    with pytest.raises(UserError, match="Did you mean 'premise'"):
        read_pairs(path, columns={"premis": "claim"})


@pytest.mark.parametrize(
    ("name", "header", "row", "label"),
    [
        ("snli.txt", "gold_label sentence1 sentence2 label1 label2", "neutral P H e ", N),
        ("glue.tsv", "index sentence1 sentence2 label1 label2 gold_label", "0 P H e neutral", N),
        ("rte.tsv", "index sentence1 sentence2 label", "0 P H not_entailment", NOT),
        ("sick.txt", "pair_ID sentence_A sentence_B entailment_label", "1 P H NEUTRAL", N),
        ("hans.txt", "gold_label sentence1 sentence2 heuristic", "non-entailment P H x", NOT),
        ("anli.tsv", "uid context hypothesis label model_label", "u P H c e", C),
        ("xnli.tsv", "premise hypo label", "P H contradictory", C),
        ("scitail_1.0_dev.txt", "sentence1 sentence2 gold_label", "P H neutral", NOT),
        ("setfit.tsv", "text1 text2 label label_text", "P H 0 neutral", N),
    ],
)
def test_known_corpora_need_no_options(write, name, header, row, label):
    [pair] = read_pairs(write(f"{header}\n{row}\n".replace(" ", "\t"), name))
    assert (pair.premise, pair.hypothesis, pair.label) == ("P", "H", label)


@pytest.mark.parametrize(
    ("columns", "image"),
    [
        ({"captionID": "123.jpg#2"}, "123.jpg"),
        ({"captionID": "vg_len26"}, None),
        ({"Flickr30K_ID": 123, "captionID": "123.jpg#2"}, "123.jpg"),
        ({"image": "vg/take #2.png"}, "vg/take #2.png"),
        ({"image": {"bytes": None, "path": "a.png"}}, "a.png"),
        ({"image": ""}, None),
        ({}, None),
    ],
)
def test_photo_names(write, columns, image):
    assert read_pairs(write([labelled(E)[0] | columns]))[0].image == image


def test_text_is_the_same_in_any_locale_and_needs_no_tensorflow(write):
    path = write("premise,hypothesis,label\ncafé ÉCOLE,東京,neutral\n")
    script = (
        "import sys; from keras_nli.cli.main import main\n"
        "main(['data', 'convert', sys.argv[1]], standalone_mode=False)\n"
        "assert 'tensorflow' not in sys.modules"
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-c", script, path], env=ascii_only)
    assert '"café ÉCOLE", "hypothesis": "東京"' in printed.decode()


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("snli/train_64k.jsonl.gz", 64_543),
        ("snli/train_parsed_21k.jsonl.gz", 21_542),
        ("snli/snli_1.0_dev.jsonl.gz", 9_842),
        ("snli/snli_1.0_test.jsonl.gz", 9_824),
        ("snli/snli_1.0_test_hard.jsonl.gz", 3_261),
        ("snli/train_with_photos.jsonl.gz", 500),
        ("snli/dev_with_photos.jsonl.gz", 108),
        ("breaking_nli/dataset.jsonl", 8_193),
        ("sick/SICK_train.txt", 4_500),
        ("sick/SICK_trial.txt", 500),
        ("ocnli/train.10k.json", 9_985),
        ("ocnli/dev.json", 2_950),
        ("other/mnli_glue_dev_1000.tsv", 1_000),
        ("other/anli_r1_dev_hf.jsonl", 1_000),
    ],
)
def test_real_corpora(shared_data, name, count):
    labels = [pair.label for pair in PairReader(shared_data / name)]
    assert (len(labels), set(labels)) == (count, {E, N, C})


PHOTOS_ONLY = [
    "image,hypothesis,label\n1.jpg,It is sunny.,entailment\n",
    "image,premise,hypothesis,label\n1.jpg,,It is sunny.,entailment\n",
    [{"image": "1.jpg", "hypothesis": "It is sunny.", "label": E}],
]


@pytest.mark.parametrize("content", PHOTOS_ONLY)
def test_the_photo_may_be_the_premise(write, content, capsys):
    path = write(content)
    [pair] = PairReader(path, inputs=["hypothesis", "image"])
    assert (pair.premise, pair.hypothesis, pair.image) == ("", "It is sunny.", "1.jpg")
    assert capsys.readouterr().err == ""
    assert read_pairs(path) == [pair]
    assert "photos but no premises" in capsys.readouterr().err


@pytest.mark.parametrize("content", PHOTOS_ONLY[::2])
def test_a_missing_premise_suggests_the_recipe_that_needs_none(write, content):
    with pytest.raises(UserError, match=r"no premise column.*visual_entailment_custom"):
        list(PairReader(write(content)))


def test_one_blank_premise_among_others_is_still_skipped(write):
    path = write("image,premise,hypothesis,label\n1.jpg,,A.,neutral\n1.jpg,B.,C.,neutral\n")
    assert [pair.hypothesis for pair in read_pairs(path)] == ["C."]
    assert len(list(PairReader(path, inputs=["hypothesis", "image"]))) == 2
