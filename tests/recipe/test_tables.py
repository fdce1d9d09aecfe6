import pytest

from keras_nli.models import registry
from keras_nli.recipe.results_tables import load_table, published_for
from keras_nli.recipe.shipped import TABLES, shipped
from keras_nli.training.fitting import read_recipe


@pytest.mark.parametrize("name", shipped(TABLES))
def test_every_row_names_a_shipped_recipe(name):
    assert {row.recipe for row in load_table(name)[0].rows} <= set(shipped())


@pytest.mark.parametrize(
    ("recipe", "overrides", "full"),
    [
        ("esim_snli", ["train.epochs=1"], 0.88),
        ("him_snli", [], 0.886),
        ("iemlrn_snli", ["images.folder=elsewhere"], 0.875),
        ("esim_snli", ["data.train=subset.jsonl"], None),
        ("esim_snli", ["text.vectors=other.txt"], None),
        ("esim_snli", ["model.units=10"], None),
        ("iemlrn_no_photo_snli", [], None),
    ],
)
def test_a_published_figure_belongs_to_the_papers_model_and_data(recipe, overrides, full):
    published = published_for(
        read_recipe(recipe, overrides), lambda name: registry.find(name).options
    )
    assert published.get("full") == full
