import pytest

from keras_nli.errors import UserError
from keras_nli.models import registry
from keras_nli.recipe.results_tables import load_table, published_for
from keras_nli.recipe.shipped import TABLES, shipped
from keras_nli.reproduction.rows import recipe_of
from keras_nli.training.fitting import read_recipe


@pytest.mark.parametrize("name", shipped(TABLES))
def test_every_row_names_a_shipped_recipe_that_takes_the_tables_settings(name):
    table, _ = load_table(name)
    for row in table.rows:
        recipe_of(shipped()[row.recipe], table, table.overrides)


def test_a_table_joins_the_rows_of_those_that_it_extends_and_changes_their_settings(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "extends: [base/laptop.yaml, esim_table2]\n"
        "overrides: {train.epochs: 9}\n"
        "rows: [{name: Mine, recipe: lstm_snli}]"
    )
    table, _ = load_table(tmp_path / "mine.yaml")
    papers = [row.name for row in load_table("esim_table2")[0].rows]
    assert [row.name for row in table.rows] == ["Hypothesis alone", *papers, "Mine"]
    assert (table.overrides["train.epochs"], table.overrides["train.batch_size"]) == (9, 64)

    (tmp_path / "mine.yaml").write_text("extends: mine.yaml")
    with pytest.raises(UserError, match="extends a table that extends others"):
        load_table(tmp_path / "mine.yaml")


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
