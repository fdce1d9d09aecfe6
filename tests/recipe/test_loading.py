from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli import UserError
from keras_nli.recipe import yaml_files
from keras_nli.recipe.loading import check, load_recipe
from keras_nli.training.fitting import read_recipe

seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)


def test_scientific_notation_is_a_number():
    assert load_recipe("iemlrn_snli").train.learning_rate == 0.0001
    assert load_recipe("iemlrn_snli", ["train.learning_rate=3e-4"]).train.learning_rate == 0.0003
    assert load_recipe("iemlrn_snli", ["train.epochs='3'"]).train.epochs == 3


def test_extends_merges_and_an_override_replaces(tmp_path):
    (tmp_path / "parent.yaml").write_text("extends: esim_snli\ndata: {test: {extra: x.csv}}\n")
    (child := tmp_path / "child.yaml").write_text(
        "extends: parent.yaml\ndata: {test: {hard: null}}\n"
    )
    assert list(load_recipe(child).data.test) == ["full", "lexical", "extra"]
    assert load_recipe(child, ["data.test={a: b}"]).data.test == {"a": "b"}
    assert load_recipe(child, {"data.test": None}).data.test == {}


@pytest.mark.parametrize(
    "path", ["my pairs #2.csv", "C:\\data\\a.csv", "a: b.csv", "*.csv", "2024-01-01"]
)
def test_a_path_in_an_override_stays_text(path):
    assert load_recipe("esim_custom", [f"data.train={path}"]).data.train == path


def test_every_fault_is_reported_at_once():
    with pytest.raises(UserError) as error:
        read_recipe(
            "esim_custom", ["train.epoch=3", "model.unit=3", "train.batch_size=true", "sed=1"]
        )
    for part in [
        "'epochs'",
        "model.unit: unknown key. Did you mean 'units'",
        "'seed'",
        "train.batch_size",
        "data.train=VALUE",
    ]:
        assert part in str(error.value)


def test_a_model_is_a_name_and_never_a_class_path():
    with pytest.raises(UserError, match=r"no model named 'os\.system'"):
        read_recipe("esim_snli", ["model.name=os.system"])


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: r.yaml", "extend each other"),
        ("extends: nothing", "extends: 'nothing' is neither"),
        ("seed: 1\nseed: 2", "line 2: found duplicate key"),
        ("seed: 1\n\ttrain: 2", "Line 2 has a tab"),
        ("seed:\xa01\ndata: {}", "Line 1 has a tab or a no-break space"),
        ("seed: !!python/object/apply:os.getpid []", "line 1: could not determine a constructor"),
        ("a: " + "[" * 5000, "nested more than 20 deep"),
        ("a: &a [*a]", "nests over 20 deep"),
        (BOMB, "over 10,000 values"),
        ("#" * 300_000, "too large"),
        ("- a list", "should hold keys and values"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(tmp_path, text, message):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        load_recipe(tmp_path / "r.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows(tmp_path, encoding):
    (tmp_path / "r.yaml").write_bytes(
        "extends: esim_snli\r\ndata:\r\n  train: café.csv\r\n".encode(encoding)
    )
    assert load_recipe(tmp_path / "r.yaml").data.train == "café.csv"


@seeded
@given(st.text(min_size=1).filter(lambda text: "\0" not in text), st.floats(1e-12, 10))
def test_a_saved_recipe_reads_back_the_same(path, rate):
    recipe = load_recipe("esim_snli", {"data.train": path, "train.learning_rate": rate})
    assert check(yaml_files.parse(yaml_files.dump(recipe.model_dump()), "x"), "x") == recipe


KEYS = st.sampled_from(
    ["data", "data.test", "data.labels", "data.columns", "model", "train.xla", "seed.x", ""]
)


@seeded
@given(KEYS, st.text("[]{}:,&*!'\"-. anul01e", max_size=12))
def test_any_override_gives_a_recipe_or_a_message(key, value):
    with suppress(UserError):
        assert load_recipe("esim_snli", [f"{key}={value}"]).train.epochs == 30


def test_overrides_reach_every_member_and_keep_their_seeds_apart():
    overrides = ["train.epochs=2", "seed=3", "members.second.model.units=7", "members.fifth=null"]
    members = list(load_recipe("iemlrn_ensemble_snli", overrides).members.values())
    assert [(m.seed, m.train.epochs, m.model.units) for m in members] == [
        (3, 2, 200),
        (1003, 2, 7),
        (2003, 2, 200),
        (3003, 2, 200),
    ]


def test_an_ensembles_own_keys_apply_to_its_members(tmp_path):
    (file := tmp_path / "r.yaml").write_text("extends: him_snli\ntrain: {epochs: 2}\n")
    assert [m.train.epochs for m in load_recipe(file).members.values()] == [2, 2]
    file.write_text("members: {a: {extends: him_snli}, b: {extends: esim_snli}}")
    with pytest.raises(UserError, match="cannot be a member"):
        load_recipe(file)
    file.write_text("members: {../a: {extends: esim_snli}, b: {extends: esim_snli, sed: 1}}")
    with pytest.raises(
        UserError, match=r"(?s)\.\./a.*members\.b\.sed: unknown key\. Did you mean 'seed'"
    ):
        load_recipe(file)


@pytest.mark.parametrize(
    ("recipe", "overrides", "backbone"),
    [
        ("", [], "hf://timm/resnet18.a1_in1k"),
        ("", ["images.weights=v.h5"], "vgg19"),
        ("images: {weights: v.h5}", [], "vgg19"),
        ("", ["images.backbone=color_grid", "images.weights=v.h5"], "color_grid"),
        ("images: {weights: v.h5}", ["images.backbone=color_grid"], "color_grid"),
        ("images: {backbone: null}", ["images.weights=v.h5"], None),
    ],
)
def test_vgg19s_weights_choose_it_unless_a_backbone_is_named(recipe, overrides, backbone, tmp_path):
    (tmp_path / "one.yaml").write_text(f"extends: iemlrn_custom\n{recipe}")
    members = "members: {a: {extends: iemlrn_custom}, b: {extends: iemlrn_custom}}"
    (tmp_path / "all.yaml").write_text(f"{members}\n{recipe}")
    overrides = ["data.train=pairs.csv", *overrides]
    assert load_recipe(tmp_path / "one.yaml", overrides).images.backbone == backbone
    assert load_recipe(tmp_path / "all.yaml", overrides).members["a"].images.backbone == backbone
