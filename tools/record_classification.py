"""Records what Sentence Transformers and Transformers give, for the tests of `classify`.

Run it with a Python that has both. It rewrites tests/classification/recorded.json.
"""

import json
from pathlib import Path

import sentence_transformers
import transformers

RECORD = Path(__file__).parents[1] / "tests" / "classification" / "recorded.json"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"

# Each is a text, and how many times it is repeated. The last is longer than either encoder reads.
TEXTS = [("My card has not arrived.", 1), ("Où est le CAFÉ?", 1), ("Rain fell all day. ", 80)]
NEWS = ["The striker scored twice in the final.", "Shares fell after the bank cut its forecast."]
CLASSES = ["sport", "business", "cooking"]


def vectors(name: str, pooling: str, prompt: str = "", include_prompt: bool = True) -> dict:
    """The first eight components of each text's unit vector."""
    model = sentence_transformers.SentenceTransformer(name, device="cpu")
    model[1].pooling_mode, model[1].include_prompt = pooling, include_prompt
    texts = [text * times for text, times in TEXTS]
    encoded = model.encode(texts, prompt=prompt or None, normalize_embeddings=True)
    starts = encoded[:, :8].astype(float).round(6).tolist()
    settings = {"pooling": pooling, "prompt": prompt, "include_prompt": include_prompt}
    return {"model": name, **settings, "starts": starts}


def scores(multi_label: bool) -> list[dict[str, float]]:
    pipeline = transformers.pipeline("zero-shot-classification", NLI_MODEL, device="cpu")
    results = pipeline(NEWS, CLASSES, multi_label=multi_label)
    return [dict(zip(result["labels"], result["scores"], strict=True)) for result in results]


def main() -> None:
    encoders: list[tuple] = [
        (ENGLISH, "mean"),
        (ENGLISH, "cls"),
        (ENGLISH, "max", "query: "),
        (ENGLISH, "mean", "query: ", False),
        (MULTILINGUAL, "mean"),
    ]
    record = {
        "sentence_transformers": sentence_transformers.__version__,
        "transformers": transformers.__version__,
        "texts": TEXTS,
        "vectors": [vectors(*settings) for settings in encoders],
        "zero_shot": {
            "model": NLI_MODEL,
            "texts": NEWS,
            "classes": CLASSES,
            "one_label": scores(multi_label=False),
            "multi_label": scores(multi_label=True),
        },
    }
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
