"""Turns segments into statements that stand alone, using only the segments before them."""

import re
from collections.abc import Set
from dataclasses import dataclass

from ragward.common.sentences import sentences
from ragward.guards.faithfulness import framing
from ragward.guards.faithfulness.contrasts import denies
from ragward.guards.faithfulness.markup import PLACEHOLDER, plain
from ragward.guards.faithfulness.words import terms

POINTS_BACK = re.compile(
    r"^(?:\w+, )?(?:he|she|it|they|this|these|that|those|his|her|its|their|such)\b", re.IGNORECASE
)
_RULE = re.compile(r"[\s|:-]+")
_HEADING = re.compile(r"\s*(?:#{1,6}\s|(?:\d+\.\s|[-*]\s)?\*\*[^*]+\*\*:?\s*$)")
_ITEM = re.compile(r"\s*(?:[-*+•]\s|\d{1,2}[.)]\s)")
_VERBS = "is|are|was|were|has|have|must|may|can|will|should"
_SUBJECT = re.compile(
    rf"(?!(?:You|We|I|There|If|When|To|In)\b)(?:({PLACEHOLDER.pattern})(?!')"
    rf"|((?:[\w'<>-]+ ){{1,5}}?)(?:{_VERBS})\b)"
)
_PRONOUN = re.compile(r"(He|She|It|They) (?!is (?:\w+ ){1,2}(?:to|that)\b)")
# In "Yes, if ..." the yes does not stand alone.
_PLAIN_REPLY = re.compile(
    r"(yes|no)[,!:](?!.*\b(?:if|unless|only|but|except|provided|when|once|after|long as)\b)", re.IGNORECASE
)
_YES_OR_NO = re.compile(
    rf"({_VERBS}|am|do|does|did) ((?:the|an?|my|our) \S+"
    r"|i|you|we|he|she|it|they|there|staff|<\w+>|\w+s|\S+ \S+) (.+?)\??",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    text: str  # empty if the segment asserts nothing
    lead_in: str = ""  # of the list that it is an item of
    previous: str = ""  # the sentence that it points back at
    topic: str = ""  # what its list is about: the lead-in, or the question if no lead-in names anything
    yes_or_no: str = ""  # what its opening "Yes," or "No," asserts
    is_refusal: bool = False
    heads: bool = False  # a heading, a lead-in or a table's first row
    is_label: bool = False  # a short heading, which may or may not be meant as a claim


class LineContext:
    """Follows the lines of a text, to know a list item's lead-in and a table row's columns."""

    def __init__(self) -> None:
        self.lead_in = ""  # of the segment that was read last
        self.heads = False  # whether that segment is a heading, a lead-in or a table's first row
        self.is_item = False
        self._latest_heading = ""
        self._row: list[str] = []
        self._columns: list[str] = []
        self._in_item = False

    def read(self, segment: str, line: str) -> str:
        """The plain line, with a table row spelled out under the names of its columns."""
        is_row, is_item = line.startswith("|"), bool(_ITEM.match(segment))
        self.heads = bool(_HEADING.match(segment)) or line.endswith(":") or (is_row and not self._row)
        self.is_item = is_item
        self.lead_in = self._latest_heading if is_item else ""
        if self.heads:
            self._latest_heading = line
        elif not (is_item or self._in_item):
            self._latest_heading = ""
        self._in_item = (is_item or self._in_item) and "\n" not in segment.lstrip()
        if is_row:
            return self._spell_out(line)
        self._row, self._columns = [], []
        return line

    def _spell_out(self, line: str) -> str:
        if _RULE.fullmatch(line):
            self._columns = self._row
            return ""
        self._row = [cell.strip() for cell in line.removeprefix("|").removesuffix("|").split("|")]
        if len(self._row) != len(self._columns):
            return "; ".join(filter(None, self._row))
        pairs = zip(self._columns, self._row, strict=True)
        return "; ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in pairs if cell)


class StatementReader:
    def __init__(self, question: str, known: Set[str]) -> None:
        self._question = plain(question)
        self._asked = frozenset(terms(self._question))
        self._known = known
        self._outline = LineContext()
        self._previous = ""
        self._next_number = 0
        self._denial = ""  # a lead-in such as "You must not:", which only its items complete
        self._is_denial_open = False  # nothing has followed it yet

    def read(self, segment: str) -> Statement:
        line = self._outline.read(segment, self._without_next_number(plain(segment)))
        if (word := line.rstrip(".!").lower()) in ("yes", "no"):
            return Statement(_answered(self._question, word == "yes"))
        text, is_refusal = framing.without_framing(line), False
        for _ in range(3):
            rest = framing.after_refusal(text, self._asked, self._known)
            if rest is not None:
                text, is_refusal = framing.without_framing(rest), True
        if framing.is_chatter(line, text, self._asked):
            return Statement("", is_refusal=is_refusal)
        if text.endswith(":") and denies(text) and set(terms(text)) <= {"never", "avoid"}:
            self._denial, self._is_denial_open = text, True
            return Statement("")
        lead_in = framing.without_framing(self._outline.lead_in)
        if self._is_denial_open or (lead_in and lead_in == self._denial):
            self._is_denial_open = False
            return Statement(f"{self._denial[:-1]} {text[:1].lower()}{text[1:]}", self._denial)
        if self._outline.heads or framing.introduces(text[:20]):
            # "# Refunds" names a section as "Refunds:" does; "**Refunded**" alone is an answer.
            if framing.only_announces(text + ":" * segment.startswith("#"), self._asked):
                return Statement("")
            heads = self._outline.heads
            return Statement(text, heads=heads, is_label=heads and framing.is_label(text))
        previous = self._previous if POINTS_BACK.match(text) else ""
        self._previous = with_antecedent(text, previous)
        topic = lead_in if framing.content(lead_in) else self._question if self._outline.is_item else ""
        reply = _PLAIN_REPLY.match(line)
        yes_or_no = _answered(self._question, reply[1].lower() == "yes") if reply else ""
        return Statement(self._previous, lead_in, previous, topic, yes_or_no)

    def _without_next_number(self, line: str) -> str:
        """In a list on one line ("Steps: 1. Mix 2. Bake"), an item's number ends the segment before it."""
        if line.endswith(": 1.") and framing.introduces(line.removesuffix(" 1.")):
            self._next_number = 1
        if not self._next_number or not line.endswith(ending := f" {self._next_number}."):
            return line
        self._next_number += 1
        return line.removesuffix(ending)


def as_yes_or_no(question: str) -> re.Match[str] | None:
    return _YES_OR_NO.fullmatch("".join(sentences(question, cased=False)[-1:]))


def _answered(question: str, yes: bool) -> str:
    """What a bare "Yes." or "No." asserts: "Can I go?" becomes "You can go." Empty for other questions."""
    match = as_yes_or_no(question)
    if not match:
        return ""
    verb, subject, rest = match[1].lower(), match[2], match[3]
    statement = f"{subject} {verb}{'' if yes else ' not'} {rest}."
    for mine, yours in (("I am", "you are"), ("I", "you"), ("my", "your")):
        statement = re.sub(rf"\b{mine}\b", yours, statement, flags=re.IGNORECASE)
    return statement


def with_antecedent(sentence: str, previous: str) -> str:
    """The sentence with an opening pronoun replaced by what the one before is about, where that is plain."""
    pronoun, subject = _PRONOUN.match(sentence), _SUBJECT.match(previous)
    if not pronoun or POINTS_BACK.match(previous):
        return sentence
    name = (subject[1] or subject[2].strip()) if subject else ""
    people = {found for found in PLACEHOLDER.findall(previous) if found.startswith("<PERSON_")}
    if pronoun[1] in ("He", "She") and name not in people:
        name = people.pop() if len(people) == 1 else name if name.istitle() else ""
    elif pronoun[1] == "It" and name in people:
        name = ""
    return f"{name} {sentence[pronoun.end() :]}" if name else sentence
