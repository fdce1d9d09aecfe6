"""Writes a checkpoint's model card. It names no file of the user's."""

import json

from keras_nli.data.labels import meaning
from keras_nli.inference.engine import Engine
from keras_nli.recipe.loading import members_of
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.metrics import read_metrics
from keras_nli.storage import hub
from keras_nli.version import VERSION

_USE = """\
```python
from transformers import pipeline

model = pipeline("text-classification", model="OWNER/NAME")  # Or this folder.
pair = {"text": "A dog runs.", "text_pair": "An animal moves."}
print(model(pair, top_k=None, truncation=True))
```
"""


def model_card(engine: Engine) -> str:
    run, base = engine.provenance.stored, engine.name
    about = f"It was written by keras-nli {VERSION}."
    if isinstance(run, RunFolder):
        base = str(members_of(run.recipe())[0].text.encoder)
        about = (
            f"It was fine-tuned with keras-nli {VERSION}. Its classifier has been divided by a "
            f"temperature of {engine.temperature:.3g}, so its probabilities are calibrated."
        )
        if run.metrics_file.exists():
            accuracy = read_metrics(run.path)["best"]["val_accuracy"]
            about += f" On the validation pairs that chose it, its accuracy is {accuracy:.1%}."

    is_nli = "entailment" in map(meaning, engine.labels)
    header = [
        "library_name: transformers",
        f"pipeline_tag: {'zero-shot-classification' if is_nli else 'text-classification'}",
    ]
    if base.startswith(hub.HUB):
        repository = hub.without_labels(base).removeprefix(hub.HUB).partition("@")[0]
        header.append(f"base_model: {repository}")
    paragraphs = [
        "\n".join(["---", *header, "---"]),
        "# A cross-encoder for natural language inference",
        about,
        "It reads a premise and a hypothesis, and answers with one of these classes:",
        "    " + json.dumps(engine.labels, ensure_ascii=False),
        _USE,
    ]
    return "\n\n".join(paragraphs)
