"""Records Transformers' outputs for the tiny encoders that the tests compare ours with.

It needs the `benchmark` extra. Run it from the repository's root:

    python -m tools.record_encoders
"""

import importlib
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

# By name, since the tests have no type annotations for mypy to check.
recorded = importlib.import_module("tests.encoders.recorded")


def record(folder: Path) -> dict[str, Any]:
    """Each pair's probabilities, and a digest of its final states. Pairs are read one at a time."""
    model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, output_loading_info=True
    )
    if report["missing_keys"]:
        raise SystemExit(f"The tiny encoder in {folder} lacks {sorted(report['missing_keys'])}.")
    probabilities, states = [], []
    for premise, hypothesis in recorded.PAIRS:
        inputs = {"input_ids": torch.tensor([premise + hypothesis])}
        if model.config.model_type == "bert":  # No other family's network is given segments.
            inputs["token_type_ids"] = torch.tensor([[0] * len(premise) + [1] * len(hypothesis)])
        with torch.no_grad():
            logits, outputs = model(**inputs).logits, model.base_model(**inputs)
        final = outputs.get("encoder_last_hidden_state", outputs.last_hidden_state)
        probabilities.append(_rounded(logits.softmax(-1)[0]))
        states.append(_rounded(recorded.digest(final[0].numpy())))
    return {"probabilities": probabilities, "states": states}


def _rounded(values: Any) -> list[float]:
    return [round(value, 6) for value in np.asarray(values).tolist()]


def main() -> None:
    transformers.logging.set_verbosity_error()
    lines = [f'"transformers": "{transformers.__version__}"']
    with tempfile.TemporaryDirectory() as scratch:
        for i, case in enumerate(recorded.CASES):
            outputs = record(recorded.write(Path(scratch, str(i)), case))
            lines.append(f"{json.dumps(case)}: {json.dumps(outputs)}")
    recorded.FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
