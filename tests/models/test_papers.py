"""Sizes and settings that the papers, or their authors' code, fix."""

import pkgutil
import re

import keras
import numpy as np
import pytest

from keras_nli import layers, models
from keras_nli.recipe.loading import members_of
from keras_nli.training.build import count_parameters, sketch
from keras_nli.training.fitting import read_recipe
from tests import toy

MANUAL = (toy.ROOT / "docs/models.md").read_text(encoding="utf-8")
# The manual's table of models gives a recipe and its count in each row.
DOCUMENTED = {
    recipe: int(count.replace(",", ""))
    for recipe, count in re.findall(r"\| `(\w+_snli)` \| ([\d,]+) \|", MANUAL)
}
VARIANTS = {
    "iemlrn_gru512_snli": 15_100_978,
    "esim_sum_pooling_snli": 3_966_303,
    "esim_no_diff_prod_snli": 3_966_303,
    "esim_no_premise_attention_snli": 3_966_303,
    "esim_no_encoding_bilstm_snli": 3_064_503,
    "esim_no_inference_bilstm_snli": 3_064_503,
}


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "count"), (DOCUMENTED | VARIANTS).items())
def test_parameter_counts(recipe, count):
    members = members_of(read_recipe(recipe))
    assert sum(count_parameters(sketch(member)) for member in members) == count


def test_every_baseline_has_its_parameters_counted():
    counted = {member.model.name for name in DOCUMENTED for member in members_of(read_recipe(name))}
    baselines = {module.name for module in pkgutil.iter_modules(models.baselines.__path__)}
    assert len(baselines) >= 19
    assert baselines <= counted


def test_a_transformers_pieces_count_as_word_vectors():
    def count(pieces):
        ids = keras.Input((None,), dtype="int32")
        read = layers.Transformer(pieces, 8, 2, 1, 2, 4, 8, return_states=False)
        return count_parameters(keras.Model(ids, read([ids])))

    # Positions and segments, three norms, four projections, and the two feed-forward layers.
    assert count(10) == count(1000) == (8 + 2) * 4 + 3 * 8 + 4 * 20 + 40 + 36


def test_esim_starts_as_its_authors_did():
    model = models.esim(models.Task(classes=3, words=10, word_width=300), models.EsimOptions())
    for weight in model.weights:
        values = weight.numpy()
        if weight.name == "bias":
            assert not values.any()
        elif "lstm_cell" in weight.path:
            for gate in np.split(values, 4, axis=1):
                np.testing.assert_allclose(gate.T @ gate, np.eye(300), atol=1e-5)
        elif weight.name == "kernel":
            assert 0.009 < values.std() < 0.011


def test_iemlrns_penalty_starts_near_0_64():
    model = sketch(read_recipe("iemlrn_snli"))
    inputs = {name: np.ones([n or 2 for n in x.shape], x.dtype) for name, x in model.input.items()}
    model(inputs)
    assert [float(loss) for loss in model.losses] == [pytest.approx(0.64, abs=0.01)]


def test_iemlrn_passes_the_relation_up():
    def guided(**options):
        model = models.iemlrn(models.Task(3, 10, 4), models.IemlrnOptions(units=4, **options))
        return {w.path.split("/")[0] for w in model.weights if "from_guide" in w.path}

    assert guided() == {"phrase_unit", "sentence_unit"}
    assert guided(levels=["phrase", "sentence"]) == {"sentence_unit"}
    assert guided(pass_relation=False) == set()


def test_the_hypothesis_only_model_cannot_see_the_premise():
    model = models.iemlrn(
        models.Task(3, 10, 4, tags=5), models.IemlrnOptions(units=4, hypothesis_only=True)
    )
    assert isinstance(model, keras.Model)
    assert list(model.input) == ["hypothesis_characters", "hypothesis_tags", "hypothesis_words"]


def test_decomposable_attention_scales_a_zero_vector_in_half_precision(request):
    keras.config.set_dtype_policy("mixed_float16")
    request.addfinalizer(lambda: keras.config.set_dtype_policy("float32"))
    task = models.Task(classes=3, words=4, word_width=4, vectors=np.diag([0.0, 0, 1, 1]))
    model = models.registry.find("decomposable").build(task, {"units": 4})
    answer = model({name: np.array([[1, 2, 3, 0]]) for name in model.input})
    assert np.isfinite(answer["probabilities"]).all()


def test_photo_dropout_hides_whole_photos_in_training_only():
    task = models.Task(classes=2, words=10, image_shape=(4, 3))
    model = task.model("photos", {"regions": task.image(photo_dropout=0.5)})
    photos = {"image": np.ones((200, 4, 3), "float32")}
    shown = np.count_nonzero(model(photos, training=True)["regions"], axis=(1, 2))
    assert set(shown) == {0, 12}
    assert np.all(model(photos)["regions"])
