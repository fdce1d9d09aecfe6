import keras

from keras_nli.models import Task


def test_a_model_has_just_the_inputs_that_lead_to_its_outputs():
    task = Task(classes=3, words=10, word_width=4, image_shape=(4, 2))
    task.image()
    _, hypothesis = task.embed()
    own_input = keras.Input((None,), dtype="int32", name="premise_tags")
    model = task.model("two_inputs", {"words": hypothesis, "tags": own_input + 1})
    assert list(model.input) == ["hypothesis_words", "premise_tags"]


def test_the_inputs_are_found_without_following_every_path():
    task = Task(classes=3, words=10, word_width=4)
    x, _ = task.inputs("words")
    for _ in range(50):  # There are 2**50 paths from the output to the input.
        x = x + x
    assert list(task.model("residual", {"sum": x}).input) == ["premise_words"]
