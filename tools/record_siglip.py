"""Records Transformers' logits for the tiny SigLIP that the tests compare ours with.

It needs the `benchmark` extra. Run it from the repository's root:

    python -m tools.record_siglip
"""

import importlib
import json
import tempfile
from pathlib import Path

import torch
import transformers

# By name, since the tests have no type annotations for mypy to check.
tiny = importlib.import_module("tests.encoders.tiny_siglip")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = tiny.write(Path(scratch, "siglip"))
        model, report = transformers.SiglipModel.from_pretrained(folder, output_loading_info=True)
        scaling = json.loads((folder / "preprocessor_config.json").read_text())
    if report["missing_keys"]:
        raise SystemExit(f"The tiny SigLIP lacks {sorted(report['missing_keys'])}.")
    pixels = (tiny.pixels() / 255 - scaling["image_mean"]) / scaling["image_std"]
    with torch.no_grad():
        outputs = model(
            input_ids=torch.tensor(tiny.ids()).long(),
            pixel_values=torch.tensor(pixels).float().permute(0, 3, 1, 2),
        )
    record = {"transformers": transformers.__version__, "logits": outputs.logits_per_text.tolist()}
    tiny.RECORD.write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main()
