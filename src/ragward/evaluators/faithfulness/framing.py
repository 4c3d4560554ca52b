"""Tells what a sentence asserts from the talk around it."""

import re
from collections.abc import Set

from ragward.evaluators.faithfulness.words import terms

_ADJECTIVES = (
    r"(?:(?:the|these|this|those|your|my|all|both|given|provided|available|above|retrieved|three|two) )*"
)
_NOUN = r"(?:passages?|sources?|documents?|documentation|contexts?|texts?|information|articles?|excerpts?)"
_NUMBERS = r"(?: \d{1,2}(?:(?:,| and|, and| &) (?:passage )?\d{1,2})*\b)?"
_SOURCE = (
    rf"\b{_ADJECTIVES}{_NOUN}\b{_NUMBERS}(?: (?:you )?(?:provided|given|above|available))?"
    rf"(?: in {_ADJECTIVES}{_NOUN}\b{_NUMBERS})?"
)
_SAYS = r"(?:state|say|mention|suggest|indicate|note|explain|describe|show|recommend|highlight|report|discuss)(?:e?s)?"
_FRAME = re.compile(
    rf"\(?\b(?:according to|based (?:solely )?on|as per|as (?:\w+ed|seen|shown) (?:in|by)) {_SOURCE}\)?,?"
    rf"|^(?:in|from|per) {_SOURCE},|^{_SOURCE} (?:also )?{_SAYS}\b(?: that)?:?"
    r"|\(?\b(?:(?:in|from|see|refer to) )?passages? \d(?:(?:,| and|, and| &) (?:passage )?\d)*\b[):]?"
    r"|^(?:sure|certainly|of course|okay|yes|no|in summary|in conclusion|in short|to summari[sz]e|overall|however"
    r"|additionally|in addition|therefore|unfortunately|also|note|answer|summary|so)(?:[,!:]|\s[-–—])"
    r"|^(?:i'm|i am) (?:sorry|afraid),?(?: but)?|^(?:i apologi[sz]e|sorry),?(?: but)?"
    r"|^(?:please note|note|keep in mind|it(?: i|')s (?:also )?(?:important to note|worth noting)) that",
    re.IGNORECASE,
)
_TELL = (
    r"(?:\w+ly )?(?:say|state|mention|provide|contain|specify|include|cover|address|give|offer|answer|discuss|explain"
    r"|describe|have|indicate|list|detail)\b"
)
_REFUSAL = re.compile(
    r"^(?:(?:i|we)(?:'m| am| are| was)? ?(?:do not|don't|did not|didn't|cannot|can't|can not|could not|couldn't"
    r"|unable to|not able to) (?:\w+ly )?(?:find|answer|know|have|provide|determine|say|tell|see|give|confirm|help)\b"
    r"|i have no (?:\w+ )?(?:information|details)|(?:it is )?(?:unable|not possible) to (?:answer|determine|provide)"
    rf"|(?:{_SOURCE}|it|they) (?:do|does|did)(?: not|n't) (?=say|mention|specify|state|explicitly)"
    rf"|{_SOURCE} (?:(?:do|does|did)(?: not|n't) {_TELL}|(?:\w+ )?no (?:\w+ )?(?:information|mention|details?))"
    rf"|(?:none|neither) of {_SOURCE} \w+"
    r"|there(?: is| are|'s)(?: no| not enough|n't any|n't enough| not any| insufficient) (?:\w+ )?"
    r"(?:information|mention|details?)|no (?:\w+ )?information (?:is |was )?(?:provided|given|available|found))"
    rf"|\b(?:is|are)(?: not|n't) (?:\w+ly )?(?:mentioned|provided|specified|stated|given|covered) (?:in|by) {_SOURCE}",
    re.IGNORECASE,
)
_NEW_CLAUSE = re.compile(
    r"[;:—(]|\s[-–]\s|,? \b(?:but|however|although|though|because|since|yet|except|other than|beyond)\b,?"
    r"|, (?:which|who|so|as|and (?=it|they|you|the))",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(
    r"^(?:here(?:'s| is| are)|below (?:is|are)|the following)\b|\b(?:as follows|the following|these steps|steps below)\b"
    r"|^to .*\b(?:you can|you (?:will )?need|follow)|\b(?:are|is|include|includes|including|by|steps|can|should):$",
    re.IGNORECASE,
)
ASSERTS = re.compile(
    r"\b(?:is|are|was|were|has|have|had|must|may|can|cannot|will|shall|should|gets?|not|no|never)\b|n't\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"^(?:(?:i )?hope (?:this|that)|(?:please )?let me know|(?:please )?feel free|if you (?:have|need|can|could|would)"
    r"|thanks?\b|you're welcome|(?:i'm|i am|i'd be|i would be|i'll be) (?:happy|glad)|i can (?:help|answer)|good luck"
    r"|(?:is there|do you have|would you like|could you|can you|how can i)\b|please (?:provide|clarify|rephrase)"
    r"|(?:hello|hi|sure|certainly|of course|okay|enjoy|great question|that's it)\b)",
    re.IGNORECASE,
)
# Words about the conversation itself, which no passage is expected to hold.
TALK = frozenset(
    terms(
        """answer question passage source document context text information provided given based according following
        follow step summary summarize brief briefly concise word detail specific specifically mention mentioned
        overview conclusion introduction instruction note tip example key main point several various few way method
        option list below above include including need needed know let help helpful hope please feel free ask further
        more else anything additional happy glad assist assistance thank welcome sure certainly course okay hello hi
        good luck great enjoy clarify clarification rephrase sorry unable enough find found regarding related relevant
        exact explicitly directly clear say state specify contain cover address discuss explain describe determine
        access moment currently topic request able possible use try general today reference difference between"""
    )
)


def without_framing(sentence: str) -> str:
    for _ in range(4):  # as in "Yes, according to the sources, ..."
        sentence = _FRAME.sub("", sentence).strip(" ,")
    return sentence


def split_refusal(sentence: str, asked: Set[str], known: Set[str]) -> str | None:
    """What follows a statement that the passages are silent, or None if the sentence makes no such statement.

    The thing that was not found must be named mostly in the words of the question or the passages.
    """
    refusal, *rest = _NEW_CLAUSE.split(sentence, maxsplit=1)
    match = _REFUSAL.search(refusal)
    if not match:
        return None
    topic = refusal[: match.start()] + refusal[match.end() :]
    new = set(terms(topic)) - TALK - asked
    states_a_fact = re.search(r"\b(?:that|why)\b", topic) and ASSERTS.search(topic)
    if len(new - known) > 3 or any(not term.isalpha() for term in new) or (states_a_fact and new):
        return None
    return "".join(rest).strip(" ,)")


def is_courtesy(sentence: str, asked: Set[str]) -> bool:
    left = set(terms(sentence)) - TALK
    if _COURTESY.match(sentence):
        return not left or (left <= asked and sentence.endswith("?"))
    return not left and not ASSERTS.search(sentence) and len(set(terms(sentence))) < 2


def is_label(sentence: str, asked: Set[str], known: Set[str]) -> bool:
    """Whether a heading or lead-in only names what follows, in words that the question or the passages use."""
    new = set(terms(sentence)) - TALK - asked
    if introduction := _INTRODUCTION.search(sentence):
        rest = sentence[: introduction.start()] + " " + sentence[introduction.end() :]
        if not new and not re.search(r"\b(?:not|no|never)\b|n't", rest):
            return True
        sentence = rest
    return new <= known and len(new) <= 3 and all(map(str.isalpha, new)) and not ASSERTS.search(sentence)
