"""import-linter cannot tell an import inside a function from one at the top, so this runs them."""

import tomllib

from tests import toy

PROGRAM = """
import importlib, pkgutil, sys
from keras_nli import Predictor, evaluate, explain, load
for name in sys.argv[1:]:
    folders = getattr(importlib.import_module(name), "__path__", [])
    for module in pkgutil.walk_packages(folders, f"{name}."):
        importlib.import_module(module.name)
print([name for name in ("tensorflow", "keras") if name in sys.modules])
"""


def test_the_predictor_and_the_light_packages_import_no_tensorflow():
    settings = tomllib.loads((toy.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    contracts = settings["tool"]["importlinter"]["contracts"]
    (light,) = (each["source_modules"] for each in contracts if each["type"] == "forbidden")
    assert toy.output_of(toy.python("-c", PROGRAM, *light)) == "[]\n"
