"""Derives the two tables that ship in the package from WordNet 3.0.

apt-get install wordnet-base
python tools/derive_wordnet.py /usr/share/wordnet
"""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

TARGET = Path(__file__).parents[1] / "keras_nli" / "text"
PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}


def synsets(path: Path) -> Iterator[tuple[str, str, list[str], list[list[str]]]]:
    """Each synset's offset, type, words and pointers, from a file in the `wndb` format."""
    for line in path.read_text(encoding="ascii").splitlines():
        if not line.startswith(" "):
            offset, _, kind, count, *fields = line.partition("|")[0].split()
            end = 2 * int(count, 16)
            words = [re.sub(r"\(\w+\)$", "", word).lower() for word in fields[:end:2]]
            yield (
                offset,
                kind,
                words,
                [fields[end + 1 + 4 * i :][:4] for i in range(int(fields[end]))],
            )


def antonyms(wordnet: Path) -> Iterator[tuple[str, str]]:
    for part in PARTS.values():
        entries = list(synsets(wordnet / f"data.{part}"))
        words_at = {offset: words for offset, _, words, _ in entries}
        forms: dict[str, list[str]] = {}
        for line in (wordnet / f"{part}.exc").read_text(encoding="ascii").splitlines():
            irregular, *lemmas = line.split()
            for lemma in lemmas:
                forms.setdefault(lemma, []).append(irregular)
        for _, _, words, pointers in entries:
            for symbol, offset, _, ends in pointers:
                if symbol == "!":
                    a, b = words[int(ends[:2], 16) - 1], words_at[offset][int(ends[2:], 16) - 1]
                    yield from ((x, y) for x in _inflected(a, forms) for y in _inflected(b, forms))


def _inflected(lemma: str, forms: dict[str, list[str]]) -> list[str]:
    """A word and the forms of it that a suffix stemmer would miss."""
    plural = [lemma[:-2] + "en"] if lemma.endswith("man") else []
    return [lemma, *forms.get(lemma, []), *plural]


def taxonomy(wordnet: Path) -> dict[str, Any]:
    """The tables that `keras_nli.text.wordnet` reads. Synsets are numbered from 1."""
    entries = {
        (part, offset): (kind, pointers)
        for part, name in PARTS.items()
        for offset, kind, _, pointers in synsets(wordnet / f"data.{name}")
    }
    numbers = {key: i for i, key in enumerate(entries, 1)}

    def targets(key: tuple[str, str], *symbols: str) -> list[tuple[str, str]]:
        return [(p.replace("s", "a"), at) for sign, at, p, _ in entries[key][1] if sign in symbols]

    def parents(key: tuple[str, str]) -> list[tuple[str, str]]:
        if key[0] != "a":
            return targets(key, "@", "@i")
        # Adjectives have no hypernyms, so each takes its cluster's head or its related noun's
        # parents.
        nouns = [noun for noun in targets(key, "\\") if noun[0] == "n"]
        heads = targets(key, "&") if entries[key][0] == "s" else []
        return heads + [parent for noun in nouns for parent in parents(noun)]

    ranked = _ranked_senses(wordnet, numbers)
    irregular: dict[str, list[list[str]]] = {}
    for part, name in PARTS.items():
        for line in (wordnet / f"{name}.exc").read_text(encoding="ascii").splitlines():
            form, *lemmas = line.split()
            irregular.setdefault(form, []).extend([lemma, part] for lemma in lemmas)
    opposites = {i: [numbers[t] for t in targets(key, "!")] for key, i in numbers.items()}
    return {
        "parts": " " + "".join(part for part, _ in entries),
        "parents": [[], *([numbers[p] for p in parents(key)] for key in entries)],
        "opposites": {i: others for i, others in opposites.items() if others},
        "senses": {word: [sense for _, sense in each] for word, each in ranked.items()},
        "counts": {w: [n for n, _ in each if n] for w, each in ranked.items() if each[0][0]},
        "irregular": {form: each for form, each in irregular.items() if "_" not in form},
    }


def _ranked_senses(
    wordnet: Path, numbers: dict[tuple[str, str], int]
) -> dict[str, list[tuple[int, int]]]:
    """Each single word's commonest senses, as pairs of tagged frequency and synset number."""
    counts = {}
    for line in (wordnet / "cntlist.rev").read_text(encoding="ascii").splitlines():
        key, number, count = line.split()
        word, _, kind = key.partition("%")
        counts[word, " nvara"[int(kind[0])], int(number)] = int(count)
    found: dict[str, list[tuple[int, int, int]]] = {}
    for part, name in PARTS.items():
        for line in (wordnet / f"index.{name}").read_text(encoding="ascii").splitlines():
            if not line.startswith(" ") and "_" not in line.partition(" ")[0]:
                word, _, count, *fields = line.split()
                for rank, offset in enumerate(fields[-int(count) :], 1):
                    tagged = counts.get((word, part, rank), 0)
                    found.setdefault(word, []).append((-tagged, rank, numbers[part, offset]))
    return {word: [(-n, sense) for n, _, sense in sorted(each)[:6]] for word, each in found.items()}


@click.command(help=__doc__)
@click.argument("wordnet", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(wordnet: Path) -> None:
    pairs = sorted({"\t".join(sorted(p)) for p in antonyms(wordnet) if "_" not in "".join(p)})
    (TARGET / "antonyms.tsv.gz").write_bytes(gzip.compress("\n".join(pairs).encode(), mtime=0))
    tables = json.dumps(taxonomy(wordnet), separators=(",", ":"))
    (TARGET / "wordnet.json.gz").write_bytes(gzip.compress(tables.encode(), mtime=0))
    lines = (wordnet / "data.adv").read_text(encoding="ascii").splitlines()
    notice = [re.sub(r"^\s*\d+ ", "", line).rstrip() for line in lines if line.startswith(" ")]
    (TARGET / "WORDNET_LICENSE").write_text("\n".join(notice) + "\n", encoding="ascii")
    click.echo(f"Wrote {len(pairs):,} pairs of antonyms, and the taxonomy.")


if __name__ == "__main__":
    main()
