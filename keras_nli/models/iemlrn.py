"""IEMLRN: Zhang et al. 2018, "Image-Enhanced Multi-level Sentence Representation Net".

A reconstruction: the paper's sizes contradict its parameter count. See docs/models.md.
"""

from typing import Any, Literal

import keras
from keras import ops
from keras.layers import Dropout
from pydantic import Field, NonNegativeFloat, PositiveInt

from keras_nli.layers import (
    CharacterEncoder,
    ImageEnhancedUnit,
    MultiLevelEncoder,
    NormPenalty,
    TokenFeatures,
)
from keras_nli.layers.multi_level_encoder import LEVELS
from keras_nli.models.heads import iemlrn_head, relation_vector
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate
from keras_nli.text.features import SIDES

Level = Literal["lexical", "phrase", "sentence"]


class IemlrnOptions(Options):
    """The options of `iemlrn`.

    Attributes:
        units: The width of the lexical and phrase levels, to which the token features are
            projected. With none, they keep their own width.
        sentence_units: The width of the sentence level's GRU. With none, it is as wide as the
            phrase level.
        attention_units: The width of the layer that scores tokens in each level's self-attention.
        classifier_units: The width of the hidden layer in each level's classifier.
        character_filters: The number of filters in the character convolution. With none, spelling
            is not read.
        dropout: The dropout rate on the token features, on the photo's regions, and before each of
            a classifier's two layers.
        penalty: The factor on the L2 norm of the image-enhanced units' weights, which is added to
            the loss.
        squared_penalty: Whether to penalise the square of that norm instead.
        train_vectors: Whether to train pretrained word vectors further. Random ones are always
            trained.
        levels: The levels that have an image-enhanced unit, a classifier and a loss. The highest
            one predicts.
        tags: Whether each token has its part of speech, one-hot. It is left out if the training
            file has no parses to learn tags from.
        exact_match: Whether each token has a flag for its stem occurring in the other sentence.
        antonyms: Whether each token has a flag for one of its antonyms occurring in the other
            sentence.
        pass_relation: Whether each level's relation vector guides the self-attention of the level
            above.
        relation_units: The width of a dense layer before the relation vector's ReLU. With none,
            there is no such layer, as in the paper.
        hypothesis_only: Whether to hide the premise, as a control. Its vector is then zero, and
            both flags are left out.
        photo_dropout: The share of training pairs that are shown no photo, which teaches the model
            that a missing photo is no evidence. The paper has none.

    Example:
        >>> options = keras_nli.models.IemlrnOptions(levels=["phrase", "sentence"], antonyms=False)
    """

    units: PositiveInt | None = 200
    sentence_units: PositiveInt | None = None
    attention_units: PositiveInt = 50
    classifier_units: PositiveInt = 200
    character_filters: PositiveInt | None = 100
    dropout: Rate = 0.4
    penalty: NonNegativeFloat = 0.01
    squared_penalty: bool = False
    train_vectors: bool = False
    levels: list[Level] = Field(default=["lexical", "phrase", "sentence"], min_length=1)
    tags: bool = True
    exact_match: bool = True
    antonyms: bool = True
    pass_relation: bool = True
    relation_units: PositiveInt | None = None
    hypothesis_only: bool = False
    photo_dropout: Rate = 0.0


@register("iemlrn")
def iemlrn(task: Task, options: IemlrnOptions) -> keras.Model:
    """Match the sentences as words, phrases and wholes, each level guided by the one below.

    Args:
        task: The sizes that come from the data. With an `image_shape`, the model also reads the
            photo.
        options: See `IemlrnOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. It is that of the highest level.
        Each level also has `LEVEL_probabilities`, each sentence's token weights
        `LEVEL_SIDE_attention`, `[batch, length]`, and with photos its region weights
        `LEVEL_SIDE_regions`, `[batch, length, regions]`. `penalty`, `[batch]`, repeats the term
        that the model adds to its loss.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8, image_shape=(49, 16))
        >>> model = keras_nli.models.iemlrn(task, keras_nli.models.IemlrnOptions(units=4))
        >>> [name for name in model.input if not name.startswith("hypothesis")]
        ['image', 'premise_antonym', 'premise_characters', 'premise_exact_match', 'premise_words']
        >>> model.output["sentence_hypothesis_regions"].shape
        (None, None, 49)
    """
    drop = Dropout(options.dropout)
    levels = [level for level in LEVELS if level in options.levels]
    sides = ["hypothesis"] if options.hypothesis_only else SIDES

    token_vectors = dict(zip(SIDES, _token_vectors(task, options), strict=True))
    tokens = [drop(token_vectors[side]) for side in sides]
    image = drop(task.image(options.photo_dropout)) if task.image_shape else None
    encoder = MultiLevelEncoder(options.units, options.sentence_units, levels[-1], name="encoder")
    encoded = encoder(tokens)  # level: [batch, length, d] for each sentence

    outputs, norms = {}, []
    relation: Any = None
    for level in levels:
        # Eqs. 3 to 5: [batch, 3d] for each sentence
        unit = ImageEnhancedUnit(options.attention_units, return_details=True, name=f"{level}_unit")
        guide = relation if options.pass_relation else None
        vectors, details = unit(encoded[level], image=image, relation=guide)
        if options.hypothesis_only:
            (h,) = vectors
            p = ops.zeros_like(h)
        else:
            p, h = vectors

        # Eq. 6, v = relu([p; h; h − p; h ⊙ p]): [batch, 12d]
        relation = relation_vector(p, h, level, options.relation_units)
        outputs[f"{level}_probabilities"] = iemlrn_head(
            task, relation, options.classifier_units, drop, level
        )

        norms.append(details.pop("squared_norm"))
        for view, weights in details.items():
            outputs |= per_side(f"{level}_{{}}_{view}", weights, sides)

    outputs["penalty"] = NormPenalty(options.penalty, options.squared_penalty)(norms)
    outputs["probabilities"] = outputs[f"{levels[-1]}_probabilities"]
    return task.model("iemlrn", outputs)


def _token_vectors(task: Task, options: IemlrnOptions) -> list[Any]:
    """Join each token's word vector, character features, part of speech and two flags.

    With the paper's sizes, each sentence is `[batch, length, 449]`.
    """
    features = [task.embed(train=options.train_vectors)]
    if options.character_filters:
        spell = CharacterEncoder(
            task.characters, filters=options.character_filters, name="spelling"
        )
        features.append([spell(ids) for ids in task.inputs("characters")])
    if options.tags and task.tags:
        features.append([ops.one_hot(ids, task.tags) for ids in task.inputs("tags")])
    # Both flags depend on the premise, which a hypothesis-only model must not see.
    if options.exact_match and not options.hypothesis_only:
        features.append(task.inputs("exact_match"))
    if options.antonyms and not options.hypothesis_only:
        features.append(task.inputs("antonym"))
    return [TokenFeatures()(list(sentence)) for sentence in zip(*features, strict=True)]
