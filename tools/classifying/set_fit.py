"""Trains SetFit (Tunstall et al. 2022), the peer of `classifier_custom`."""

import tempfile
import time

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from classifying.samples import Labelled

# Its default is every pair of examples, which are half a million for CLINC150. Its paper drew 20
# pairs of each kind for each example.
_MOST_FOR_ALL_PAIRS, _PAPERS_ITERATIONS = 100, 20


def train_and_score(
    encoder: str, examples: list[Labelled], test: list[Labelled], seed: int
) -> tuple[float, float]:
    """Its accuracy, and the CPU seconds of its training."""
    started = time.process_time()
    model = SetFitModel.from_pretrained(encoder)
    iterations = None if len(examples) <= _MOST_FOR_ALL_PAIRS else _PAPERS_ITERATIONS
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder, num_iterations=iterations, seed=seed, save_strategy="no", report_to="none"
        )
        rows = Dataset.from_list([example._asdict() for example in examples])
        Trainer(model, settings, train_dataset=rows).train()
    seconds = time.process_time() - started
    answers = model.predict([row.text for row in test])
    return sum(x == row.label for x, row in zip(answers, test, strict=True)) / len(test), seconds
