"""A question as the local models read it. The cues are English."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ragward.common.language import ENGLISH
from ragward.guards.pii.spans import MarkedText
from ragward.stores.nodes import Node
from ragward.stores.retrieval.codes import are_alike, codes, has_code
from ragward.stores.terms import content_words, stems

_FEW_STEMS = 3
_MOST_TOPIC_WORDS = 12
_POINTS_BACK = re.compile(
    r"\b(?:its?|they|them|their|he|him|his|she|her|this|that|these|those|(?:what|how) about|else)\b", re.I
)
# Not the "it" of "is it safe to", nor the "this" of "this year".
_PRONOUN = re.compile(
    r"\b(?:(?-i:[Ii]t)(?!(?:['’]s)? (?:\w+ ){1,2}(?:to|if|that|for)\b)|its|they|them|their"
    r"|(?:this|that|these|those|one)(?=\W*$| (?:be|take|cost|mean|work|last|apply)\b))\b",
    re.I,
)
# What a turn asks of its subject: in "How do I reset my password?" the subject is the password.
_FRAME = re.compile(
    r"\bhow (?:long|much|many|often|soon)\b|\b(?:i|we) (?:(?:have|need|want) to )?\w+|\breally\b", re.I
)
_NAMES_A_THING = re.compile(r"\b(?:my|our|an?|the) ", re.I)
_ASKS_FOR_FACT = re.compile(r"\b(?:what|which|who|whom|whose|when|where|how)\b", re.I)
_IS_OPEN = re.compile(
    r"\b(?:i|me|my|we|our|you|your|why|differences?|how (?:do|does|can|to|should|is|are))\b", re.I
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z\d][\w.,]+")
_ASKS_FOR_STEPS = re.compile(r"\b(?:how (?:do|can|should|to)|steps|process|procedure)\b", re.I)


@dataclass(frozen=True)
class Inquiry:
    text: str
    topic: str = ""  # the words of earlier turns, if the question may lean on them
    people: tuple[str, ...] = ()
    language: str = ENGLISH

    @classmethod
    def of(
        cls, question: str, history: Sequence[str] = (), people: Sequence[str] = (), language: str = ENGLISH
    ) -> "Inquiry":
        count = len(set(stems(question, language))) // (4 if language == "zh" else 1)  # its terms overlap
        leans = count <= _FEW_STEMS or (count <= 2 * _FEW_STEMS and _POINTS_BACK.search(question))
        return cls(
            question, _topic(history, language) if leans and not people else "", tuple(people), language
        )

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stems(self.text, self.language))

    @cached_property
    def in_context(self) -> str:
        """With the topic in place of a pronoun, or in front. Whole turns would match their own answers."""
        if self.pronoun:
            return self.text[: self.pronoun.start()] + self.topic + self.text[self.pronoun.end() :]
        return f"{self.topic}: {self.text}" if self.topic else self.text

    @cached_property
    def pronoun(self) -> re.Match[str] | None:
        """One that stands for the topic, as nothing before it could be meant."""
        found = _PRONOUN.search(self.text) if self.topic else None
        return found if found and not _NAMES_A_THING.search(self.text, 0, found.start()) else None

    @property
    def wants_fact(self) -> bool:
        """A who, what or when about some third thing, which a few words of a sentence would answer."""
        is_specific = len(self.stems) >= _FEW_STEMS and not self.topic
        return is_specific and bool(_ASKS_FOR_FACT.search(self.text)) and not _IS_OPEN.search(self.text)

    @property
    def names(self) -> frozenset[str]:
        """The stems of the names and numbers in it, which an answer's passage seldom words differently."""
        # In "Is the rate 60p?" the number is what is in doubt.
        names = (it for it in _NAME.findall(self.text) if it[0].isalpha() or _ASKS_FOR_FACT.search(self.text))
        return frozenset(stem for name in names for stem in stems(name)) & self.stems

    @property
    def wants_steps(self) -> bool:
        return bool(_ASKS_FOR_STEPS.search(self.text))

    def candidates(self, nodes: Sequence[Node]) -> list[Node]:
        return [it for it in nodes if not self.is_about_another(MarkedText.join("\n", it.parts), it.hidden)]

    def is_about_another(self, passage: MarkedText, hidden: frozenset[str]) -> bool:
        """It has none of the codes that were asked about, but others like them; or the same of people.

        To a model, ZX4471B is nearly ZX4472B, and one row of a staff list is nearly the next.
        """
        text, asked = passage.hiding(hidden), codes(self.text) or codes(self.topic)
        if asked and not any(has_code(text, code) for code in asked):
            return any(are_alike(code, other) for code in asked for other in codes(text))
        named = [passage.slice(it.start, it.end) for it in passage.spans if it.type == "PERSON"]
        # A name in another script may be the same person's.
        named = [it for it in named if _is_han(it.hiding(hidden)) in map(_is_han, self.people)]
        if not (self.people and named):
            return False
        words, others = set(stems(text)), [set(stems(name.hiding(hidden))) for name in named]
        wanted = [set(stems(person)) for person in self.people]
        return not any(name <= words or any(other <= name for other in others) for name in wanted)


def _is_han(name: str) -> bool:
    return bool(re.search("[\u4e00-\u9fff]", name))


def _topic(history: Sequence[str], language: str) -> str:
    """Back to the latest turn that named its subject."""
    found: list[str] = []
    for turn in reversed(history):
        found[:0] = content_words(_FRAME.sub("", turn), language) or content_words(turn, language)
        is_leaning = _POINTS_BACK.search(turn) or not content_words(_FRAME.sub("", turn))
        if len(found) >= _MOST_TOPIC_WORDS or (len(found) > 0 and not is_leaning):
            break
    return " ".join(list(dict.fromkeys(found))[-_MOST_TOPIC_WORDS:])
