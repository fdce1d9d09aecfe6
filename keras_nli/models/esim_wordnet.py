"""ESIM with WordNet's relations, after KIM: Chen et al. 2018, "Neural Natural Language Inference
Models Enhanced with External Knowledge". KIM's weighted pooling is left out."""

import keras
from keras.layers import Concatenate, Dropout
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from keras_nli.layers import KnowledgeInference, MaskedPooling, RecurrentEncoder, WordRelations
from keras_nli.models.esim import classify, small_normal
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class EsimWordnetOptions(Options):
    units: PositiveInt = 300
    dropout: Rate = 0.5
    train_vectors: bool = True
    attraction: NonNegativeFloat = 5.0
    emphasis: PositiveFloat = 10.0
    unmatched_only: bool = True


@register("esim_wordnet")
def esim_wordnet(task: Task, options: EsimWordnetOptions) -> keras.Model:
    """ESIM, in which related words attract each other and their relation joins the comparison."""
    units, drop = options.units, Dropout(options.dropout)
    encode, compose = (
        RecurrentEncoder(units, bidirectional=True, orthogonal_gates=True, name=name)
        for name in ("encoding", "composition")
    )
    relate = WordRelations(task.words, options.unmatched_only, name="relations")
    relate.set_vocabulary(task.vocabulary)
    local = KnowledgeInference(
        units,
        options.attraction,
        options.emphasis,
        kernel_initializer=small_normal(units),
        name="local",
    )

    encoded = encode([drop(x) for x in task.embed("marked_words", options.train_vectors)])
    compared, alignment = local([*encoded, *relate(task.inputs("marked_words"))])
    composed = compose([drop(m) for m in compared])

    v = Concatenate()([MaskedPooling(["max", "mean"])(x) for x in composed])
    probabilities = classify(task, v, units, drop)
    return task.model(
        "esim_wordnet", {"probabilities": probabilities, **per_side("{}_alignment", alignment)}
    )
