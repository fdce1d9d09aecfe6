"""Every public layer, builder and options class documents its arguments, and its example runs."""

import doctest
import inspect
import re
import shutil

import keras
import numpy as np
import pytest

import keras_nli
from keras_nli import layers, models
from tools.list_options import documented

LAYERS = {name: getattr(layers, name) for name in layers.__all__}
ARCHITECTURES = [models.registry.find(name) for name in models.names() if name in models.__all__]
BUILDERS = {each.builder.__name__: each.builder for each in ARCHITECTURES}
OPTIONS = {each.options.__name__: each.options for each in ARCHITECTURES}
PUBLIC = {name: getattr(module, name) for module in (layers, models) for name in module.__all__}


def arguments(function):
    """The names of a function's arguments, without `self` and `**kwargs`."""
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.name != "self" and p.kind != p.VAR_KEYWORD]


def test_every_public_name_is_checked_here():
    others = {"Options", "Task", "names", "register"}
    assert set(PUBLIC) == {*LAYERS, *BUILDERS, *OPTIONS, *others}


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_documents_its_arguments_its_call_and_its_result(name):
    layer = LAYERS[name]
    call = layer.call if issubclass(layer, keras.Layer) else layer.__call__
    assert list(documented(layer, "Args")) == arguments(layer.__init__)
    assert list(documented(layer, "Call arguments")) == arguments(call)
    assert re.search(r"Returns:\n +\S", layer.__doc__)


@pytest.mark.parametrize("name", BUILDERS)
def test_a_builder_documents_its_arguments_and_its_result(name):
    assert list(documented(BUILDERS[name], "Args")) == arguments(BUILDERS[name])
    assert re.search(r"Returns:\n +\S", BUILDERS[name].__doc__)


@pytest.mark.parametrize("name", OPTIONS)
def test_every_option_is_documented(name):
    assert set(documented(OPTIONS[name], "Attributes")) == set(OPTIONS[name].model_fields)


def test_the_task_and_register_document_their_arguments():
    assert list(documented(models.Task, "Attributes")) == arguments(models.Task)
    assert list(documented(models.register, "Args")) == arguments(models.register)


@pytest.fixture
def surroundings(name, request, tmp_path, monkeypatch):
    """Keep an example's files and registered models from the other tests."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(models.registry, "_registered", dict(models.registry._registered))
    if name in ("cross_encoder", "classifier"):
        shutil.copytree(request.getfixturevalue("encoder"), "bert")


@pytest.mark.usefixtures("surroundings")
@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs_as_written(name):
    imports = {"keras": keras, "keras_nli": keras_nli, "np": np}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, imports, name, None, None)
    assert example.examples, f"{name} has no example"
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example, out=report.append).failed, "".join(report)
