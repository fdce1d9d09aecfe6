"""Checks, before any slow work, that a recipe is consistent and all its inputs are available."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import keras

from keras_nli import console
from keras_nli.console import notice
from keras_nli.data import corpora
from keras_nli.data.texts import TextReader
from keras_nli.errors import UserError, bulleted, refuse
from keras_nli.images.named_backbones import known_shape
from keras_nli.recipe.schema import Distillation, Recipe
from keras_nli.runs.readers import training_sources, validation_source
from keras_nli.text.features import SUBWORDS, features_of
from keras_nli.training.availability import Availability
from keras_nli.training.build import count_parameters, sketch
from keras_nli.training.captions import caption_layers, caption_recipe
from keras_nli.training.classifier.reading import read_texts
from keras_nli.training.dataset.photo_features import advice_without_photos
from keras_nli.training.dataset.reading import Rules, named_weights
from keras_nli.training.dataset.rehearsal import rehearse
from keras_nli.training.estimates import operations_a_token
from keras_nli.training.plan import Plan


def check(members: Sequence[Recipe], rules: Rules | None = None) -> list[Plan]:
    """Check one recipe or an ensemble's members, and raise one error that lists every problem.

    Returns a plan for each. In offline mode, a recipe whose encoder is not cached gets none, and a
    notice lists what is still to be downloaded.
    """
    available, plans, problems, with_photos = Availability(), [], list[str](), []
    for recipe in members:
        encoder, model = available.encoder(recipe), None
        if encoder or not recipe.text.encoder:
            model = sketch(recipe, encoder)
            is_sized = "image" not in model.input or known_shape(recipe.images)
            parameters = count_parameters(model) if is_sized else None
            sizes = parameters, operations_a_token(model), model.count_params() if encoder else 0
            plans.append(Plan(recipe, encoder, list(model.input), *sizes))
        with_photos.append(_uses_photos(recipe, model))
        available.add(recipe, with_photos[-1])
        problems += _problems(recipe, model, available.file_problem)
    if any(member.data != members[0].data for member in members):
        problems.append("members: every member of an ensemble must have the same `data`.")
    if members[1:] and members[0].data.single_texts:
        problems.append("members: classifiers of single texts do not form an ensemble.")
    if available.downloads:
        heading = "Still to be downloaded (add --check-downloads to ask the servers):"
        notice(bulleted(heading, available.downloads))
    refuse("This recipe cannot be trained yet:", dict.fromkeys([*available.problems, *problems]))
    for recipe, uses_photos in zip(members, with_photos, strict=True):
        if not recipe.data.single_texts:
            rehearse(recipe, rules or Rules(), uses_photos)
            continue
        with console.recording():  # The real reading gives the notices.
            _rehearse_classifier(recipe)
    return plans


def _rehearse_classifier(recipe: Recipe) -> None:
    texts = read_texts(recipe)
    if texts.multi_label and recipe.train.class_weights:
        raise UserError("train.class_weights is for one class a text, and these have several.")
    named_weights(recipe.train, list(texts.classes))
    if source := validation_source(recipe.data):
        reader = TextReader(source, list(texts.classes))
        list(islice(reader.labelled(texts.multi_label), 1000))


def describe(plans: Sequence[Plan], members: Sequence[Recipe]) -> str:
    """What a dry run says once the checks have passed."""
    if len(plans) < len(members):
        return "The recipe is ready, but its model was not built: that needs the encoder's config."
    counts = [plan.parameters for plan in plans if plan.parameters is not None]
    if len(counts) < len(plans):
        return (
            "The recipe is ready. Its model's size depends on the backbone, which was not loaded."
        )
    return (
        f"The recipe is ready. Its model has about {sum(counts):,} parameters, not counting word "
        "vectors."
    )


def _uses_photos(recipe: Recipe, model: keras.Model | None) -> bool:
    return "image" in model.input if model else bool(recipe.images.backbone)


def _problems(
    recipe: Recipe, model: keras.Model | None, file_problem: Callable[[str], str | None]
) -> Iterator[str]:
    data, images, train = recipe.data, recipe.images, recipe.train

    if data.single_texts != (recipe.model.name == "classifier"):
        yield "data.single_texts: it must be true for the model classifier, and only for that one."
    if data.single_texts and train.init_from:
        yield "train.init_from: a classifier is solved afresh. List all its files in data.train."
    if not data.single_texts and (train.distillation.template or train.distillation.shortlist):
        yield "train.distillation: template and shortlist are for the teacher of a classifier."

    if model and recipe.text.encoder and SUBWORDS not in features_of(model.input):
        yield f"text.encoder: {recipe.model.name} reads no encoder. Did you mean text.vectors?"

    if model and images.used_captions and not caption_layers(model):
        yield (
            f"images.captions: {recipe.model.name} does not learn from captions. The recipe "
            f"{caption_recipe(recipe)} does. Or go without: images.captions=null"
        )

    if (images.required or images.disjoint) and not _uses_photos(recipe, model):
        problem = file_problem(images.folder) if images.folder else "name the folder of photos."
        if problem:
            yield f"images.folder: {problem} images.required and images.disjoint need it."

    if _uses_photos(recipe, model):
        without = advice_without_photos(recipe)
        if not images.folder:
            yield f"images.folder: name the folder that holds the photos.{without}"
        elif problem := file_problem(images.folder):
            yield f"images.folder: {problem}{_flickr_hint(images.folder)}{without}"

    trains_on_own_files = not any(corpora.is_named(x.path) for x in training_sources(data))
    if data.validation and corpora.is_named(str(data.validation)) and trains_on_own_files:
        yield (
            f"data.validation: it is {data.validation}, but data.train is a file of your own. Name "
            "your own validation file; or pass data.validation=null to hold some pairs out; or "
            "start from esim_custom or iemlrn_custom.\nTo validate on that corpus on purpose, give "
            f"the path that `keras-nli data fetch {data.validation}` prints."
        )

    if not train.teacher and train.distillation != Distillation():
        yield (
            "train.distillation: it needs train.teacher, a run or an hf:// cross-encoder. "
            "To train with no teacher, pass train.distillation=null."
        )


def _flickr_hint(folder: str) -> str:
    if "flickr30k" not in folder.lower():
        return ""
    return "\nFlickr30k is given on request: http://hockenmaier.cs.illinois.edu/DenotationGraph/"
