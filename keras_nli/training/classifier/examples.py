"""Turns a classifier's texts into vectors and targets. Both are cached, so the work resumes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import keras
import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.classification.classes import Text
from keras_nli.classification.defaults import TEMPLATE
from keras_nli.classification.options import Options
from keras_nli.classification.zero_shot import ZeroShot
from keras_nli.data.pair import Pair
from keras_nli.data.split import wording
from keras_nli.errors import UserError
from keras_nli.images.text_tower import frozen
from keras_nli.layers.sentence_pooling import SentencePooling
from keras_nli.recipe.schema import Recipe
from keras_nli.storage.rows import remembered_rows
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import SUBWORDS
from keras_nli.text.subwords.tokenizer import SubwordTokenizer
from keras_nli.text.token_budget import group_by_length
from keras_nli.training.classifier.head import ALWAYS, FOLDS, Examples
from keras_nli.training.classifier.reading import Texts

Encode = Callable[[Sequence[str]], np.ndarray]

_BATCH = 32
# However few texts are labelled, the teacher's may count as this many examples of each class.
_LEAST_TEACHING = 10
# A name such as `3`, `B` or `LABEL_0` says nothing of its class.
_PLACEHOLDER = re.compile(r"[\W\d_]*(label|class|[a-z])?[\W\d_]*", re.IGNORECASE)


def encoder_of(model: keras.Model, assets: TextAssets, checksum: str) -> Encode:
    """A function from texts to the vectors that the model's head reads."""
    name, tokenizer = f"premise_{SUBWORDS}", assets.tokenizer
    assert isinstance(tokenizer, SubwordTokenizer)
    network = keras.Model(model.input[name], model.get_layer("vector").output)
    forward = frozen(network, tf.TensorSpec([None, None], tf.int32), device=None)
    pooling = [(x.mode, x.skip) for x in network.layers if isinstance(x, SentencePooling)]
    key = storage.fingerprint([checksum, tokenizer.json, tokenizer.max_length, pooling])

    def compute(texts: list[str]) -> np.ndarray:
        subwords, _ = tokenizer([Pair(text, "") for text in texts])
        batches = group_by_length(subwords.lengths[name].tolist(), _BATCH)
        vectors = np.concatenate([forward(subwords.batch(rows)[name]) for rows in batches])
        return vectors[np.argsort(np.concatenate(batches))]

    return lambda texts: _remembered("text_vectors", key, texts, compute, "Encoding texts", 256)


def examples_of(recipe: Recipe, texts: Texts, encode: Encode, teacher_checksum: str) -> Examples:
    """The labelled texts, then the teacher's, and then the classes' names."""
    given, taught, classes = texts.labelled, texts.unlabelled, texts.classes
    named = {x: y.replace("_", " ") for x, y in classes.items() if not _PLACEHOLDER.fullmatch(y)}
    if not taught:
        seen = {name for example in given for name in example.gold or ()}
        if unknown := [name for name in classes if name not in seen and name not in named]:
            raise UserError(
                f"The class '{unknown[0]}' has no text, and its name says nothing. Give it an "
                "example, or a few words in model.descriptions."
            )
    golds = [*(example.gold or set() for example in given), *({name} for name in named)]
    flags = np.array([[name in gold for name in classes] for gold in golds], float)
    flags = flags.reshape(-1, len(classes))
    scores = _teachers_scores(recipe, texts, teacher_checksum) if taught else flags[:0]
    targets = np.concatenate([flags[: len(given)], scores, flags[len(given) :]])

    all_texts = [example.text for example in given + taught]
    weights = [*(x.weight for x in given), *_teachers_weights(recipe, texts)]
    folds = _folds(all_texts, targets[: len(all_texts)].argmax(axis=1), recipe.seed)
    return Examples(
        encode([*all_texts, *named.values()]),
        targets,
        np.array([*weights, *[1.0] * len(named)]),
        np.array([*folds, *[ALWAYS] * len(named)]),
    )


def _teachers_scores(recipe: Recipe, texts: Texts, checksum: str) -> np.ndarray:
    settings, classes = recipe.train.distillation, texts.classes
    options = Options(
        settings.template or TEMPLATE, texts.multi_label, shortlist=settings.shortlist
    )
    teacher = cache(lambda: ZeroShot(str(recipe.train.teacher), options))

    def ask(some: list[str]) -> np.ndarray:
        results = teacher().classify(Text(str(i), text, classes) for i, text in enumerate(some, 1))
        return np.array([[result.scores[name] or 0 for name in classes] for result in results])

    key = storage.fingerprint([checksum, list(classes.values()), repr(options)])
    unlabelled = [example.text for example in texts.unlabelled]
    return _remembered("soft_labels", key, unlabelled, ask, "Asking the teacher", 32)


def _teachers_weights(recipe: Recipe, texts: Texts) -> np.ndarray:
    """The weights of the teacher's texts, scaled down so that labelled texts keep their share."""
    weights = np.array([example.weight for example in texts.unlabelled])
    labelled = sum(example.weight for example in texts.labelled)
    if not (labelled and len(weights) and (share := recipe.train.distillation.gold_weight)):
        return weights
    most = max(labelled * (1 - share) / share, _LEAST_TEACHING * len(texts.classes))
    return np.asarray(weights * min(1, most / weights.sum()))


def _folds(texts: Sequence[str], classes: np.ndarray, seed: int) -> list[int]:
    """Deal each class's texts out to the folds, from the first. Copies of a text share a fold.

    So a fold takes a text of every class. If it took from one alone, that class would be the only
    one to lack it, and with one or two examples a class every answer would go against it.
    """
    dealt, fold_of = Counter[int](), dict[str, int]()
    for row in np.random.default_rng(seed).permutation(len(texts)):
        if (text := wording(texts[row])) not in fold_of:
            fold_of[text] = dealt[classes[row]] % FOLDS
            dealt[classes[row]] += 1
    return [fold_of[wording(text)] for text in texts]


def _remembered(
    cache_name: str,
    key: str,
    texts: Sequence[str],
    compute: Callable[[list[str]], np.ndarray],
    title: str,
    at_once: int,
) -> np.ndarray:
    return remembered_rows(
        storage.writable_cache(cache_name, key[:24]),
        [storage.fingerprint(text)[:32] for text in texts],
        lambda rows: compute([texts[row] for row in rows]),
        title=title,
        at_once=at_once,
        length=lambda row: len(texts[row]),
    )
