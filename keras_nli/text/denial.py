"""Finds denials, which a model that only matches sentences with photos cannot read.

To such a model, "There is no dog" is about a dog. A sentence that does nothing but deny one thing
is therefore replaced by its opposite, which refutes it if it fits the photo. Any other denial is
left unresolved. The patterns mean the same to Python and to TensorFlow, for a SavedModel's sake.
"""

import re
from typing import NamedTuple

# A sentence's polarity.
AFFIRMS, UNRESOLVED, DENIES = 1, 0, -1

_WORDS = (
    "no not nor neither never none nobody noone nothing nowhere cannot without zero nil "
    "lack lacks lacked lacking absent absence missing devoid except excluding excludes instead "
    "hardly scarcely false untrue vanished disappeared nonexistent "
    "isnt arent wasnt werent doesnt dont didnt hasnt havent cant aint "
    # The model knows some nouns of other languages, and would pass their denials too.
    "pas aucun aucune sans kein keine keinen keiner nicht ohne ningún ninguna sin nessun nessuna "
    "non senza não nao nenhum sem geen niet zonder"
)
_PHRASES = r"(?:free|empty|clear)\s+of|(?:rather|other)\s+than|(?:is|are)\s+gone|fails?\s+to"
_CUE = (
    rf"(?:\b(?:{'|'.join(_WORDS.split())}|{_PHRASES})\b|n['’`´]t\b|\w-(?:free|less)\b|(?:^|\s)0\s)"
)
_PHOTO = r"(?:this|the)\s+(?:photo|photograph|picture|image|scene)"
_BE, _NOT = r"(?:\s+(?:is|are|was|were)|['’]s)", r"(?:\s+not|n['’]?t)"
_HERE = rf"(?:\s+(?:is|are|visible|present|here|anywhere|in\s+{_PHOTO}))*\W*$"

DENIAL = f"(?i){_CUE}"
# What makes a denial more than the absence of one thing: a second one, a clause or a comparison.
COMPLICATION = (
    rf"(?is){_CUE}.*{_CUE}|[,;:.!?–—]\s*\w|\s-+\s|"
    r"\b(?:and|or|but|yet|while|because|so|if|as|than|only|just|more|longer|other|doubt|way)\b"
)
# Applied in order, these turn a simple denial into its opposite. Of several wordings, SigLIP found
# things best with this one.
REWRITES = (
    (rf"(?i)^\W*(?:there{_BE}\s+)?(?:nobody|no[ -]?one)\b", "a person"),
    (rf"(?i)^\W*there{_BE}(?:\s+no|{_NOT})\s+(?:any\s+)?", ""),
    (rf"(?i)^\W*(?:this|it|{_PHOTO}){_BE}{_NOT}\s+(an?\s)", r"\1"),
    (rf"(?i)^\W*{_PHOTO}\s+(?:shows|has|contains|includes)\s+no\s+", ""),
    (rf"(?i)^\W*{_PHOTO}\s+does{_NOT}\s+(?:show|have|contain|include)\s+(?:any\s+)?", ""),
    # "No parking sign on a pole" denies nothing, so a bare "no" needs a verb or a single noun.
    (rf"(?i)^\W*no\s+(\w+(?:{_HERE}|(?:\s+\w+)?\s+(?:is|are|was|were)\s))", r"\1"),
    (f"(?i){_HERE}", ""),
    (r"(?is)^(?:an?\s+)?(.+)", r"There is a \1 in this photo."),
)

# The rest of a longer sentence is never read.
_MAX_CHARACTERS = 4096
# No simple denial is longer. This also bounds the time that the rewrites take.
MAX_DENIAL_BYTES = 256


class Reading(NamedTuple):
    """The text to compare with a photo, and whether the sentence affirms or denies it."""

    text: str
    polarity: int


def read(sentence: str) -> Reading:
    """An unresolved denial has no text to compare."""
    if not re.search(DENIAL, sentence[:_MAX_CHARACTERS], re.ASCII):
        return Reading(sentence, AFFIRMS)
    is_short = len(sentence[:_MAX_CHARACTERS].encode(errors="replace")) <= MAX_DENIAL_BYTES
    if is_short and not re.search(COMPLICATION, sentence, re.ASCII):
        for pattern, replacement in REWRITES:
            sentence = re.sub(pattern, replacement, sentence, count=1, flags=re.ASCII)
        if sentence and not re.search(DENIAL, sentence, re.ASCII):
            return Reading(sentence, DENIES)
    return Reading("", UNRESOLVED)
