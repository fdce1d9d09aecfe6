"""The LSTM-network with deep attention fusion: Cheng et al. 2016."""

import keras
from keras.layers import Concatenate, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import MaskedPooling, MemoryLSTM
from keras_nli.models.aligned_start import start_additive
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class LstmnOptions(Options):
    """The options of `lstmn`.

    Attributes:
        units: The width of both LSTM-networks, and of the classifier's two hidden layers.
        dropout: The dropout rate before the softmax layer.

    Example:
        >>> options = keras_nli.models.LstmnOptions(units=300)
    """

    units: PositiveInt = 450
    dropout: Rate = 0.5


@register("lstmn")
def lstmn(task: Task, options: LstmnOptions) -> keras.Model:
    """Let each sentence attend to its own earlier states, and the hypothesis to the premise's.

    Args:
        task: The sizes that come from the data.
        options: See `LstmnOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.LstmnOptions(units=4)
        >>> model = keras_nli.models.lstmn(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    units = options.units
    premise, hypothesis = task.embed()
    first, second = (MemoryLSTM(units, name=f"{side}_reader") for side in ("premise", "hypothesis"))
    premise_tape = first([premise])
    hypothesis_tape = second([hypothesis, premise_tape])

    # With its gates half open, an untrained LSTM's state is about a quarter of its word's input.
    to_state = first.word_gates.kernel.numpy()[:, 2 * units : 3 * units] / 4
    parts = second.attentions[1]
    start_additive(parts["score"], parts["keys"], parts["word"], parts["summary"], 4, to_state)

    # A tape holds [h; c] for each word, and only the mean of h is classified.
    mean = MaskedPooling(["mean"])
    x = Concatenate()([mean(tape)[:, :units] for tape in (premise_tape, hypothesis_tape)])
    for _ in range(2):
        x = Dense(units, "relu")(x)
    return task.model("lstmn", {"probabilities": task.classify(Dropout(options.dropout)(x))})
