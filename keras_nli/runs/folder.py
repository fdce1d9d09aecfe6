"""Defines the layout of a run folder, and its manifest, run.json."""

import importlib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel, Field, PositiveFloat, model_validator

from keras_nli import storage
from keras_nli.errors import UserError
from keras_nli.recipe import yaml_files
from keras_nli.recipe.loading import OptionsOf, check, members_of
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.runs import upgrade
from keras_nli.runs.manifests import read_manifest
from keras_nli.storage import hub
from keras_nli.version import VERSION

FORMAT = 3
RUNS = Path("runs")

_PACKAGES = ("tensorflow", "tensorflow_text", "keras", "numpy")


def _versions() -> dict[str, str]:
    modules = [importlib.import_module(name) for name in _PACKAGES]
    return {"keras_nli": VERSION, **{module.__name__: module.__version__ for module in modules}}


class Manifest(BaseModel):
    """The contents of run.json.

    Attributes:
        first_format: The format in which the run was started. Resuming raises only `format`.
        data: The checksum of everything that the run learned from, by recipe key.
        commits: The Hub commit of each `hf://` model among those.
        numbered_labels: As `RunFolder.numbered_labels` gives them, or None if not recorded.
        tables_checksum: The checksum of tables.json, or None if not recorded.
        multi_label: Whether the model scores each class by itself.
    """

    _upgrade = model_validator(mode="before")(upgrade.manifest)

    format: int = FORMAT
    first_format: int = FORMAT
    labels: list[str] = Field(min_length=2)
    data: dict[str, str]
    commits: dict[str, str] = {}
    numbered_labels: dict[str, str] | None = None
    tables_checksum: str | None = None
    multi_label: bool = False
    finished: bool = False
    temperature: PositiveFloat = 1.0
    versions: dict[str, str] = Field(default_factory=_versions)


class RunFolder:
    """The paths of a run's files, and the means to read and write the small ones."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.manifest_file = self.path / "run.json"
        self.recipe_file = self.path / "recipe.yaml"
        self.tables_file = self.path / "tables.json"
        self.photo_links_file = self.path / "photo_links.json"
        self.model_file = self.path / "model.keras"
        self.metrics_file = self.path / "metrics.json"
        self.backbone = self.path / "backbone"
        self.encoder = self.path / "encoder"
        self.checkpoints = self.path / "checkpoints"
        self.tensorboard = self.path / "tensorboard"
        self._lock_file = self.path / ".run.lock"

    @classmethod
    def newest(cls) -> "RunFolder":
        manifests = list(RUNS.glob("*/run.json"))
        if not manifests:
            raise UserError(f"There is no run under {RUNS}/. Name one, or train one with `fit`.")
        return cls(max(manifests, key=lambda file: file.stat().st_mtime).parent)

    def member(self, name: str) -> "RunFolder":
        return RunFolder(self.path / "members" / name)

    def members(self) -> list["RunFolder"]:
        """The runs that hold the models: an ensemble's members, or else this one."""
        recipe = self.recipe()
        return list(map(self.member, recipe.members)) if isinstance(recipe, Ensemble) else [self]

    def exists(self) -> bool:
        return self.manifest_file.exists()

    def manifest(self) -> Manifest:
        if not self.exists():
            raise UserError(f"{self.path} is not a run folder: it has no run.json.")
        return read_manifest(self.manifest_file, Manifest, "run", FORMAT)

    def recipe(self, options_of: OptionsOf | None = None) -> Recipe | Ensemble:
        """The recipe. Given `options_of`, any option that its model has gained is filled in."""
        values = upgrade.recipe(yaml_files.read_document(self.recipe_file))
        return check(values, str(self.recipe_file), options_of)

    def numbered_labels(self) -> dict[str, str]:
        """The class of each integer label in the files that the run was trained on."""
        member = self.members()[0]
        manifest = member.manifest()
        if manifest.numbered_labels is not None:
            return manifest.numbered_labels
        data = members_of(member.recipe())[0].data
        return upgrade.numbered_labels(data, manifest.data.get("data.train"))

    def encoder_source(self) -> str:
        """Where its encoder's config and tokenizer are. Runs before format 3 kept no copy."""
        source = str(members_of(self.recipe())[0].text.encoder)
        if self.encoder.is_dir():
            return str(self.encoder)
        commit = self.manifest().commits.get("text.encoder")
        return f"{hub.without_labels(source).partition('@')[0]}@{commit}" if commit else source

    def backbone_settings(self) -> dict[str, Any]:
        return upgrade.backbone_settings(storage.read_json(self.backbone / "settings.json"))

    def tables_checksum(self) -> str:
        """A checksum of the values in tables.json, which a change of line endings leaves alone."""
        return storage.fingerprint(storage.read_json(self.tables_file))

    def model_checksums(self) -> list[int]:
        """A .keras file is a zip archive, which lists a checksum of each of its parts."""
        with zipfile.ZipFile(self.model_file) as archive:
            return [part.CRC for part in archive.infolist()]

    def check_tables(self) -> None:
        """Refuse another run's tables, with which the model would run but misread every word."""
        recorded = self.manifest().tables_checksum
        if recorded and recorded != self.tables_checksum():
            raise UserError(
                f"{self.tables_file} is not the one that this run was trained with: it was edited, "
                "or comes from another run. Restore the run's own."
            )

    def metrics(self) -> dict[str, Any]:
        return storage.read_json(self.metrics_file)

    def write_manifest(self, manifest: Manifest) -> None:
        storage.write_json(self.manifest_file, manifest.model_dump())

    def write_recipe(self, recipe: Recipe | Ensemble) -> None:
        storage.write_text(self.recipe_file, yaml_files.dump(recipe.model_dump()))

    def check_free(self) -> None:
        """Raise an error unless the path is unused, an empty folder, or a whole or partial run."""
        ours = self.exists() or self._lock_file.exists()
        if self.path.exists() and not ours and (self.path.is_file() or any(self.path.iterdir())):
            raise UserError(f"{self.path} exists and is not a run. Choose another --out.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the run against other writers. The lock is released if the process dies."""
        self.check_free()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self._lock_file, timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise UserError(f"Another process is writing {self.path}.") from None
        try:
            yield
        finally:
            lock.release()
