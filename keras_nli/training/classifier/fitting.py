"""Trains a classifier, and writes its run."""

import time
from collections.abc import Iterator

import numpy as np

from keras_nli import storage
from keras_nli.backend.keras_files import save_keras_file
from keras_nli.console import notice
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.evaluation.evaluating import evaluate
from keras_nli.evaluation.metrics import Tally
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.predictor import Predictor
from keras_nli.inference.provenance import RunProvenance
from keras_nli.models import ClassifierOptions, Task, classifier
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.folder import Manifest, RunFolder
from keras_nli.training import resuming
from keras_nli.training.build import count_parameters
from keras_nli.training.classifier import head
from keras_nli.training.classifier.examples import encoder_of, examples_of
from keras_nli.training.classifier.reading import read_texts
from keras_nli.training.dataset import input_files
from keras_nli.training.dataset.reading import named_weights
from keras_nli.training.plan import Plan

# The keys of `train` and of `train.distillation` that bear on a classifier.
_READ = {"class_weights", "teacher", "distillation", "strategy"}
_READ_FOR_TEACHER = {"unlabelled", "gold_weight", "template", "shortlist"}


def train_classifier(plan: Plan, run: RunFolder) -> None:
    recipe, encoder, started = plan.recipe, plan.encoder, time.monotonic()
    assert encoder
    if unread := list(_unread_keys(recipe)):
        notice(f"A classifier's head is solved in one step, without {', '.join(unread)}.")
    texts, checksums = read_texts(recipe), input_files.checksums(recipe)
    labels = list(texts.classes)
    resuming.check_data(run, checksums, labels)
    if resuming.is_finished(run, recipe):
        notice("It is already trained.")
        return

    options = ClassifierOptions(multi_label=texts.multi_label)
    model = classifier(Task(len(labels), words=0, labels=labels, encoder=encoder), options)
    most_subwords = min(recipe.text.max_tokens, encoder.max_length)
    assets = encoder.sentence_files.assets(encoder.source, most_subwords)
    scorer = KerasScorer(model, assets, labels, sentences=recipe.data.inputs)
    scorer.multi_label = texts.multi_label
    if warning := scorer.warning([Pair(x.text, "") for x in texts.labelled + texts.unlabelled]):
        notice(warning)

    encode = encoder_of(model, assets, checksums["text.encoder"])
    examples = examples_of(recipe, texts, encode, checksums.get("train.teacher", ""))
    class_weights = _class_weights(recipe, labels, examples)
    solved = head.solve(examples, texts.multi_label, class_weights)
    for name, weights in solved.layers.items():
        model.get_layer(name).set_weights(weights)

    # A folder counts as a run only once it has a manifest.
    run.write_recipe(recipe)
    assets.save(run.tables_file)
    save_keras_file(model, run.model_file)
    manifest = Manifest(
        labels=labels,
        data=checksums,
        commits=input_files.commits(recipe, uses_photos=False),
        numbered_labels={},
        tables_checksum=run.tables_checksum(),
        multi_label=texts.multi_label,
        finished=True,
    )
    scored = len(texts.labelled) or len(texts.unlabelled)
    figures = _score(examples.targets[:scored], solved.held_out[:scored], labels, texts.multi_label)
    by = "labelled texts" if texts.labelled else "texts, against the teacher's answers"
    notice(f"Cross-validated on {scored:,} {by}: {_describe(figures, texts.multi_label)}.")
    metrics = {
        "parameters": count_parameters(model),
        "training_seconds": time.monotonic() - started,
        "cross_validation": figures,
    }
    storage.write_json(run.metrics_file, metrics)
    run.write_manifest(manifest)
    if source := recipe.data.validation:
        (figures,) = evaluate(Predictor(scorer, RunProvenance(run)), source).values()
        notice(f"On {source}: {_describe(figures, texts.multi_label)}.")
        storage.write_json(run.metrics_file, metrics | {"validation": _summary(figures)})
    notice(f"Finished. {run.path} holds the classifier.")


def _unread_keys(recipe: Recipe) -> Iterator[str]:
    train = recipe.train
    for key in train.model_dump(exclude_defaults=True, exclude=_READ):
        yield f"train.{key}"
    for key in train.distillation.model_dump(exclude_defaults=True, exclude=_READ_FOR_TEACHER):
        yield f"train.distillation.{key}"


def _class_weights(recipe: Recipe, labels: list[str], examples: head.Examples) -> np.ndarray:
    if given := named_weights(recipe.train, labels):
        return np.array(given)
    return np.asarray(1 / (examples.weights @ examples.targets + 1))  # "balanced"


def _score(
    targets: np.ndarray, probabilities: np.ndarray, labels: list[str], multi_label: bool
) -> dict[str, float]:
    def chosen(scores: np.ndarray) -> list[str]:
        places = np.flatnonzero(scores >= 0.5) if multi_label else [scores.argmax()]
        return [labels[place] for place in places]

    tally = Tally()
    for gold, answer in zip(targets, probabilities, strict=True):
        tally.add(chosen(gold), chosen(answer))
    if "accuracy" not in (figures := tally.figures()):
        raise UserError(
            "The teacher gave no text any class. Try other model.descriptions, or another "
            "train.distillation.template."
        )
    return _summary(figures)


def _summary(figures: dict[str, float]) -> dict[str, float]:
    names = ("count", "accuracy", "micro_f1", "macro_f1", "majority")
    return {name: figures[name] for name in names if name in figures}


def _describe(figures: dict[str, float], multi_label: bool) -> str:
    name, key = ("micro-F1", "micro_f1") if multi_label else ("accuracy", "accuracy")
    return f"{name} {figures[key]:.1%}, against {figures['majority']:.1%} for the commonest class"
