import csv
import json
from pathlib import Path

import openpyxl
import pytest
from scipy.special import softmax

import keras_nli
from keras_nli import storage
from keras_nli.inference.loading import engine_of
from tests import toy
from tests.inference.fakes import WordScorer, fake_model

PETS = "--classes cat,dog --template {}"


@pytest.fixture
def pairs(monkeypatch, tmp_path):
    """The pairs that the fake model scores, which is now the model of any name."""
    model, pairs = fake_model()
    monkeypatch.setattr("keras_nli.inference.loading.load", lambda run, **options: model)
    monkeypatch.setattr(engine_of(model).provenance, "identity", lambda: "fake")
    monkeypatch.chdir(tmp_path)
    storage.write_json(Path("run", "config.json"), {})
    return pairs


def classify(arguments, **files):
    """Run the command, after writing the files. `a_csv` stands for a.csv."""
    for name, content in files.items():
        encoded = content.encode() if isinstance(content, str) else content
        Path(name.replace("_", ".")).write_bytes(encoded)
    return toy.invoke("classify", "run", *arguments.split())


def rows(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_rows_are_printed_and_the_score_stays_off_standard_output(pairs):
    result = classify(
        "t.csv --classes-file c.yaml",
        t_csv="text,label\na cat,pet\na fox,wild\n",
        c_yaml="pet: cat\nwild: fox\n",
    )
    assert [(row["id"], row["label"]) for row in rows(result)] == [("1", "pet"), ("2", "wild")]
    assert "accuracy 100.0% on 2" in result.stderr
    [row] = rows(classify(f"--text dog {PETS} --multi-label"))
    assert (list(row), row["labels"]) == (["id", "label", "labels", "scores"], ["dog"])


@pytest.mark.parametrize(
    ("name", "content", "options", "texts"),
    [
        ("t_csv", 'text\n"Hi,\na cat.\nBye"\n"Dog, wet"\n', "", ["Hi,\na cat.\nBye", "Dog, wet"]),
        ("t_CSV", 'text\r\n"a ""cat"""\r\na dog; wet\r\n', "", ['a "cat"', "a dog; wet"]),
        ("t_csv", 'text\na cat\n""\na dog\n', "", ["a cat", None, "a dog"]),
        ("t_csv", "text\na cat\n\na dog\n", "", ["a cat", None, "a dog"]),
        ("t_csv", "id,text\n1,a cat\n2,\n3,a dog\n", "", ["a cat", None, "a dog"]),
        ("t_tsv", "A cat.\t0\nDog.\t1\nHen.\t1\n", "--column text=1", ["A cat.", "Dog.", "Hen."]),
        ("t_csv", "2,A cat.\n1,A dog.\n", "--column text=2", ["A cat.", "A dog."]),
        ("t_txt", "No\tText\tcat\nx\ta cat\t1\ny\ta dog\t0\n", "", ["a cat", "a dog"]),
        ("t_txt", "ID\tTweet\tcat\tdog\n1\ta cat\t1\t0\n2\ta dog\t0\t1\n", "", ["a cat", "a dog"]),
        ("t_txt", "Body, of a cat\nA dog, wet\n", "", ["Body, of a cat", "A dog, wet"]),
        ("t_TXT", "Review; a cat\n\n\"Dog\tbarks\n", "", ["Review; a cat", None, '"Dog\tbarks']),
        ("t_txt", "\ufefftext\r\na cat, asleep\r\n", "", ["a cat, asleep"]),
    ],
)  # fmt: skip
def test_each_text_is_read_whole_and_keeps_its_place(pairs, name, content, options, texts):
    results = rows(classify(f"{name.replace('_', '.')} {PETS} {options}", **{name: content}))
    assert [row["id"] for row in results] == [str(n) for n in range(1, len(texts) + 1)]
    assert [row["label"] is None for row in results] == [text is None for text in texts]
    assert [pair.premise for pair in pairs[::2]] == list(filter(None, texts))


def test_a_table_named_txt_is_not_read_as_whole_lines(pairs):
    table = "No\tUtterance\tcat\nx\ta cat\t1\ny\ta dog\t0\n"
    result = classify(f"t.txt {PETS}", t_txt=table)
    assert (result.exit_code, pairs) == (1, [])
    assert "--column text=" in result.stderr
    results = rows(classify(f"t.txt {PETS} --column text=Utterance"))
    assert [row["label"] for row in results] == ["cat", "dog"]


@pytest.mark.parametrize(
    "labels",
    [
        [[0, 0, 1], [0, 1, 0], [1, 0, 1]],
        [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]],
        [[False, False, True], [False, True, False], [True, False, True]],
        ["[0 0 1]", "[0, 1, 0]", "[1. 0. 1.]"],
        [{"cat": 1, "dog": 0}, {"dog": True}, {"cat": 1, "hen": 1}],
        [["cat"], "dog", "cat|hen"],
    ],
)
def test_several_labels_are_read_as_flags_or_as_names(pairs, labels):
    texts = zip(["a cat", "a dog", "a cat and a hen"], labels, strict=True)
    content = "".join(json.dumps({"text": text, "labels": gold}) + "\n" for text, gold in texts)
    result = classify("t.jsonl --classes hen,dog,cat --template {} --multi-label", t_jsonl=content)
    assert "micro-F1 100.0% on 3 labelled" in result.stderr


