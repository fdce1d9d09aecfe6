"""Draws the sections that TensorBoard's pictures and `explain`'s figure have in common."""

from keras_nli.data.labels import meaning
from keras_nli.data.pair import Pair, Photo
from keras_nli.explanation import overlays
from keras_nli.explanation.attention import (
    FULL_MATCH,
    attention_shades,
    match_shades,
    outputs_by_level,
    tokens_of_output,
)
from keras_nli.explanation.layout import Panel, Sheet
from keras_nli.inference.inspection import Inspection
from keras_nli.pages.plotting import SHADES

WORDS_IN_A_ROW = 3
_PHOTO_PIXELS = 240

# For each kind of output that is drawn as shaded tokens: its scale, and what the shade means.
STRIPS = {
    "match": (match_shades, f"Match with the photo: white up to 0, darkest from {FULL_MATCH}."),
    "attention": (attention_shades, "Self-attention: the darker, the further above an even share."),
}


def add_sentences(sheet: Sheet, pair: Pair, premise_lines: int, hypothesis_lines: int) -> None:
    if pair.premise.strip():
        sheet.paragraph("Premise", pair.premise, premise_lines)
    sheet.paragraph("Hypothesis", pair.hypothesis, hypothesis_lines)


def answer_line(pair: Pair, probabilities: dict[str, float]) -> str:
    label = max(probabilities, key=probabilities.__getitem__)
    answer = f"{label} ({probabilities[label]:.0%})"
    if not pair.label:
        return answer
    is_merged = meaning(pair.label) == "not_entailment" and label in ("neutral", "contradiction")
    is_right = is_merged or meaning(pair.label) == meaning(label)
    return f"{answer}, correct" if is_right else f"{answer}, but gold is {pair.label}"


def add_strips(
    sheet: Sheet, inspection: Inspection, kind: str, level: str, name: str, lines: int
) -> None:
    """A strip of shaded tokens for each sentence. `name` goes before each side's in the label."""
    shades, _ = STRIPS[kind]
    for side, values in outputs_by_level(inspection, kind)[level].items():
        tokens = tokens_of_output(inspection, kind, level, side)
        sheet.strip(f"{name} {side}", tokens, SHADES(shades(values)), lines)


def add_overlays(sheet: Sheet, photo: Photo, words: list[overlays.WordMap], level: str) -> None:
    """Add the photo, then each word's attention over it. `level` is named in the note."""
    plain = overlays.load_square(photo, _PHOTO_PIXELS)
    panels = [Panel(plain, note="the photo")]
    for word in words:
        peak = overlays.peak(word.weights)
        note = f"{word.side} ×{peak:.1f}" if peak < 9.95 else f"{word.side} ×{peak:.0f}"
        badge = "" if word.match is None else f"match {word.match:.2f}"
        panels.append(Panel(overlays.overlay(plain, word.weights), word.word, note, badge))
    sheet.photos(panels, columns=1 + WORDS_IN_A_ROW)
    if words:
        attention = f"attention ({level})" if level else "attention"
        sheet.note(f"Pink: {attention}. ×2: its peak is twice an even share.")
