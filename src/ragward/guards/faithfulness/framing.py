"""Tells what a sentence asserts from the talk around it.

Whatever is called no claim here is released unchecked, so each rule names the words that it lets through.
"""

import re
from collections.abc import Set

from ragward.guards.faithfulness.words import terms, words

_ADJECTIVES = (
    r"(?:(?:the|these|this|those|your|my|all|both|given|provided|available|above|retrieved|two|three|first"
    r"|second|third) ){0,4}"
)
_NOUN = r"(?:passages?|sources?|documents?|documentation|contexts?|texts?|information|articles?|excerpts?)\b"
_NUMBERS = r" \d(?:(?:,| and|, and| &) (?:passage )?\d){0,9}\b(?![.,]\d)"
_NAMED = rf"\b(?:{_ADJECTIVES}(?:passages?|sources?|documents?){_NUMBERS}|{_ADJECTIVES}{_NOUN})"
_SOURCE = rf"{_NAMED}(?: (?:you )?(?:provided|given|above|available))?(?: in {_NAMED})?"
_SAYS = r"(?:state|say|mention|suggest|indicate|note|explain|describe|show|report|discuss|highlight)(?:e?s)?"
_FRAME = re.compile(
    rf"(?:^|, |\()(?:based (?:solely )?on|as per) {_SOURCE}(?:[,:)]|(?=\.?$))"
    rf"|\(?\b(?:according to|as (?:\w+ed|seen|shown) (?:in|by)) {_SOURCE}\)?,?"
    rf"|^(?:in|from|per) {_SOURCE},|^{_SOURCE} (?:also )?{_SAYS}\b(?: that)?:?"
    rf"|\(?\b(?:(?:in|from|see|refer to) )?passages?{_NUMBERS}[):]?"
    r"|^(?:sure|certainly|of course|okay|yes|no|in summary|in conclusion|in short|to summari[sz]e|overall"
    r"|however|additionally|in addition|therefore|unfortunately|also|note|answer|summary|so)(?:[,!:]|\s[-–—])"
    r"|^(?:i'm|i am) (?:sorry|afraid),?(?: but)?|^(?:i apologi[sz]e|sorry),?(?: but)?"
    r"|^(?:please note|note|keep in mind|it(?: i|')s (?:also )?(?:important to note|worth noting)) that",
    re.IGNORECASE,
)
_TELL = (
    r"(?:\w+ly )?(?:say|state|mention|provide|contain|specify|include|cover|address|give|offer|answer|discuss"
    r"|explain|describe|have|indicate|list|detail)\b"
)
_REFUSAL = re.compile(
    r"^(?:i(?:'m| am| was)? (?:do not|don't|did not|didn't|cannot|can't|can not|could not|couldn't|unable to"
    r"|not able to) (?:\w+ly )?(?:find|answer|know|have|provide|determine|say|tell|see|give|confirm|help)\b"
    r"|i (?:have|found) no (?:\w+ )?(?:information|details|mention)"
    r"|(?:it is )?(?:unable|not possible) to (?:answer|determine)"
    r"|(?:it|they) (?:do|does|did)(?: not|n't) (?:\w+ly )?(?:say|mention|specify|state|provide (?=\w* ?info))"
    rf"|{_SOURCE} (?:(?:do|does|did)(?: not|n't) {_TELL}|\w+ no (?:\w+ )?(?:information|mention|details?))"
    rf"|(?:none|neither) of {_SOURCE} {_TELL[:-2]}"
    r"|there(?: is| are|'s)(?: no| not enough|n't any|n't enough| not any| insufficient) (?:\w+ )?"
    r"(?:information|mention|details?)|no (?:\w+ )?information (?:is |was )?(?:provided|given"
    r"|available|found))"
    rf"|\b(?:is|are)(?: not|n't) (?:\w+ly )?(?:mentioned|provided|specified|stated|given) (?:in"
    rf"|by) {_SOURCE}",
    re.IGNORECASE,
)
_NEW_CLAUSE = re.compile(
    r"[;:—(]|\s[-–]\s|,? \b(?:but|however|although|though|because|since|yet|except|other than|beyond)\b,?"
    r"|, (?:which|who|so|as|and)\b|, (?!.*\bor\b)",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(
    r"^(?:here(?:'s| is| are)|below (?:is|are)|the following)\b|\b(?:as follows|the following|these steps)\b"
    r"|\b(?:you )?(?:are|is|includes?|including|by|steps|can|should|need to|will need|try|be to) ?:$",
    re.IGNORECASE,
)
_ASSERTS = re.compile(
    r"\b(?:is|are|was|were|has|have|had|must|may|can|cannot|will|shall|should|gets?|not|no|never)\b|n't\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:(?:i )?hope (?:this|that)|(?:please )?let me know|(?:please )?feel free|if you (?:have"
    r"|need|can|could)"
    r"|thanks?|you're welcome|i(?:'m| am|'d be| would be|'ll be) (?:happy|glad)|i can (?:help|answer)"
    r"|is there|do you have|would you like|could you|can you|how can i|please (?:provide|clarify"
    r"|rephrase))\b",
    re.IGNORECASE,
)
_GREETING = re.compile(
    r"(?:hello|hi|sure|certainly|of course|okay|enjoy|good luck|(?:great|good) question|that's it)\W*",
    re.IGNORECASE,
)
# Words about the conversation itself, which no passage is expected to hold.
TALK = frozenset(
    terms(
        """answer question passage source document context text information provided given based according
        following follow step summary summarize brief briefly concise word detail specific
        specifically mention overview conclusion introduction instruction note tip example key
        main point several various few way method option list below above include need know enough
        find found regarding related relevant exact explicitly directly say state specify contain
        discuss explain describe topic use try general reference difference between feature
        component element consideration factor aspect reason type characteristic approach consist
        typically common important thing process guide additional refer guidance"""
    )
)
_POLITE = TALK | set(
    terms(
        """let help helpful hope please feel free ask further more else anything happy glad assist assistance
        thank welcome clarify clarification rephrase hesitate today moment currently access request able"""
    )
)


def content(text: str) -> set[str]:
    return set(terms(text)) - TALK


def without_framing(sentence: str) -> str:
    for _ in range(4):  # as in "Yes, according to the sources, ..."
        sentence = _FRAME.sub("", sentence).strip(" ,")
    return sentence


def after_refusal(sentence: str, asked: Set[str], known: Set[str]) -> str | None:
    """What follows a statement that the passages are silent, or None if the sentence makes no such statement.

    The thing that was not found must be a topic, named mostly in the words of the question or the passages.
    """
    refusal, *rest = _NEW_CLAUSE.split(sentence, maxsplit=1)
    match = _REFUSAL.search(refusal)
    if not match:
        return None
    topic = refusal[: match.start()] + refusal[match.end() :]
    new = set(terms(topic)) - _POLITE - asked
    clause = re.search(r"\b(?:that|why|and)\b.*", topic)
    presupposed = set(terms(clause[0])) & new if clause else set()
    if len(new - known) > 4 or len(presupposed) > 1 or not all(map(str.isalpha, new)):
        return None
    if presupposed and clause and _ASSERTS.search(clause[0]):
        return None
    after = "".join(rest).strip(" ,)")
    return None if words(after) and not terms(after) else after  # "..., but they do" asserts the topic


def is_chatter(sentence: str, unframed: str, asked: Set[str]) -> bool:
    """A greeting, an offer of help, or a sentence that only points at the passages."""
    left = set(terms(unframed))
    if _COURTESY.match(unframed):
        return left <= _POLITE or (left <= _POLITE | asked and unframed.endswith("?"))
    points = left <= TALK and re.search(r"\bpassages?\b", sentence, re.IGNORECASE)
    return bool(points or _GREETING.fullmatch(unframed)) or not any(map(str.isalnum, unframed))


def introduces(line: str) -> bool:
    return bool(_INTRODUCTION.search(line))


def only_announces(line: str, asked: Set[str]) -> bool:
    """Whether a heading or lead-in says nothing but what comes next."""
    own = content(line)
    if not all(map(str.isalpha, own - asked)) or re.search(r"\b(?:not|no|never)\b|n't", line, re.IGNORECASE):
        return False
    if introduces(line):
        return not own - asked or (len(own - asked) == 1 and not _ASSERTS.search(_INTRODUCTION.sub("", line)))
    return len(own) <= line.endswith(":") and not _ASSERTS.search(line)


def is_label(line: str) -> bool:
    """Whether a heading or lead-in is a short name rather than a sentence."""
    return len(content(line)) <= 3 and not _ASSERTS.search(_INTRODUCTION.sub("", line))
