"""Lists the corpora, word vectors and weights that can be downloaded by name."""

from dataclasses import dataclass

from keras_nli.storage.downloads import Address, Download


@dataclass(frozen=True)
class Entry:
    """The download behind a name such as `snli:dev`, and which part of it to use.

    Attributes:
        member: The file to unpack from the download.
        last_cell: Keep only the header and the rows that end in this cell.
        vectors: The word-vector file to read inside the download, which stays packed.
        pairs: How many labelled pairs it has, for a dry run's estimate.
    """

    download: Download
    member: str | None = None
    last_cell: str | None = None
    vectors: str | None = None
    pairs: int = 0


_SNLI = Download(
    "snli_1.0.zip",
    "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
    "sha256:afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e",
    megabytes=95,
)
_SNLI_HARD = Download(
    "snli_1.0_test_hard.jsonl",
    "https://nlp.stanford.edu/projects/snli/snli_1.0_test_hard.jsonl",
    "md5:75430b13d2a95c752935cb993d00d7fb",
)
_BREAKING_NLI = Download(
    "breaking_nli_dataset.zip",
    "https://raw.githubusercontent.com/BIU-NLP/Breaking_NLI/"
    "8a7658c1ce6b732f4e8af3b06560f1a13b8b18b0/breaking_nli_dataset.zip",
    "sha256:b209e8d4ab15bcd8a5fc76be1c70452e4e253a92eaccb1c66c0b1b973e445371",
)
_MULTINLI = Download(
    "multinli_1.0.zip",
    "https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip",
    "sha256:049f507b9e36b1fcb756cfd5aeb3b7a0cfcb84bf023793652987f7e7e0957822",
    megabytes=227,
)
_SICK = Download(
    "SICK.zip",
    "https://zenodo.org/record/2787612/files/SICK.zip?download=1",
    "sha256:da272af924399fc2de4889ed55383e38822c10d16c4a949a89d597d09a0b7912",
)
_GLOVE_MIRROR = "https://huggingface.co/stanfordnlp/glove/resolve/main"
_GLOVE_840B = Download(
    "glove.840B.300d.zip",
    "https://nlp.stanford.edu/data/glove.840B.300d.zip",
    "sha256:c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
    Address(f"{_GLOVE_MIRROR}/glove.840B.300d.zip", checksum=None),  # No checksum is known.
    megabytes=2177,
)
_GLOVE_6B = Download(
    "glove.6B.zip",
    "https://nlp.stanford.edu/data/glove.6B.zip",
    "sha256:617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
    Address(
        f"{_GLOVE_MIRROR}/glove.6B.zip",
        "sha256:6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
    ),
    megabytes=862,
)
VGG19 = Download(
    "vgg19_weights_tf_dim_ordering_tf_kernels_notop.h5",
    "https://storage.googleapis.com/tensorflow/keras-applications/vgg19/"
    "vgg19_weights_tf_dim_ordering_tf_kernels_notop.h5",
    "md5:253f8cb515780f3b799900260a226db6",
    shared_with_keras=True,
    megabytes=80,
)

CATALOGUE: dict[str, Entry] = {
    **{
        f"snli:{split}": Entry(_SNLI, f"snli_1.0/snli_1.0_{split}.jsonl", pairs=pairs)
        for split, pairs in {"train": 549_367, "dev": 9_842, "test": 9_824}.items()
    },
    "snli:hard": Entry(_SNLI_HARD),
    "breaking_nli": Entry(_BREAKING_NLI, "data/dataset.jsonl"),
    "multinli:train": Entry(_MULTINLI, "multinli_1.0/multinli_1.0_train.jsonl", pairs=392_702),
    **{
        f"multinli:{split}": Entry(_MULTINLI, f"multinli_1.0/multinli_1.0_dev_{split}.jsonl")
        for split in ("matched", "mismatched")
    },
    # SICK is one table, whose last column names each row's split.
    **{
        f"sick:{split}": Entry(_SICK, "SICK.txt", last_cell=split.upper(), pairs=pairs)
        for split, pairs in {"train": 4_439, "trial": 495, "test": 4_906}.items()
    },
    "glove.840B.300d": Entry(_GLOVE_840B, vectors="glove.840B.300d.txt"),
    **{
        f"glove.6B.{width}d": Entry(_GLOVE_6B, vectors=f"glove.6B.{width}d.txt")
        for width in (50, 100, 200, 300)
    },
    "vgg19": Entry(VGG19),
}