NAMES, DESCRIBED = ["no", "pet"], ["a cat, asleep", "pet"]


@pytest.mark.parametrize(
    ("name", "content", "hypotheses"),
    [
        ("c_txt", "no\n\npet\n", NAMES),
        ("c_TXT", "\ufeffno \r\npet\r\n", NAMES),
        ("c_csv", "class,description\nno,\"a cat, asleep\"\npet,\n", DESCRIBED),
        ("c_csv", "class;description\nno;a cat, asleep\npet;NA\n;\n", DESCRIBED),
        ("c_csv", "label,name\n0,no\n1,pet\n", NAMES),
        ("c_csv", "label,name\nno,0\npet,1\n", NAMES),
        ("c_CSV", "Name,Label\nno,0\npet,1\n", NAMES),
        ("c_csv", "id,label\n0,no\n1,pet\n", NAMES),
        ("c_tsv", "class\tclass_name\tdescription\n1\tno\ta cat, asleep\n2\tpet\t\n", DESCRIBED),
        ("c_yaml", "no: a cat, asleep\npet:\n", DESCRIBED),
        ("c_yaml", "no: null\npet: ~\n", NAMES),
        ("c_YML", "- no\n- pet\n".encode("utf-16"), NAMES),
        ("c_yaml", "- {name: no, description: 'a cat, asleep'}\n- {name: pet}\n", DESCRIBED),
        ("c_json", '\ufeff{"no": "a cat, asleep", "pet": null}', DESCRIBED),
        ("c_yaml", "no: |\n  a cat, asleep\n' pet': ''\n", DESCRIBED),
        ("c_JSON", '["no", "pet"]'.encode("utf-16"), NAMES),
        ("c_json", '[{"label": 0, "name": "no"}, {"label": 1, "name": "pet"}]', NAMES),
    ],
)  # fmt: skip
def test_classes_are_read_from_a_file(pairs, name, content, hypotheses):
    arguments = f"--text cat --template {{}} --classes-file {name.replace('_', '.')}"
    result = classify(arguments, **{name: content})
    [row] = rows(result)
    assert (sorted(row["scores"]), result.stderr) == (NAMES, "")
    assert [pair.hypothesis for pair in pairs] == hypotheses


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c_yaml", "cat: 0\ndog: 1\n", "the descriptions are numbers"),
        ("c_json", '{"cat": 0, "dog": 1}', "the descriptions are numbers"),
        ("c_json", '{"cat": ', "not valid JSON"),
        ("c_yaml", "cat, dog", "a list of names"),
        ("c_txt", "cat, dog\n", "a line of its own"),
        ("c_csv", "label,name\n0,cat\n1,dog\nTotal,\n", "name is blank"),
        ("c_txt", "cat\ncat\n", "given twice"),
        ("c_csv", "kind,about\ncat,a cat\n", "Call the right column 'class'"),
    ],
)
def test_a_doubtful_file_of_classes_is_refused(pairs, name, content, message):
    path = name.replace("_", ".")
    result = classify(f"--text cat --classes-file {path}", **{name: content})
    assert result.exit_code == 1
    assert path in result.stderr
    assert message in result.stderr


