"""What kind of question was asked. The cues are English; a question in another language counts as open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ragward.guards.faithfulness.words import FUNCTION_WORDS, words
from ragward.stores.terms import stems

_FEW_STEMS = 3
_MOST_TOPIC_WORDS = 12
_POINTS_BACK = re.compile(
    r"\b(?:its?|they|them|their|he|him|his|she|her|this|that|these|those|(?:what|how) about|else)\b", re.I
)
_ASKS_FOR_FACT = re.compile(r"\b(?:what|which|who|whom|whose|when|where|how)\b", re.I)
_IS_OPEN = re.compile(
    r"\b(?:i|me|my|we|our|you|your|why|differences?|how (?:do|does|can|to|should|is|are))\b", re.I
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z\d][\w.,]+")
_ASKS_FOR_STEPS = re.compile(r"\b(?:how (?:do|can|should|to)|steps|process|procedure)\b", re.I)


@dataclass(frozen=True)
class Inquiry:
    text: str
    stems: frozenset[str]
    topic: str  # the words of earlier turns, if the question may lean on them

    @classmethod
    def of(cls, question: str, history: Sequence[str]) -> "Inquiry":
        asked = frozenset(stems(question))
        leans = len(asked) <= _FEW_STEMS or (len(asked) <= 2 * _FEW_STEMS and _POINTS_BACK.search(question))
        return cls(question, asked, _topic(history) if leans else "")

    @property
    def in_context(self) -> str:
        """Earlier turns are added as bare words, or their own answers would match best."""
        return f"{self.topic}: {self.text}"

    @property
    def wants_fact(self) -> bool:
        """A who, what or when about some third thing, which a few words of a sentence would answer."""
        is_specific = len(self.stems) >= _FEW_STEMS and not self.topic
        return is_specific and bool(_ASKS_FOR_FACT.search(self.text)) and not _IS_OPEN.search(self.text)

    @property
    def names(self) -> frozenset[str]:
        """The stems of the names and numbers in it, which an answer's passage seldom words differently."""
        return frozenset(stem for name in _NAME.findall(self.text) for stem in stems(name)) & self.stems

    @property
    def wants_steps(self) -> bool:
        return bool(_ASKS_FOR_STEPS.search(self.text))


def _topic(history: Sequence[str]) -> str:
    """Back to the latest turn that named its subject."""
    found: list[str] = []
    for turn in reversed(history):
        content = [word for word in words(turn) if word not in FUNCTION_WORDS]
        found[:0] = content
        if len(found) >= _MOST_TOPIC_WORDS or (len(content) > 1 and not _POINTS_BACK.search(turn)):
            break
    return " ".join(list(dict.fromkeys(found))[-_MOST_TOPIC_WORDS:])
