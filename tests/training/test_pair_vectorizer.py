import doctest

import keras
import numpy as np
import pytest

import keras_nli
from keras_nli import PairVectorizer, UserError, models
from keras_nli.inference.loading import engine_of
from tests import toy
from tests.training.conftest import bag

ROWS = list(toy.rows())


@pytest.fixture(scope="module")
def vectorizer():
    return PairVectorizer(ROWS, width=12)


def test_words_become_ids_padded_with_zeros(vectorizer):
    tensors = vectorizer.tensors([("The dog runs.", "A zebra"), ("", "cat")])
    words = {name: np.array(vectorizer.vocabulary)[ids].tolist() for name, ids in tensors.items()}
    assert words == {
        "premise_words": [["The", "dog", "runs", "."], ["", "", "", ""]],
        "hypothesis_words": [["A", "<unk>"], ["cat", ""]],
    }


def test_a_dataset_keeps_its_order_or_shuffles_anew_on_each_pass(vectorizer):
    def gold(dataset):
        return np.concatenate([classes for _, classes in dataset]).tolist()

    expected = [toy.LABELS.index(row["label"]) for row in ROWS]
    assert gold(vectorizer.dataset(ROWS)) == expected
    shuffled = vectorizer.dataset(ROWS, batch_size=16, shuffle=True)
    first, second = gold(shuffled), gold(shuffled)
    assert len(shuffled) == 10
    assert first != second and sorted(first) == sorted(second) == sorted(expected)


def test_a_builder_learns_under_plain_fit(vectorizer):
    keras.utils.set_random_seed(0)
    model = bag(vectorizer.task(), None)
    model.compile(keras.optimizers.Adam(0.03), {"probabilities": "sparse_categorical_crossentropy"})
    rows = [row for row in ROWS if not row["hypothesis"].startswith("It")]
    model.fit(vectorizer.dataset(rows, model, shuffle=True).repeat(40), shuffle=False, verbose=0)
    answers = np.argmax(model(vectorizer.tensors(rows, model))["probabilities"], 1)
    right = [vectorizer.labels[i] == row["label"] for i, row in zip(answers, rows, strict=True)]
    assert np.mean(right) > 0.9  # The hypothesis alone is worth 0.67.


def test_it_makes_the_inputs_of_a_runs_own_model(text_run):
    model, pair = (
        keras.saving.load_model(text_run / "model.keras"),
        ("The dog runs.", "A cat eats."),
    )
    vectorizer, predictor = PairVectorizer.load(text_run), keras_nli.load(text_run)
    (found,) = model(vectorizer.tensors([pair], model))["probabilities"].numpy()
    calibrated = found ** (1 / engine_of(predictor).temperature)
    assert dict(zip(vectorizer.labels, calibrated / calibrated.sum(), strict=True)) == (
        pytest.approx(predictor.predict(*pair).probabilities, abs=1e-4)
    )
    with pytest.raises(UserError, match="is a run"):
        vectorizer.save(text_run)


def test_subwords_trees_and_numbered_labels_survive_saving(encoder, tmp_path):
    numbered = [{**row, "label": toy.LABELS.index(row["label"])} for row in ROWS]
    learned = PairVectorizer(numbered, labels=["c", "b", "a"], encoder=encoder, trees=True, width=4)
    learned.save(tmp_path)
    model = models.cross_encoder(learned.task(), models.CrossEncoderOptions())
    names = [*model.input, "premise_tree"]
    before, after = (
        next(each.dataset(numbered[:5], names).as_numpy_iterator())
        for each in (learned, PairVectorizer.load(tmp_path))
    )
    np.testing.assert_equal(after, before)
    assert after[1].tolist() == [0, 1, 0, 2, 2]
    assert after[0]["premise_tree"].shape == (5, 7, 4)
    assert model({name: after[0][name] for name in model.input})["probabilities"].shape == (5, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v: v.tensors(ROWS, ["premise_word"]), "Did you mean 'premise_words'"),
        (lambda v: v.tensors(ROWS, "premise_words"), "a model or a list of names"),
        (lambda v: v.tensors(ROWS, ["premise_tree"]), "trees=True"),
        (lambda v: v.tensors(ROWS, ["premise_pieces"]), "with an encoder"),
        (lambda v: v.tensors([]), "no pairs"),
        (lambda v: v.tensors([("A", 3)]), "row 1: the hypothesis must be text"),
        (lambda v: v.dataset([("A", "B", "maybe")]), "row 1.*maybe"),
        (lambda v: v.dataset(ROWS, batch_size=0), "batch_size"),
        (lambda v: PairVectorizer(ROWS, widht=3), "widht.*width"),
    ],
)
def test_mistakes_are_named(vectorizer, call, message):
    with pytest.raises(UserError, match=message):
        call(vectorizer)


@pytest.mark.slow
def test_the_docstrings_example_runs():
    example = doctest.DocTestParser().get_doctest(
        PairVectorizer.__doc__, {"keras_nli": keras_nli}, "PairVectorizer", None, None
    )
    assert doctest.DocTestRunner(verbose=False).run(example) == (0, 7)
