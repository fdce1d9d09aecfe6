"""Ships the top-level recipes/ folder inside the package. The rest is in pyproject.toml."""

from setuptools import find_namespace_packages, setup

recipes = [f"keras_nli.{name}" for name in find_namespace_packages(include=["recipes*"])]
setup(
    packages=find_namespace_packages(include=["keras_nli*"], exclude=["*__pycache__"]) + recipes,
    package_dir={"keras_nli.recipes": "recipes"},
    package_data={"": ["*.yaml", "*.gz", "*.html", "*.css", "*.js", "*.pyi", "py.typed"]},
)
