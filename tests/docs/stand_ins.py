"""Small stand-ins for the files, corpora and models that the manual's examples name."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pandas as pd
from huggingface_hub.errors import EntryNotFoundError
from matplotlib.figure import Figure
from PIL import Image

from keras_nli.data import corpora
from keras_nli.recipe import loading
from tests import toy
from tests.encoders import tiny_siglip

PHOTO_FOLDERS = ["photos", "flickr30k-images", "Flicker8k_Dataset"]
PAIR_FILES = [
    *(f"{name}.csv" for name in ("pairs", "train", "dev", "test", "more")),
    *(f"{name}.jsonl" for name in ("110k", "64k", "21k", "dev")),  # 21k is in 0.2.0's manual.
    *("hans.tsv", "pairs.xlsx"),
]
DOCUMENT = "The dog runs. The cat sleeps. The girl eats."


def write_files(folder):
    """Write every file that an example takes for granted."""
    (folder / "recipes").symlink_to(toy.ROOT / "recipes")
    pairs = pd.DataFrame(list(toy.rows())[:60])
    pairs["image"] = [f"{row // 10}{row // 5 % 2}.jpg" for row in range(len(pairs))]
    photos = pairs["image"].unique()
    for name in PHOTO_FOLDERS:
        (folder / name).mkdir()
        for number, photo in enumerate(photos):
            Image.new("RGB", (40, 30), toy.COLORS[number % 2]).save(folder / name / photo)
    shutil.copy(folder / "photos" / photos[0], folder / "dog.jpg")

    captions = pd.DataFrame(
        {"image": photo, "caption": f"A {noun} {verb} in room {number}."}
        for number, photo in enumerate(photos)
        for noun, verb in [("dog", "runs"), ("cat", "sleeps")]
    )
    claims = pd.DataFrame(
        {"document": DOCUMENT, "claim": claim, "label": label}
        for claim, label in [("The dog runs.", 1), ("A man is happy.", 0)] * 3
    )
    texts = pd.DataFrame({"text": ["The dog runs.", "Shares fell."]})
    examples = texts.assign(label=["pets", "business"])
    matches = pairs[-20:].replace(["neutral", "contradiction"], "not_entailment")
    tables = {
        **dict.fromkeys(["val.jsonl", "test.jsonl"], matches),
        **dict.fromkeys(PAIR_FILES, pairs),
        **dict.fromkeys(["captions.csv", "captions_train.csv"], captions),
        **dict.fromkeys(["claims.csv", "labelled.csv"], claims),
        **dict.fromkeys(["texts.csv", "news.csv"], texts),
        "examples.csv": examples,
    }
    for name, table in tables.items():
        write_table(table, folder / name)
    for number, split in enumerate(["train", "dev", "test"]):
        write_table(pairs[20 * number : 20 * number + 20], folder / f"corpus_{split}.jsonl")

    words = ["the", "a", "dog", "cat", "runs"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 300)).round(2)
    lines = [" ".join(map(str, [word, *row])) for word, row in zip(words, vectors, strict=True)]
    plain = {
        "minilm.txt": lines,
        "minilm100.txt": [" ".join(line.split()[:101]) for line in lines],
        "Flickr8k.token.txt": [f"{row.image}#0\t{row.caption}" for row in captions.itertuples()],
        "manual.txt": [DOCUMENT],
        "answers.txt": ["The dog runs.", "The man sleeps."],
        "my.yaml": [json.dumps({"extends": "esim_custom", "model": {"units": 8}})],
    }
    write_pdf(folder / "manual.pdf")
    for name, content in plain.items():
        (folder / name).write_text("\n".join(content) + "\n", encoding="utf-8")


def write_pdf(path):
    figure = Figure()
    figure.text(0.1, 0.5, DOCUMENT)
    figure.savefig(path)


def write_table(table, path):
    if path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    elif path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    else:
        table.to_csv(path, sep="\t" if path.suffix == ".tsv" else ",", index=False)


def replace_downloads(monkeypatch, folder, checkpoint_for):
    """Answer for the Hub with tiny checkpoints, and for named corpora with the toy one."""

    def hub_file(repository, file, **_):
        path = checkpoint_for(repository) / file
        if not path.is_file():
            raise EntryNotFoundError(file)
        return str(path)

    def corpus(name, entry):
        if entry.vectors:
            return Path(shutil.make_archive(folder / name, "zip", vector_folder(entry.vectors)))
        split = name.partition(":")[2]
        return folder / f"corpus_{split if split in ('train', 'dev') else 'test'}.jsonl"

    def vector_folder(member):
        (folder / "vectors").mkdir(exist_ok=True)
        shutil.copy(folder / "minilm.txt", folder / "vectors" / member)
        return folder / "vectors"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub_file)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(corpora, "_public", corpus)
    monkeypatch.setattr(corpora, "download_problem", lambda _: None)


def shorten_training(monkeypatch):
    """Stop every recipe after two steps, and give it a small backbone and word vectors."""
    fill = loading._with_model_options

    def shortened(values, **options):
        train, images = values.get("train") or {}, values.get("images") or {}
        values = {**values, "train": {**train, "max_steps": 2, "caption_epochs": 1}}
        if "siglip" in (backbone := str(images.get("backbone"))):
            values["images"] = {**images, "size": tiny_siglip.SIZE}
        elif backbone == "vgg19" or "hf://" in backbone:
            values["images"] = {**images, "backbone": "color_grid", "size": 32, "pool": 4}
        if "hf://" in str((values.get("text") or {}).get("vectors")):
            values["text"] = {**values["text"], "width": 4}
        return fill(values, **options)

    monkeypatch.setattr(loading, "_with_model_options", shortened)
