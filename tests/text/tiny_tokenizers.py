"""Tiny tokenizers of each kind, as the values of a tokenizer.json."""

import base64
import itertools
import string
import struct
from collections import Counter

import numpy as np

from keras_nli.text.subwords.spelling import BYTE_CHARACTERS

TEXT = "The dog runs. The cat eats, and a man sleeps. It isn't red: 1000 café aaaa aaa 東京\n\n  "
# As in SentencePiece's own table, some keys are a letter and its accent.
CHARACTER_MAP = {
    **dict.fromkeys("\t\n\r\u00a0\u200b▁", " "),
    "\x01": "",
    "ﬁ": "fi",
    "２": "2",
    "e\u0301": "é",
    "e\u0301\u0301": "x",
}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}


def wordpiece(lowercase=True):
    """As BERT's."""
    letters = [*string.ascii_lowercase, *"T01éσο"]
    words = ["the", "dog", "cat", "run", "cafe", "aa", "##aa", "東", *".,'[]<>/"]
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    ids = _numbered([*special, *words, *letters, *(f"##{letter}" for letter in letters)])
    return _tokenizer(
        special=_numbered(special),
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": lowercase,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor={"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        model={
            "type": "WordPiece",
            "vocab": ids,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 12,
        },
    )


def byte_level(add_prefix_space=False, normalizer=None):
    """As RoBERTa's, or with the normalizer `{"type": "NFC"}` as ModernBERT's."""
    symbols, merges = [BYTE_CHARACTERS[byte] for byte in TEXT.encode()], []
    for _ in range(40):
        ((first, second), _), *_ = Counter(itertools.pairwise(symbols)).most_common(1)
        merges.append([first, second])
        for i in range(len(symbols)):
            if symbols[i : i + 2] == [first, second]:
                symbols[i : i + 2] = [first + second]
    merges += [pair for pair in (["Ċ", "Ċ"], ["Ġ", "Ġ"], ["0", "0"]) if pair not in merges]
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    ids = _numbered([*special, *BYTE_CHARACTERS.values(), *map("".join, merges)])
    options = {"add_prefix_space": add_prefix_space, "trim_offsets": True}
    return _tokenizer(
        special=_numbered(special),
        normalizer=normalizer,
        pre_tokenizer={"type": "ByteLevel", "use_regex": True, **options},
        post_processor={"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}
        | options,
        model={"type": "BPE", "vocab": ids, "merges": merges},
    )


def unigram(whitespace_split=False):
    """As DeBERTa-v3's, or with `whitespace_split` as XLM-R's."""
    words = ["▁" + word for word in TEXT.split()]
    parts = {word[i : i + n] for word in words for i in range(len(word)) for n in (1, 2, 3)}
    subwords = sorted({*parts, *words, *string.ascii_letters, *"[]<>/2"})
    scores = np.random.default_rng(0).uniform(-14, -3, len(subwords)).astype(np.float32)
    special = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
    vocabulary = [
        *zip(special, [0.0] * 4, strict=True),
        *zip(subwords, scores.tolist(), strict=True),
    ]

    normalizers = [{"type": "Precompiled", "precompiled_charsmap": _precompiled(CHARACTER_MAP)}]
    pre_tokenizers = [METASPACE]
    if whitespace_split:
        pre_tokenizers.insert(0, {"type": "WhitespaceSplit"})
    else:
        normalizers.insert(0, {"type": "Strip", "strip_left": True, "strip_right": True})
        normalizers.append({"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "})
    return _tokenizer(
        special=_numbered(special),
        normalizer={"type": "Sequence", "normalizers": normalizers},
        pre_tokenizer={"type": "Sequence", "pretokenizers": pre_tokenizers},
        post_processor={"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        model={"type": "Unigram", "unk_id": 3, "vocab": list(map(list, vocabulary))},
    )


def with_added(tokenizer, content, **options):
    """The tokenizer with one more ordinary word in its `added_tokens`."""
    token = _added_token(content, size(tokenizer), special=False) | {"normalized": True, **options}
    return tokenizer | {"added_tokens": [*tokenizer["added_tokens"], token]}


def size(tokenizer):
    """The number of ids."""
    added = (token["id"] + 1 for token in tokenizer["added_tokens"])
    return max(len(tokenizer["model"]["vocab"]), *added)


def _tokenizer(special, **steps):
    added = [_added_token(content, i, special=True) for content, i in special.items()]
    return {"version": "1.0", "added_tokens": added, "decoder": None, **steps}


def _added_token(content, number, special):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": number, "content": content, "special": special, **flags}


def _numbered(subwords):
    return {subword: i for i, subword in enumerate(dict.fromkeys(subwords))}


def _precompiled(replacements):
    """SentencePiece's double-array trie. Each node's children get a block of 256 units."""
    values, starts = b"", {}
    for key, value in replacements.items():
        starts[key.encode()] = len(values)
        values += value.encode() + b"\0"
    prefixes = sorted({key[:end] for key in starts for end in range(len(key) + 1)})
    blocks = {prefix: 256 * (i + 1) for i, prefix in enumerate(prefixes)}
    units = [1 << 31] * (256 * (len(prefixes) + 1))
    units[0] = blocks[b""] << 10
    for prefix in prefixes[1:]:
        place = blocks[prefix[:-1]] ^ prefix[-1]
        units[place] = (place ^ blocks[prefix]) << 10 | (prefix in starts) << 8 | prefix[-1]
        units[blocks[prefix]] |= starts.get(prefix, 0)
    trie = struct.pack(f"<I{len(units)}I", 4 * len(units), *units)
    return base64.b64encode(trie + values).decode()
