"""The classification heads, and the other parts that several models share."""

from collections.abc import Sequence

from keras import KerasTensor
from keras.initializers import RandomNormal, RandomUniform
from keras.layers import BatchNormalization, Dense, Dropout

from keras_nli.layers import HeuristicMatch
from keras_nli.models.task import Task


def relation_vector(
    p: KerasTensor, h: KerasTensor, name: str, units: int | None = None
) -> KerasTensor:
    """IEMLRN's Eq. 6, relu([p; h; h − p; h ⊙ p]), of two sentence vectors.

    It has no weights, unless `units` asks for a dense layer before the ReLU.
    """
    terms = ["p", "h", "h-p", "p*h"]
    if units:
        return Dense(units, "relu", name=f"{name}_relation")(HeuristicMatch(terms)([p, h]))
    return HeuristicMatch(terms, "relu", name=f"{name}_relation")([p, h])


def iemlrn_head(
    task: Task, relation: KerasTensor, units: int, drop: Dropout, name: str
) -> KerasTensor:
    """Class probabilities from a relation vector, through one ReLU layer."""
    hidden = Dense(units, "relu", name=f"{name}_hidden")(drop(relation))
    return task.classify(drop(hidden), f"{name}_classes")


def esim_head(task: Task, pooled: KerasTensor, units: int, drop: Dropout) -> KerasTensor:
    """Class probabilities from both sentences' pooled states, through one tanh layer."""
    hidden = Dense(units, "tanh", kernel_initializer=esim_initializer(units), name="hidden")
    return task.classify(drop(hidden(drop(pooled))), kernel_initializer=esim_initializer(units))


def spinn_head(
    task: Task, vectors: Sequence[KerasTensor], units: int, dropout: float
) -> KerasTensor:
    """Class probabilities from two sentence vectors, through two batch-normalised ReLU layers."""
    drop = Dropout(dropout)
    x = drop(BatchNormalization(momentum=0.9)(HeuristicMatch()(vectors)))
    for _ in range(2):
        x = Dense(units, "relu", kernel_initializer="he_normal")(x)
        x = drop(BatchNormalization(momentum=0.9)(x))
    return task.classify(x, kernel_initializer=RandomUniform(-0.005, 0.005))


def esim_initializer(units: int) -> RandomNormal:
    """The initialiser of ESIM's dense layers.

    The authors use a standard deviation of 0.01 at 300 units. It grows as the model narrows,
    because a narrow model does not start to learn from weights that small.
    """
    return RandomNormal(stddev=0.01 * (300 / units) ** 0.5)
