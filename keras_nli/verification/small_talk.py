"""Tells the parts of an answer that claim nothing from those that state a fact.

Three signs are used. The form of a question, a heading or a lead-in is the same in any language.
A clause that has only the words of a conversation has no fact in it. And for other wordings and
other languages, the model is asked whether a clause is a greeting, an offer or an "I don't know".
Each sign is applied clause by clause, so that small talk cannot hide a fact beside it.
"""

import re

from keras_nli.verification.sentences import clauses
from keras_nli.verification.words import (
    AUXILIARY_VERBS,
    FUNCTION_WORDS,
    length_in_words,
    word_set,
    words_of,
)

# The model reads a clause as the premise of each of these.
PROBES = (
    "This is a greeting.",
    "The speaker says thanks.",
    "The speaker apologizes.",
    "The speaker offers help.",
    "The speaker does not know the answer.",
    "The information is missing.",
)
_MAX_PROBED_WORDS, _MAX_PROBED_CLAUSES = 16, 2

_CONVERSATION = word_set(
    "hello hi hey dear greetings welcome morning afternoon evening goodbye bye cheers regards "
    "sure certainly absolutely course ok okay alright yes yeah yep oh ah well wow please thanks "
    "thank sorry apologize apologise apologies unfortunately afraid hope hopefully glad happy "
    "help helps helped helpful assist assistance ask asking asked question questions answer "
    "answers let know need want like anything else more further additional great good excellent "
    "luck enjoy day nice pleasure explain clarify clarifies clarification useful reaching note "
    "summary summarize conclusion overall therefore thus additionally furthermore moreover "
    "finally short fact based according given provided above passage passages document documents "
    "context text article source sources information data structured mentioned stated described "
    "infer conclude see hallo danke gerne gern naturlich leider bonjour merci desole hola gracias "
    "claro ciao grazie ola obrigado привет здравствуите спасибо конечно"
)
# What headings and lead-ins are made of.
_TOPIC_WORDS = word_set(
    "main key important quick brief general basic few several various different possible next "
    "points point steps step ways things details facts overview tips reasons examples example "
    "list options types differences difference takeaways findings highlights instructions guide "
    "include includes including words one two three four five found between"
)
# Conversational words that, with a subject and a verb, can still make a fact.
_WEAK_WORDS = word_set(
    "morning afternoon evening day good great excellent nice short need more additional further "
    "provided given above data text document documents information source sources article passage "
    "passages context assistance help helps useful helpful welcome well see like want"
)
_SPEAKERS = word_set("i me my you your here that this")
_OPENS_TOPIC = word_set(
    "to for if when while how what why where which who whom whose in on about regarding after "
    "before with wie was warum wann wo comment pourquoi como que"
)
_IDIOMS = re.compile(
    r"feel free|(?:don.t|do not) hesitate|no problem|reach out|as an ai(?: \w+){0,2}"
)
_SOURCE = (
    r"(?:(?:the|these|this|your|those) )?(?:(?:given|provided|above|retrieved|available|supplied) "
    r"(?:\w+ )?(?:(?:passage|document|context|text|article|source|excerpt|snippet|paragraph"
    r"|reference|material|detail)s?|documentation|information|info|data|content|JSON)\b"
    r"|(?:information|data|details) (?:provided|given|I have)"
    r"|(?:first|second|third) passage"
    r"|passages?|documents?|documentation|context|text|article|sources?|excerpts?)"
    r"(?: (?:\d+|provided|given|above|you \w+|I have))*"
)
_NOT = r"(?:\bnot|n['’]t|cannot|\bnever)"
_SAY = (
    r"(?:\w+ly |seem to |appear to )?(?:say|said|mention|stat|specif|provid|contain|includ|giv"
    r"|cover|discuss|address|offer|indicat|tell|expla|have|list|describ|answer|found|available)\w*"
)
_REFUSAL = re.compile(
    rf"\bI(?: \w+|['’]m)?(?: \w+)? ?(?:{_NOT}|unable to|no)(?: \w+){{0,3}} "
    r"(?:know|sure|certain|find|see|say|tell|answer|determine|confirm|verify|help|provide|idea"
    r"|information|details|access)\b"
    rf"|^(?:but |and |I['’]m afraid )?{_SOURCE} "
    rf"(?:(?:do|does|did) ?{_NOT} {_SAY}|{_SAY} no(?:thing)?\b)"
    rf"|\b(?:none of|neither of|nothing in) {_SOURCE}"
    # Only the passive: "Smith never mentioned the merger" is a fact.
    rf"|(?:^|(?:\b(?:is|are|was|were|but|while|(?:al)?though)|['’]s)(?: also)? ?){_NOT} "
    r"(?:\w+ly )?(?:mentioned|specified|stated)\b"
    r"|(?:cannot|can['’]t) be (?:determined|answered)"
    rf"|{_NOT} {_SAY} (?:in|by) {_SOURCE}"
    r"|(?:^|\bthere(?: is|['’]s| was) ?)(?:no|not enough|n['’]t enough|insufficient) "
    r"(?:\w+ )?(?:information|mention)\b"
    r"|^(?:it is |it['’]s )?(?:unable|not possible|impossible) to (?:answer|say|tell|determine)\b",
    re.I,
)
_LIST_GOES_ON = re.compile(r"(?:or|nor|such as|including|like|other than)\b", re.I)
_CONTRAST = re.compile(r"(?:but|although|though|except|however|because)\b", re.I)
# The end of a lead-in that its items complete.
_OPEN_END = re.compile(
    r"\b(?:is|are|was|were|be|includ\w+|to|by|of|for|with|not|must|can|should)\W*$"
)
_ABOUT_SOURCE = re.compile(rf"{_SOURCE} (?:also )?{_SAY} (?!that)", re.I)
_POINTER = re.compile(
    r"\b(?:here|below|hier|voici|aqu[ií]|ecco|вот)\b.*?(?:\bwhy\b|$)"
    r"|(?:\b(?:for|in|by|with|follow|try|use) )?(?:\bthe )?"
    r"(?:\b(?:following|as follows|these|such as|folgend|suivant|siguiente)|以下|如下).*",
    re.I,
)
_RHETORICAL = re.compile(
    r"(?:did|do) you know,? (?:that )?(?!wh|how|if|any|of|about)(?=\w+ \w+ \w)", re.I
)


