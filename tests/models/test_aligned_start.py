"""Each hypothesis here is its premise's eight words in another order, so chance is one in eight."""

import keras
import numpy as np
import pytest

from keras_nli import models
from keras_nli.layers import HeuristicMatch, IntraAttention
from keras_nli.training.global_state import isolated, seed_new_layers

RANDOM = np.random.default_rng(0)
PREMISES = np.stack([RANDOM.choice(np.arange(10, 200), 8, replace=False) for _ in range(20)])
ORDER = RANDOM.permutation(8)
WORDS = {"premise_words": PREMISES, "hypothesis_words": PREMISES[:, ORDER]}


@isolated()
def untrained(name, width, units, **options):
    seed_new_layers(0)
    vectors = np.random.default_rng(0).normal(0, 0.35, (200, width))  # As large as GloVe's.
    task = models.Task(classes=3, words=200, word_width=width, vectors=vectors.astype("float32"))
    return getattr(models, name)(task, models.registry.find(name).options(units=units, **options))


def assert_aligned(weights):
    assert np.mean(np.argmax(weights, -1) == ORDER) > 0.5
    assert np.max(weights, -1).mean() < 0.95  # One-hot weights would get no gradient.


@pytest.mark.parametrize(("width", "units"), [(300, 300), (100, 51)])
def test_mlstm(width, units):
    assert_aligned(untrained("mlstm", width, units)(WORDS)["hypothesis_alignment"])


@pytest.mark.parametrize(("width", "units"), [(300, 450), (100, 150)])
def test_lstmn(width, units):
    model = untrained("lstmn", width, units)
    reader = model.get_layer("hypothesis_reader")
    words, tape = keras.Model(model.input, reader.input)(WORDS)
    parts = reader.attentions[1]
    sums = parts["keys"](tape[..., :units])[:, None] + parts["word"](words)[:, :, None]
    assert_aligned(keras.ops.softmax(parts["score"](keras.ops.tanh(sums))[..., 0]))


@pytest.mark.parametrize("units", [300, 100])
def test_nti(units):
    model = untrained("nti", units, units)
    lstm = keras.layers.LSTM(units, return_sequences=True, unit_forget_bias=False)  # As its leaves.
    vectors = np.random.default_rng(0).normal(0, 0.35, (200, units))
    _, weights = model.get_layer("attention")([lstm(vectors[ids]) for ids in WORDS.values()])
    assert_aligned(weights)


def test_intra_attention_summarises_each_word_as_itself():
    model = untrained("decomposable", 300, 200, intra_attention=True)
    [layer] = (layer for layer in model.layers if isinstance(layer, IntraAttention))
    marked = {name.replace("_", "_marked_"): ids for name, ids in WORDS.items()}
    words, summaries = np.split(np.array(keras.Model(model.input, layer.output)(marked)), 2, -1)
    assert np.abs(summaries - words).mean() < 0.1 * np.abs(words).mean()


def test_the_tree_cnn_gives_the_same_words_the_same_vector_under_other_trees():
    model, random = untrained("tree_cnn", 100, 100), np.random.default_rng(1)
    trees = {name: random.integers(0, 9, (20, 8)) for name in model.input if name not in WORDS}
    [match] = (layer for layer in model.layers if isinstance(layer, HeuristicMatch))
    p, h = (np.array(x)[:, :100] for x in keras.Model(model.input, match.input)(WORDS | trees))
    assert np.all(p.max(0) > 0)  # No unit starts dead.
    assert np.abs(p - h).mean() < 0.2 * np.abs(p - h[::-1]).mean()
