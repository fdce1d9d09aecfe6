"""Checks that the files and pretrained models that recipes name exist or can be downloaded."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from keras_nli.data import corpora
from keras_nli.encoders.encoder import Encoder
from keras_nli.encoders.families import open_encoder
from keras_nli.encoders.sentence_files import SentenceFiles
from keras_nli.errors import UserError
from keras_nli.images import named_backbones
from keras_nli.recipe.schema import INHERITED, Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.resolving import Checkpoint, resolve_model
from keras_nli.storage import network
from keras_nli.training.dataset.input_files import inherited_keys, learned_from, names_encoder

# A check of one file or model. It returns the problem, or raises it as a `UserError`.
Check = Callable[[], str | None]
# Advice, by the recipe key that it is for.
Advice = dict[str, list[str]]

_INSTEAD_OF_GLOVE = "text.vectors=hf://sentence-transformers/all-MiniLM-L6-v2"
_INSTEAD_OF_VGG19 = "images.backbone=hf://timm/resnet18.a1_in1k"


class Availability:
    """Collects what is missing. A file that several keys or members need is listed once."""

    def __init__(self) -> None:
        # Cached, since a check may wait for a server.
        self.file_problem = functools.cache(corpora.source_problem)
        self._open_encoder = functools.cache(open_encoder)
        self._problems: dict[str, Advice] = {}
        self._downloads: dict[str, Advice] = {}
        self._to_go_without: dict[str, str] = {}

    def encoder(self, recipe: Recipe) -> Encoder | None:
        """Open the recipe's `text.encoder`, if it can be opened. If not, `add` finds out why."""
        source = recipe.text.encoder
        if source == INHERITED:
            source = recipe.train.init_from and str(RunFolder(recipe.train.init_from).encoder)
        try:
            return self._opened(source, recipe.data.single_texts) if source else None
        except UserError:
            return None

    def add(self, recipe: Recipe, uses_photos: bool) -> None:
        """Check every file and model that the recipe names."""
        for key, source, check in self._checks(recipe, uses_photos):
            advice = _alternatives(key, source)
            try:
                problem = check()
            except network.NotDownloaded as pending:
                self._downloads.setdefault(str(pending), {})[key] = advice
                continue
            except UserError as error:
                problem = str(error)
            if problem:
                self._problems.setdefault(problem, {})[key] = advice
        self._to_go_without |= _optional_keys(recipe)

    @property
    def problems(self) -> list[str]:
        """A message for each unavailable file or model, with its recipe keys and how to get it."""
        return [
            _message(problem, advice) + self._going_without(advice)
            for problem, advice in self._problems.items()
        ]

    @property
    def downloads(self) -> list[str]:
        """A message for each file that is not cached, and that offline mode left unchecked."""
        return [_message(file, advice) for file, advice in self._downloads.items()]

    def _going_without(self, keys: Iterable[str]) -> str:
        """Advice to do without a file, unless one of the keys that name it is needed."""
        nulls = [self._to_go_without.get(key) for key in keys]
        if not all(nulls):
            return ""
        return "\nOr go without: " + " ".join(f"{key}=null" for key in dict.fromkeys(nulls))

    def _checks(self, recipe: Recipe, uses_photos: bool) -> Iterator[tuple[str, str, Check]]:
        tests = {f"data.test.{name}": str(source) for name, source in recipe.data.test.items()}
        for key, source in (learned_from(recipe) | tests).items():
            check_encoder = partial(self._check_encoder, for_texts=recipe.data.single_texts)
            check = check_encoder if names_encoder(key, source) else self.file_problem
            yield key, source, partial(check, source)
        for key in inherited_keys(recipe):
            yield key, INHERITED, partial(self._check_inherited, key, recipe.train.init_from)
        if uses_photos and recipe.images.backbone != INHERITED:
            images = recipe.images
            source = images.weights or str(images.backbone)
            yield "images.backbone", source, partial(named_backbones.check_backbone, images)
        if earlier := recipe.train.init_from:
            yield "train.init_from", earlier, partial(_check_run, earlier)
        if teacher := recipe.train.teacher:
            yield "train.teacher", teacher, partial(self._check_teacher, teacher)

    def _check_teacher(self, name: str) -> None:
        teacher = resolve_model(name)
        if isinstance(teacher, Checkpoint):
            self._check_encoder(teacher.source)
        else:
            teacher.manifest()

    def _check_encoder(self, source: str, for_texts: bool = False) -> None:
        self._opened(source, for_texts)

    def _opened(self, source: str, for_texts: bool) -> Encoder:
        encoder = self._open_encoder(source)
        if for_texts:
            SentenceFiles.read(source)
        return encoder

    def _check_inherited(self, key: str, earlier: str | None) -> str | None:
        if not earlier:
            return f"'{INHERITED}' takes it from an earlier run. Name one: train.init_from=RUN"
        run = RunFolder(earlier)
        folder = {"text.encoder": run.encoder, "images.backbone": run.backbone}.get(key, run.path)
        if not folder.is_dir():
            return f"'{INHERITED}' takes it from {folder}, which does not exist."
        if key == "text.encoder":
            self._check_encoder(str(folder))
        return None


def _check_run(path: str) -> None:
    RunFolder(path).manifest()


def _alternatives(key: str, source: str) -> list[str]:
    if key == "text.vectors" and corpora.vector_member(source):
        return [f"Or use a smaller download: {_INSTEAD_OF_GLOVE}"]
    if key == "images.backbone" and source == "vgg19":
        return [
            "Or name a copy of VGG19's weights: images.weights=FILE",
            f"Or, with the `pretrained` extra, use a faster backbone: {_INSTEAD_OF_VGG19}",
        ]
    return []


def _optional_keys(recipe: Recipe) -> dict[str, str]:
    """For each key whose file training can do without, the key to set to null."""
    tests = recipe.data.test
    # An override cannot reach a lone file, nor a name that holds a dot.
    by_name = len(tests) > 1 and all(re.fullmatch(r"[\w-]+", name) for name in tests)
    keys = {f"data.test.{name}": f"data.test.{name}" if by_name else "data.test" for name in tests}
    return keys | {key: key for key in ("text.vectors", "images.captions")}


def _message(finding: str, advice: Advice) -> str:
    """The recipe keys that a finding concerns, the finding, and then any advice."""
    return "\n".join(
        [f"{', '.join(advice)}: {finding}", *(x for key in advice for x in advice[key])]
    )
