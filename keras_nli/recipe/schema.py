"""Every key of a recipe, with its type and default."""

from pathlib import PurePath
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationInfo,
    field_validator,
)

# As `text.vectors`, `text.encoder` or `images.backbone`: the one in the `train.init_from` run.
INHERITED = "init_from"

Rate = Annotated[float, Field(ge=0, lt=1)]
Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Column = Literal[
    "id",
    "text",
    "premise",
    "hypothesis",
    "label",
    "image",
    "premise_parse",
    "hypothesis_parse",
    "premise_binary_parse",
    "hypothesis_binary_parse",
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_one(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and bool not in (annotation, *get_args(annotation)):
            raise ValueError("this key does not take true or false")
        return value


def _values_as_text(label_map: Any) -> Any:
    if not isinstance(label_map, dict):
        return {} if label_map is None else label_map
    return {str(k).lower() if isinstance(k, int) else k: name for k, name in label_map.items()}


def _numbers_as_text(columns: Any) -> Any:
    if not isinstance(columns, dict):
        return columns
    return {field: str(name) if type(name) is int else name for field, name in columns.items()}


def _labels_as_text(labels: Any) -> Any:
    if not isinstance(labels, list):
        return labels
    names = [str(v).lower() if isinstance(v, int) else v for v in labels]
    if len({str(name).strip().casefold() for name in names}) < len(names):
        raise ValueError("a label is listed twice")
    return names


ColumnNames = Annotated[dict[Column, Text], BeforeValidator(_numbers_as_text)]
Labels = Annotated[list[Text], Field(min_length=2), BeforeValidator(_labels_as_text)]
LabelMap = Annotated[dict[str, Text], BeforeValidator(_values_as_text)]


class File(Section):
    """A file or named corpus with settings of its own. Those that it leaves out are `data`'s."""

    path: Text
    columns: ColumnNames | None = None
    labels: Labels | None = None
    label_map: LabelMap | None = None
    encoding: Text | None = None
    weight: float = Field(default=1.0, gt=0, le=100)

    def __str__(self) -> str:
        return self.path


def _one_file(value: Any) -> Any:
    """Validate a path or a mapping as just that, so that a mistake is reported only once."""
    if isinstance(value, dict | File):
        return File.model_validate(value)
    return TypeAdapter(Text).validate_python(value)


def _training_files(value: Any) -> Any:
    if not isinstance(value, list):
        return _one_file(value)
    if not value:
        raise ValueError("list at least one file")
    files = [each if isinstance(each, dict | File) else {"path": each} for each in value]
    return TypeAdapter(list[File]).validate_python(files)


def _scored_file(value: Any) -> Any:
    file = _one_file(value)
    if isinstance(file, File) and file.weight != 1:
        raise ValueError("only a source of data.train has a weight")
    return file


ScoredFile = Annotated[Text | File, BeforeValidator(_scored_file)]


class _Files(Section):
    train: Annotated[Text | File | list[File], BeforeValidator(_training_files)]
    validation: ScoredFile | None = None
    validation_share: float = Field(default=0.1, gt=0, lt=1)
    test: dict[str, ScoredFile] = {}

    @field_validator("test", mode="before")
    @classmethod
    def _name_test_sets(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {PurePath(value).name: value}
        if isinstance(value, dict):
            return {name: source for name, source in value.items() if source is not None}
        return {} if value is None else value


class Reading(Section):
    """The keys of `data` that say how a model's files are read. They name no file."""

    columns: ColumnNames = {}
    labels: Labels | None = None
    label_map: LabelMap = {}
    encoding: Text | None = None
    premise: bool = True
    single_texts: bool = False

    @property
    def inputs(self) -> tuple[str, ...]:
        """The sentences that the model reads. A single text is a premise with no hypothesis."""
        if self.single_texts:
            return ("premise",)
        return ("premise", "hypothesis") if self.premise else ("hypothesis",)

    @property
    def reading(self) -> dict[str, Any]:
        """The settings for other files, as a `Source` takes them."""
        return self.model_dump(include={"columns", "labels", "label_map", "encoding"})


class Data(Reading, _Files):
    """`runs.readers` turns these keys into sources. A plain path stays a string."""

    @property
    def reading(self) -> dict[str, Any]:
        """The settings for other files: these, under those of the only training file."""
        shared, train = super().reading, self.train
        only = train[0] if isinstance(train, list) and len(train) == 1 else train
        if isinstance(only, File):
            return shared | only.model_dump(include=set(shared), exclude_none=True)
        return shared


class TextSettings(Section):
    vectors: Text | None = None
    encoder: Text | None = None
    width: PositiveInt = 300
    extra_words: NonNegativeInt = 50_000
    min_count: PositiveInt = 1
    max_tokens: int = Field(default=256, gt=0, le=4096)


class Images(Section):
    folder: Text | None = None
    backbone: Text | None = None
    weights: Text | None = None
    size: int = Field(default=224, ge=32, le=1024)
    pool: PositiveInt = 1
    scaling: Literal["standard", "unit_length"] = "standard"
    captions: Text | None = None
    required: bool = False
    disjoint: bool = False
    min_coverage: float = Field(default=0.9, ge=0, le=1)
    shuffle: bool = False

    @property
    def used_captions(self) -> str | None:
        """`captions`, or None if there is no backbone and so no features to match them with."""
        return self.captions if self.backbone else None


class Model(Section):
    """The model's name and options. The options are validated by that model's `Options` class."""

    model_config = ConfigDict(extra="allow")
    name: Text

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Distillation(Section):
    """Which extra pairs `train.teacher` labels, and how its labels are weighed in the loss."""

    unlabelled: list[Text] = []
    re_paired: float = Field(default=0.0, ge=0, le=100)
    substituted: float = Field(default=0.0, ge=0, le=100)
    swapped: float = Field(default=0.0, ge=0, le=100)
    temperature: PositiveFloat = 1.0
    gold_weight: float = Field(default=0.5, ge=0, le=1)
    template: Text | None = None
    shortlist: PositiveInt | None = None

    @field_validator("unlabelled", mode="before")
    @classmethod
    def _one_file_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or []


class Train(Section):
    epochs: PositiveInt = 30
    max_steps: PositiveInt | None = None
    batch_size: PositiveInt = 32
    micro_batch_tokens: PositiveInt | None = None
    optimizer: Literal["lazy_adam", "adam", "adamax", "adagrad", "rmsprop", "sgd"] = "lazy_adam"
    learning_rate: PositiveFloat = 4e-4
    encoder_learning_rate: PositiveFloat | None = None
    schedule: Literal["constant", "linear", "halve_and_roll_back"] = "constant"
    decay_rate: float = Field(default=1.0, gt=0, le=1)
    decay_steps: PositiveInt | None = None
    patience: PositiveInt | None = 5
    metric: Literal["accuracy", "macro_f1"] = "accuracy"
    clip_norm: PositiveFloat | None = None
    l2: NonNegativeFloat = 0.0
    class_weights: Literal["balanced"] | dict[str, PositiveFloat] | None = None
    caption_epochs: PositiveInt = 10
    init_from: Text | None = None
    teacher: Text | None = None
    distillation: Distillation = Distillation()
    checkpoint_minutes: NonNegativeFloat = 5.0
    strategy: Literal["auto", "single", "mirrored", "multi_worker"] = "auto"
    precision: Literal["float32", "mixed_float16", "mixed_bfloat16"] = "float32"
    xla: Literal["auto"] | bool = "auto"

    @field_validator("distillation", mode="before")
    @classmethod
    def _null_is_the_default(cls, value: Any) -> Any:
        return {} if value is None else value


class Recipe(Section):
    seed: int = Field(default=0, ge=0, lt=2**31)
    data: Data
    text: TextSettings = TextSettings()
    images: Images = Images()
    model: Model
    train: Train = Train()


class Ensemble(Section):
    """Recipes that are trained separately and averaged. A member's name is also its folder's."""

    members: dict[Annotated[str, Field(pattern=r"^[\w-]{1,64}$")], Recipe] = Field(min_length=2)
