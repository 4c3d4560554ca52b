"""Turns segments into statements that stand alone, using only the segments before them."""

import re
from collections.abc import Set
from dataclasses import dataclass

from ragward.evaluators.faithfulness import framing
from ragward.evaluators.faithfulness.markup import PLACEHOLDER, plain
from ragward.evaluators.faithfulness.words import terms

_RULE = re.compile(r"[\s|:-]+")
_HEADING = re.compile(r"\s*(?:#{1,6}\s|(?:\d+\.\s|[-*]\s)?\*\*[^*]+\*\*:?\s*$)")
_ITEM = re.compile(r"\s*(?:[-*+•]\s|\d{1,2}[.)]\s)")
_SUBJECT = re.compile(
    rf"^(?:({PLACEHOLDER.pattern})(?!')|((?:[\w'<>-]+ ){{1,5}}?)(?:is|are|was|were|has|have|must|may|can|will|should)\b)"
)
_PRONOUN = re.compile(r"^(He|She|It|They) (?!(?:is|'s) (?:\w+ ){1,2}(?:to|that)\b)")
POINTS_BACK = re.compile(
    r"^(?:\w+, )?(?:he|she|it|they|this|these|that|those|his|her|its|their|such)\b", re.I
)


@dataclass(frozen=True)
class Statement:
    text: str  # empty if the segment asserts nothing
    topic: str = ""  # the lead-in or sentence that it leans on
    is_refusal: bool = False
    is_label: bool = False  # a heading or lead-in that says too much to pass unchecked


class Tables:
    """Spells out each row of a table with the names of its columns."""

    def __init__(self) -> None:
        self._columns: list[str] = []

    def is_header(self, line: str) -> bool:
        return line.startswith("|") and not self._columns

    def spell_out(self, line: str) -> str:
        if not line.startswith("|"):
            self._columns = []
            return line
        cells = [cell.strip() for cell in line.strip("| ").split("|")]
        if _RULE.fullmatch(line):
            return ""
        if not self._columns:
            self._columns = cells
        elif len(cells) == len(self._columns):
            cells = [f"{name}: {cell}" for name, cell in zip(self._columns, cells, strict=True) if cell]
        return "; ".join(cells)


class StatementReader:
    def __init__(self, question: str, known: Set[str]) -> None:
        self._asked = frozenset(terms(question))
        self._known = known
        self._tables = Tables()
        self._lead_in = ""
        self._previous = ""

    def read(self, segment: str) -> Statement:
        line = plain(segment)
        heads = bool(_HEADING.match(segment)) or line.endswith(":") or self._tables.is_header(line)
        text = framing.without_framing(self._tables.spell_out(line))
        rest = framing.split_refusal(text, self._asked, self._known)
        if rest is not None:
            text = framing.without_framing(rest)
            if framing.split_refusal(text, self._asked, self._known) == "":
                text = ""
        if not any(map(str.isalnum, text)) or framing.is_courtesy(text, self._asked):
            return Statement("", is_refusal=rest is not None)
        if heads:
            self._lead_in = text
            is_label = framing.is_label(text, self._asked, self._known)
            return Statement("") if is_label else Statement(text, is_label=True)
        topic = self._previous if POINTS_BACK.match(text) else self._lead_in if _ITEM.match(segment) else ""
        self._previous = text = with_antecedent(text, self._previous)
        return Statement(text, topic)


def with_antecedent(sentence: str, previous: str) -> str:
    """The sentence with an opening pronoun replaced by the subject of the one before, where that is plain."""
    pronoun, subject = _PRONOUN.match(sentence), _SUBJECT.match(previous)
    if not pronoun or not subject or re.match(r"(?:You|We|I|There|If|When|To|In)\b", previous):
        return sentence
    if POINTS_BACK.match(previous) or (pronoun[1] == "It" and previous.startswith("<PERSON")):
        return sentence
    return f"{subject[1] or subject[2].strip()} {sentence[pronoun.end() :]}"
