import pytest
from pydantic import ValidationError

from keras_nli.data.reader import PairReader
from keras_nli.data.source import Source
from keras_nli.recipe.schema import Data
from keras_nli.runs import readers

E, N, C, NOT = "entailment", "neutral", "contradiction", "not_entailment"


def table(folder, name, header, *labels):
    (folder / name).write_text(header + "\n" + "".join(f"A b.,C d.,{x}\n" for x in labels))
    return str(folder / name)


def labels_of(reader):
    return [pair.label for pair in reader]


def test_each_training_source_has_its_own_settings(tmp_path):
    plain = table(tmp_path, "a.csv", "premise,hypothesis,label", 0, 1)
    own = {"columns": {"premise": "x", "hypothesis": "y"}, "labels": [C, E], "weight": 2}
    other = {"path": table(tmp_path, "b.csv", "x,y,label", 0, 1), **own}
    data = Data(train=[plain, other], labels=[E, N, C])
    sources = readers.training_sources(data)
    assert [labels_of(PairReader(source)) for source in sources] == [[E, N], [C, E]]
    assert [source.weight for source in sources] == [1, 2]
    assert Data.model_validate(data.model_dump(mode="json")) == data


def test_the_only_sources_settings_apply_to_other_files(tmp_path):
    path = table(tmp_path, "a.csv", "x,y,label", "yes", "no")
    own = {"columns": {"premise": "x", "hypothesis": "y"}, "label_map": {"yes": E, "no": C}}
    data = Data(train={"path": path, **own}, validation=path)
    assert labels_of(PairReader(readers.validation_source(data))) == [E, C]
    assert labels_of(readers.reader_for(Source(path), data, [E, C])) == [E, C]


def test_validation_and_test_files_have_their_own_settings(tmp_path):
    file = {"path": table(tmp_path, "a.csv", "premise,hypothesis,label", 0, 1), "labels": [C, E]}
    data, numbers = Data(train="x", validation=file, test={"mine": file}), {"0": E, "1": C}
    assert labels_of(PairReader(readers.validation_source(data, numbers))) == [C, E]
    test = readers.test_sources(data)["mine"]
    assert labels_of(readers.reader_for(test, data, [E, C], numbered_labels=numbers)) == [C, E]


@pytest.mark.parametrize(
    ("values", "place"),
    [
        ({"train": []}, ("train",)),
        ({"train": 5}, ("train",)),
        ({"train": ["a", {"path": "b", "wieght": 1}]}, ("train", 1, "wieght")),
        ({"train": {"path": "a", "weight": 0}}, ("train", "weight")),
        ({"train": "a", "validation": {"path": "b", "weight": 2}}, ("validation",)),
    ],
)
def test_a_mistake_in_a_source_is_reported_once(values, place):
    with pytest.raises(ValidationError) as error:
        Data(**values)
    assert [problem["loc"] for problem in error.value.errors()] == [place]


@pytest.mark.parametrize(
    ("labels", "numbers", "read"),
    [
        (None, {}, [E, NOT]),
        ([E, N, C], {}, [E, NOT]),
        (None, {"0": E, "1": N, "2": C}, [E, NOT]),
        (None, {"0": E, "1": NOT}, [NOT, E]),
    ],
)
def test_one_is_supported_unless_the_run_learned_otherwise(tmp_path, labels, numbers, read):
    claims = Source(table(tmp_path, "a.csv", "document,claim,label", 1, 0))
    data = Data(train="x", labels=labels)
    assert labels_of(readers.reader_for(claims, data, [E, N, C], numbered_labels=numbers)) == read
