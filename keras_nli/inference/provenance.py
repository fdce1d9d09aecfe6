"""Describes where a model comes from, and so how to read and find the data that it is given."""

from collections.abc import Mapping
from functools import cached_property

from pydantic import BaseModel

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.recipe.loading import members_of
from keras_nli.recipe.results_tables import published_for
from keras_nli.recipe.schema import Data, Images, Reading, TextSettings
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.runs.resolving import Checkpoint, StoredModel
from keras_nli.storage import hub
from keras_nli.text.token_budget import longest_pair


class Provenance:
    """The provenance of a model of which only the name is known. Every setting has its default.

    Attributes:
        name: What to call the model in messages: a path, or an `hf://` name.
        stored: Where the model is stored, unless it was made in memory.
        description: A few sentences on the model and its training, for a report.
        settings: How files are read for it.
        data: Its training, validation and test sets, if it is a run.
        images: Where its photos are, and whether they are required or shuffled.
        seed: The seed with which photos are shuffled.
    """

    def __init__(self, name: str, stored: StoredModel | None = None) -> None:
        self.name, self.stored, self.description = name, stored, ""
        self.settings, self.images, self.seed = Reading(), Images(), 0
        self.data: Data | None = None

    def identity(self) -> str:
        """A quick checksum that changes with the model's answers, and not with its place."""
        return storage.fingerprint(self.name)

    def numbered_labels(self) -> Mapping[str, str]:
        """The class of each integer label in the training file."""
        return {}

    def photo_links(self) -> dict[str, str | None]:
        """The photo of each training premise, as `PhotoFolder.links` holds them."""
        return {}

    def published(self) -> Mapping[str, float]:
        """A paper's accuracy on each test set, if this is that paper's model on its data."""
        return {}


class RunProvenance(Provenance):
    """The provenance that a run folder records."""

    def __init__(self, run: RunFolder) -> None:
        super().__init__(str(run.path), run)
        self._run, self._recipe = run, run.recipe()
        members = list(zip(run.members(), members_of(self._recipe), strict=True))
        models = " + ".join(recipe.model.name for _, recipe in members)

        # Members share their data, but only one that reads photos has the photo settings.
        photo_members = [(folder, recipe) for folder, recipe in members if folder.backbone.exists()]
        self._member, recipe = (photo_members or members)[0]
        self.settings = self.data = recipe.data
        self.images, self.seed = recipe.images, recipe.seed
        origins = dict.fromkeys(_text_origin(member.text) for _, member in members)
        self.description = f"Model: {models}. Trained on {recipe.data.train}. {' '.join(origins)}"
        if any(other.images.folder != self.images.folder for _, other in photo_members):
            notice(
                f"The members of {run.path} were trained with different folders of photos. All of "
                f"them are shown the photos in {self.images.folder}, or else in --images."
            )

    def identity(self) -> str:
        runs = [self._run, *self._run.members()]
        manifests = [storage.read_json(run.manifest_file) for run in runs]
        return storage.fingerprint([*manifests, *(run.model_checksums() for run in runs[1:])])

    def numbered_labels(self) -> Mapping[str, str]:
        return self._run.numbered_labels()

    def photo_links(self) -> dict[str, str | None]:
        return self._photo_links

    def published(self) -> Mapping[str, float]:
        return published_for(self._recipe, _options_of)

    @cached_property
    def _photo_links(self) -> dict[str, str | None]:
        return storage.read_json(self._member.photo_links_file)


class OnnxProvenance(Provenance):
    """The provenance that an ONNX folder records: how to read files, but no file's name."""

    def __init__(self, folder: OnnxFolder) -> None:
        super().__init__(str(folder.path), folder)
        self._folder, self._manifest = folder, folder.manifest()
        self.settings = self._manifest.data
        precision = "int8" if self._manifest.int8 else "float32"
        kind = "classifier" if self.settings.single_texts else "cross-encoder"
        self.description = f"Model: a {kind}, exported to ONNX in {precision}."

    def identity(self) -> str:
        manifest = storage.read_json(self._folder.manifest_file)
        checksums = self._manifest.checksums or self._folder.checksums()
        return storage.fingerprint([manifest, checksums, longest_pair()])

    def numbered_labels(self) -> Mapping[str, str]:
        return self._manifest.numbered_labels


class CheckpointProvenance(Provenance):
    """The provenance of a pretrained model, which says nothing of its data."""

    def identity(self) -> str:
        return storage.fingerprint([*hub.identity(self.name), longest_pair()])


def provenance_of(stored: StoredModel) -> Provenance:
    if isinstance(stored, Checkpoint):
        return CheckpointProvenance(stored.source, stored)
    return RunProvenance(stored) if isinstance(stored, RunFolder) else OnnxProvenance(stored)


def _text_origin(text: TextSettings) -> str:
    vectors = f"Word vectors: {text.vectors or 'learned in training'}."
    if not text.encoder:
        return vectors
    encoder = f"Pretrained encoder: {text.encoder}."
    return f"{encoder} {vectors}" if text.vectors else encoder


def _options_of(model: str) -> type[BaseModel]:
    from keras_nli.models import registry  # This imports TensorFlow.

    return registry.options_of(model)