def is_small_talk(text: str) -> bool:
    """Whether the text has only the words of a conversation, as "Sure, I can help" has."""
    words = set(words_of(_IDIOMS.sub("ok", text.lower()))) - FUNCTION_WORDS
    if not words or not words <= _CONVERSATION:
        return False
    all_words = set(words_of(text.lower()))
    is_statement = not AUXILIARY_VERBS.isdisjoint(all_words) and _SPEAKERS.isdisjoint(all_words)
    return not (is_statement and words <= _WEAK_WORDS)


def without_small_talk(sentence: str) -> str:
    """What is left without a leading "Sure,", a closing "hope that helps" or an "I don't know"."""
    parts = clauses(sentence)
    last_listed = max((n for n, part in enumerate(parts) if _LIST_GOES_ON.match(part)), default=0)
    kept: list[str] = []
    is_refusing = False
    for place, clause in enumerate(parts):
        # A refusal goes on through its commas only where it lists what it does not know.
        goes_on = is_refusing and place <= last_listed and not _CONTRAST.match(clause)
        is_refusing = goes_on or bool(_REFUSAL.search(clause))
        if not is_refusing and (kept or not (is_small_talk(clause) or _is_connective(clause))):
            kept.append(clause)
    while kept and len(kept[-1].split()) > 2 and is_small_talk(kept[-1]):
        kept.pop()
    text = re.sub(r"^(?:but|because|and) ", "", "".join(kept).strip())
    return re.sub(r"\s*[,;—–-]$", ".", text)


def fact_in_question(question: str) -> str:
    """The statement in "Children go free, isn't that nice?", or "" for a plain question."""
    if rhetorical := _RHETORICAL.match(question):
        return question[rhetorical.end() : -1] + "."
    return _facts(clauses(question)[:-1])


def fact_in_title(title: str) -> str:
    """The statement in a heading or a lead-in, or "" if it only names a topic or a list."""
    parts: list[str] = []
    for clause in clauses(title):
        stated = _POINTER.sub("", clause)
        if not (_OPEN_END.search(stated) or _ABOUT_SOURCE.match(stated)):
            parts.append(stated)
        if stated != clause:
            break
    return _facts(parts)


def points_to_list(lead_in: str) -> bool:
    return bool(_POINTER.search(lead_in))


def topic_words(text: str) -> list[str]:
    """The words that say what the text is about."""
    words = words_of(text.lower())
    return [
        w for w in words if not (w in FUNCTION_WORDS or w in _CONVERSATION or w in _TOPIC_WORDS)
    ]


def clauses_to_probe(sentence: str) -> list[str]:
    """The clauses that the model must find to be small talk, or none if it plainly holds a fact."""
    words = words_of(sentence)
    if length_in_words(words) > _MAX_PROBED_WORDS or any(word[0].isdigit() for word in words):
        return []
    found = [clause.strip() for clause in clauses(sentence) if not is_small_talk(clause)]
    return found if len(found) <= _MAX_PROBED_CLAUSES else []


def _facts(parts: list[str]) -> str:
    text = "".join(parts).strip(" ,;:：，—–-")
    return text if any(map(_states_fact, parts)) else ""


def _states_fact(clause: str) -> bool:
    words, topic = words_of(clause.lower()), topic_words(clause)
    if not words or words[0] in _OPENS_TOPIC or words[0] in AUXILIARY_VERBS:
        return False
    return length_in_words(topic) >= (2 if _has_verb(clause) else 3)


def _has_verb(clause: str) -> bool:
    return not AUXILIARY_VERBS.isdisjoint(words_of(clause.lower()))


def _is_connective(clause: str) -> bool:
    return clause.lower().strip(" ,") in ("however", "also", "so", "then", "and", "no")
