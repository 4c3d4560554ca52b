"""A question as the single questions that it stands for. The cues are English."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ragward.guards.pii.spans import MarkedText

MOST_PARTS = 3

_WH = r"(?:what|which|who|whose|when|where|why|how)(?:['’]?s)?"
_AUXILIARY = r"(?:do|does|did|is|are|can|could|will|would|should|must|may)"
_ASKS = rf"(?:{_WH}|does|{_AUXILIARY} (?:i|we|you|he|she|it|they|there|that|my|our|the|an?))\b"
_OPENS_QUESTION = re.compile(rf"(?:^|[.,:!] )(?:{_WH}|{_AUXILIARY})\b \w+\W+\w", re.I)
_JOINT = re.compile(
    rf"(?<=\?)\s+(?:(?:and|also),? )*(?=(?:{_WH}|{_AUXILIARY})\b)|[,;]? (?:(?:and|also|plus),? )+(?={_ASKS})",
    re.I,
)
_PERSONAL_PRONOUN = re.compile(r"\b(?:(s?he|him|her(?=\W*$))|hers?|his)\b", re.I)


def parts(question: MarkedText) -> list[MarkedText]:
    """ "When and where is it?" is one question; "When is it, and who goes?" is two."""
    bounds = [0]
    for joint in _JOINT.finditer(question.text):
        is_whole = _OPENS_QUESTION.search(question.text[bounds[-1] : joint.start()])
        if is_whole and len(bounds) < 2 * MOST_PARTS - 1 and not question.spans_within(*joint.span()):
            bounds += joint.span()
    return [question.slice(*span) for span in list(pairwise([*bounds, len(question.text)]))[::2]]


def with_person(question: MarkedText, history: Sequence[MarkedText]) -> MarkedText:
    """ "Her" becomes the person who was named last."""
    named = [turn.slice(it.start, it.end) for turn in history for it in turn.spans if it.type == "PERSON"]
    pronoun = _PERSONAL_PRONOUN.search(question.text)
    if not (named and pronoun) or any(span.start < pronoun.end() for span in question.spans):
        return question
    before, after = question.slice(0, pronoun.start()), question.slice(pronoun.end(), len(question.text))
    return MarkedText.join("", [before, named[-1], MarkedText("" if pronoun[1] else "'s"), after])
