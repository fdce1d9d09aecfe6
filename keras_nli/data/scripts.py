"""Tells which writing system a character belongs to."""

import functools
import re
import unicodedata

# The letters of Chinese and Japanese: Han, hiragana and katakana. These languages put no spaces
# between words, so each letter counts as a word. This is the inside of a character class, for
# Python's regular expressions and for TensorFlow's. Stored runs' tokens depend on it.
CHINESE_OR_JAPANESE = (
    "\u3005\u303b\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00016fe3\U00020000-\U000323af"
    "\u3041-\u3096\u309d-\u309f"
    "\u30a1-\u30fa\u30fd-\u30ff\u31f0-\u31ff\uff66-\uff6f\uff71-\uff9d"
    "\U0001aff0-\U0001b16f"
)
CHINESE_OR_JAPANESE_SCRIPT = "Chinese or Japanese"
SCRIPTS_WITHOUT_SPACES = frozenset(
    {CHINESE_OR_JAPANESE_SCRIPT, "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"}
)

_CHINESE_OR_JAPANESE = re.compile(f"[{CHINESE_OR_JAPANESE}]")


@functools.cache
def script_of(character: str) -> str | None:
    """The name of a letter's script, such as "Latin" or "Arabic". Other characters have none."""
    # Full-width and mathematical letters are named after their style, so take the plain letter.
    letter = unicodedata.normalize("NFKC", character)[0]
    if _CHINESE_OR_JAPANESE.match(letter):
        return CHINESE_OR_JAPANESE_SCRIPT
    if unicodedata.category(letter) not in ("Lu", "Ll", "Lt", "Lo"):
        return None
    return unicodedata.name(letter, "").partition(" ")[0].title() or None
