"""Removes what only says where a statement comes from."""

import re

_SOURCE = (
    r"(?:passage|document|doc|source|context|chunk|excerpt|ref|reference|page|p|pp|step|quelle"
    r"|fuente)s?"
)
_NUMBERS = r"\d{1,3}(?:\s?(?:,|;|-|–|&|and|, and)\s?\d{1,3}){0,9}"
_NUMBERED = rf"{_SOURCE}[ ._#-]{{0,2}}{_NUMBERS}"
_ADDRESS = r"(?:https?://[^\s()\[\]]{1,300}|[\w./-]{1,80}\.(?:pdf|docx?|md|txt|html?|csv|json))"
_NAMED = r"(?:sources?|refs?|references?|cite|citation|docs?|quelle|fuente|来源|источник)\s?[:：]"
_AUTHORS = r"(?-i:[A-Z])[\w-]{1,30}(?: et al\.,?| (?:and|&) (?-i:[A-Z])[\w-]{1,30},) \d{4}[a-z]?"
_LEAD = r"(?:(?:see|from|per|based on|according to|as \w{1,12} in) )?"
_PLACE = rf"(?:{_NUMBERED}|{_ADDRESS}|{_AUTHORS})"
_PLACES = rf"(?:{_LEAD}{_PLACE}(?:(?:[,;]| and| &) ?{_PLACE}){{0,9}}|{_NAMED}[^()\[\]]{{0,200}})"
_LINK = r"\([^\s()]{0,500}\)"
_MARK = re.compile(
    r"(?P<code>`[^`]{1,200}`)|[ \t]?(?:"
    rf"\[\[?(?:\^[\w-]{{1,30}}\^?|{_NUMBERS}|{_PLACES}|sources?|link)\]\]?"
    rf"(?:{_LINK})?(?:,(?= ?\[))?"
    rf"|(?<!\])\({_PLACES}\)|\(\[[^\[\]]{{1,100}}\]{_LINK}\)"
    r"|【(?:\d[^【】]{0,80})】|<sup>[\[\d, \]]{1,20}</sup>(?<![m\d]<sup>[23]</sup>)"
    r"|(?:(?<=[.,;!?])|(?<=[^\W\d]{4}))[⁰¹²³⁴-⁹]{1,3})",
    re.I,
)
_MATERIAL = (
    r"(?:(?:the|these|this|your|both) )?(?:(?:given|provided|above|retrieved|first|second|third) )?"
    r"(?:structured data|passages?|documents?|context|text|article|sources?|information)"
    rf"(?: {_NUMBERS})?(?: (?:provided|given|above))?"
)
_ATTRIBUTION = re.compile(
    rf"\b{_MATERIAL} (?:also |further |\w{{1,12}}ly )?"
    r"(?:state|say|mention|note|explain|suggest|indicate|report|show|add|confirm)s? that "
    rf"|(?:,? )?\b(?:according to|based on|as (?:\w{{1,12}} in|per)) {_MATERIAL}(?:, |(?=[.:;]|$))"
    r"|\b(?:it(?: is|'s) (?:also )?(?:important to note|worth noting)|(?:please )?note) that ",
    re.I,
)
_REFERENCE = re.compile(
    rf"\W{{0,4}}(?:{_NAMED}\W{{0,4}})?(?:{_PLACE}[\s,;:.]{{0,3}}(?:and )?){{1,10}}$", re.I
)
_LIST_OF_SOURCES = re.compile(
    r"(?:sources?|references?|citations?|quellen?|fuentes?)(?:[:：]|$)", re.I
)


def without_marks(markdown: str) -> str:
    """The text without marks such as [2], [Source: guide.pdf] and (Passage 1)."""
    return _MARK.sub(lambda mark: mark["code"] or "", markdown)


def without_attribution(sentence: str) -> str:
    """The sentence without "according to passage 2" or "the document says that"."""
    return _ATTRIBUTION.sub(
        lambda found: " " * (found[0][0] in ", " and found[0][-1] == " "), sentence
    )


def is_reference(text: str, heading: str) -> bool:
    """Whether the text only names a source: by itself, or as a short entry under "Sources"."""
    if _REFERENCE.match(text):
        return True
    is_listed = _LIST_OF_SOURCES.match(heading) or _LIST_OF_SOURCES.match(text)
    is_sentence = text.endswith(".") and not re.search(_PLACE, text, re.I)
    return bool(is_listed) and not is_sentence
