"""A text model whose answer is corrected by how well each sentence fits the photo."""

from typing import Any

import keras
from keras import ops
from keras.layers import Activation, Dense
from pydantic import Field, field_validator

from keras_nli.errors import UserError
from keras_nli.models import registry
from keras_nli.models.photo_evidence import EvidenceOptions, corrected_start, photo_evidence
from keras_nli.models.task import Task
from keras_nli.recipe.loading import validate
from keras_nli.recipe.schema import Model
from keras_nli.text.features import SIDES


class GroundedOptions(EvidenceOptions):
    """The options of `grounded`.

    Attributes:
        base: The text model: a `name` and its options, as in a recipe's `model` section.
        units: The width of the BiLSTM over the hypothesis, in each direction, and of the
            classifier's hidden layer.
        match_units: The width of the space in which words and regions are compared.
        match_hidden_units: The width of the hidden layer that takes words to that space.
        dropout: The rate on the word vectors and in the classifier.
        match_dropout: The rate on the matcher's inputs.
        photo_dropout: The share of training pairs that are shown no photo, which teaches the model
            that a missing photo is no evidence.

    Example:
        >>> options = keras_nli.models.GroundedOptions(base={"name": "iemlrn"})
    """

    base: Model = Field(default=Model(name="esim"), validate_default=True)

    @field_validator("base")
    @classmethod
    def _check_the_base(cls, base: Model) -> Model:
        if base.name in ("grounded", "visual_entailment"):
            raise ValueError("the base must be a text model, such as esim or iemlrn")
        problems: list[str] = []
        try:
            options = validate(registry.find(base.name).options, base.options, problems)
        except UserError as error:
            problems.append(str(error))
        if problems:
            raise ValueError(" ".join(problems).removesuffix("."))
        return Model(name=base.name, **options.model_dump())


@registry.register("grounded")
def grounded(task: Task, options: GroundedOptions) -> keras.Model:
    """Add the photo's evidence to a text model's log-probabilities.

    The text model is also trained to answer alone, so the evidence learns only the correction.
    Over a backbone with a text tower, such as SigLIP, both correct the backbone's own answer.

    Args:
        task: The data's sizes. Without photos, the correction comes from the words alone.
        options: The text model, and the sizes of the rest.

    Returns:
        A model with the text model's inputs and outputs, and with each sentence's `SIDE_match` and
        `SIDE_regions`, as `WordRegionMatch` gives them. The text model's own answer is
        `text_probabilities`, unless it has an answer for each level.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8, image_shape=(49, 16))
        >>> options = keras_nli.models.GroundedOptions(base={"name": "esim", "units": 8}, units=8)
        >>> "hypothesis_match" in keras_nli.models.grounded(task, options).output
        True
    """
    base = registry.find(options.base.name).build(task.without_photos(), options.base.options)
    outputs: dict[str, Any] = dict(base.output)
    text_answer = outputs.pop("probabilities")
    if not any(name.endswith("_probabilities") for name in outputs):
        outputs["text_probabilities"] = text_answer

    # A word that the premise lacks is the one that the photo can speak to.
    _, in_premise = task.inputs("exact_match")
    evidence = photo_evidence(task, options, SIDES, [in_premise])
    text_logits = ops.log(text_answer + 1e-9)
    if task.calibration:
        answer = corrected_start(task, evidence, text_logits)
    else:
        correction = Dense(task.classes, dtype="float32", name="evidence_classes")(evidence.vector)
        answer = Activation("softmax", dtype="float32", name="grounded")(text_logits + correction)

    outputs |= {**evidence.outputs, "grounded_probabilities": answer, "probabilities": answer}
    return task.model("grounded", outputs)