def test_a_spreadsheet_comes_back_with_its_own_columns(pairs):
    tickets = "Ticket,Message,label\n007,a dog,dog\n008,=hen,\n009,a cat and a dog,cat\n"
    assert classify(f"t.csv {PETS} --multi-label --out o.xlsx", t_csv=tickets).exit_code == 0
    header, *table = openpyxl.load_workbook("o.xlsx").active.values
    assert header[:5] == ("Ticket", "Message", "label", "predicted_label", "predicted_labels")
    assert header[5:] == ("score_cat", "score_dog", "prediction_truncated")
    assert [[cell or None for cell in row[:5]] for row in table] == [
        ["007", "a dog", "dog", "dog", "dog"],
        ["008", "=hen", None, None, None],
        ["009", "a cat and a dog", "cat", "cat", "cat|dog"],
    ]
    assert table[0][5] < 0.5 < table[0][6]


def test_a_resumed_job_gives_the_same_file_and_scores_every_row(pairs, monkeypatch):
    texts = "text,label\n" + "a cat,dog\n" * 10 + "a dog,dog\n" * 90
    unbroken = classify(f"t.csv {PETS} --out whole.csv", t_csv=texts)
    score = WordScorer.score

    def stop_at_the_second_block(self, *arguments):
        if pairs:
            raise KeyboardInterrupt
        return score(self, *arguments)

    pairs.clear()
    with monkeypatch.context() as patch:
        patch.setattr(WordScorer, "score", stop_at_the_second_block)
        assert classify(f"t.csv {PETS} --out o.csv").exit_code == 130
    assert not Path("o.csv").exists()
    other = classify("t.csv --classes cat,hen --template {} --out o.csv --resume")
    assert (other.exit_code, "--classes" in other.stderr) == (1, True)

    resumed = classify(f"t.csv {PETS} --out o.csv --resume")
    assert len(pairs) == 200
    assert Path("o.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert len(list(csv.DictReader(Path("o.csv").read_text("utf-8-sig").splitlines()))) == 100
    for result in (unbroken, resumed):
        assert "accuracy 90.0% on 100 labelled texts" in result.stderr


def test_the_file_of_classes_is_not_written_over(pairs):
    result = classify("--text cat --classes-file c.csv --out c.csv", c_csv="class\ncat\ndog\n")
    assert (result.exit_code, Path("c.csv").read_text()) == (1, "class\ncat\ndog\n")


def test_classes_may_be_listed_with_a_full_width_comma(pairs):
    [row] = rows(classify("--text 狗 --classes 猫\uff0c狗 --template {}"))
    assert list(row["scores"]) == ["狗", "猫"]


@pytest.mark.parametrize(
    ("text", "scored"), [("fox", 1), ("สุนัขจิ้งจอก", 3), ("Red-fox-จอแตก", 3), ("🦊", 3)]
)
def test_a_text_is_shortlisted_only_if_the_encoder_can_read_it(pairs, encoder, text, scored):
    shortlist = f"--shortlist 1 --shortlist-encoder {encoder}"
    result = classify(f"--text {text} --classes cat,fox,hen {shortlist}")
    [row] = rows(result)
    assert len(pairs) == scored
    assert row["scores"]["fox"] is not None
    assert ("cannot read text 1" in result.stderr) == (scored == 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--classes a,b", "either FILE or --text"),
        ("--text a", "either --classes or --classes-file"),
        ("--text a --classes classes.YAML", "--classes-file classes.YAML"),
        ("--text a --classes a,b --threshold 0.2", "--threshold needs --multi-label"),
        ("missing.csv --classes a,b", "missing.csv"),
    ],
)
def test_a_mistake_gets_a_plain_message(pairs, arguments, message):
    result = classify(arguments)
    assert result.exit_code in (1, 2)
    assert message in result.stderr


def test_a_checkpoint_is_classified_by_its_own_logits(teacher):
    engine = engine_of(teacher)
    logits = engine.score([keras_nli.Pair("a cafe", name) for name in "bc"]).logits
    [row] = rows(
        toy.invoke("classify", teacher, "--text", "a cafe", "--classes", "b,c", "--template", "{}")
    )
    expected = softmax(logits[:, engine.labels.index("entailment")])
    assert [row["scores"][name] for name in "bc"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("first", "label"), [("LABEL_0", "cat"), ("pet", "pet")])
def test_of_two_columns_of_classes_a_code_gives_way_or_a_notice_tells(pairs, first, label):
    result = classify("--text cat --classes-file c.csv", c_csv=f"label,name\n{first},cat\n")
    assert rows(result)[0]["label"] == label
    assert ("read from 'label', not 'name'" in result.stderr) == (first == "pet")
