"""The passages as sentences, and the search for a claim's evidence among them."""

import math
import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from ragward.evaluators.faithfulness.claims import split
from ragward.evaluators.faithfulness.markup import plain
from ragward.evaluators.faithfulness.statements import POINTS_BACK, Statement, Tables
from ragward.evaluators.faithfulness.words import terms

MOST_SENTENCES = 4
PREMISE_WORDS = 90  # the entailment model's time grows with its input
_PIECE_WORDS = 70


@dataclass(frozen=True)
class Sentence:
    position: int
    passage: int
    text: str
    terms: frozenset[str]
    heading: frozenset[str]  # the terms of its passage's "Title > Heading" line


class Sources:
    def __init__(self, passages: Sequence[str]) -> None:
        self.sentences: list[Sentence] = []
        self.headings = [_heading(passage) for passage in passages]
        self._quotes: dict[str, list[Sentence]] = {}
        for index, passage in enumerate(passages):
            self._read(index, passage)
        self.text = " ".join(sentence.text for sentence in self.sentences)
        self._counts = Counter(term for sentence in self.sentences for term in sentence.terms)
        self.terms = frozenset(self._counts)

    def _read(self, index: int, passage: str) -> None:
        tables, heading = Tables(), frozenset(terms(self.headings[index]))
        for segment in split(passage):
            line = plain(segment.text)
            first = len(self.sentences)
            for text in _pieces(tables.spell_out(line)):
                self.sentences.append(
                    Sentence(len(self.sentences), index, text, frozenset(terms(text)), heading)
                )
            self._quotes.setdefault(_quote_key(line), []).extend(self.sentences[first:])

    def quoted(self, segment: str) -> list[Sentence]:
        """The whole sentences, list items or rows that say just what the segment says."""
        return self._quotes.get(_quote_key(plain(segment)), [])

    def weight(self, wanted: Set[str]) -> float:
        """Terms that few sentences hold count for more."""
        return math.fsum(1 / math.sqrt(self._counts[term] or 1) for term in wanted)

    def evidence(self, statement: Statement, preferred: Set[int] = frozenset()) -> list[Sentence]:
        """The closest sentence first, then those that hold most of what is still missing."""
        wanted, topic = frozenset(terms(statement.text)), frozenset(terms(statement.topic))
        missing, room = wanted, PREMISE_WORDS
        chosen: list[Sentence] = []

        def gain(sentence: Sentence) -> float:
            beside = any(abs(sentence.position - other.position) == 1 for other in chosen)
            return (
                self.weight(missing & sentence.terms) * (1.5 if beside else 1)
                + 0.3 * self.weight(missing & sentence.heading - sentence.terms)
                + 0.15 * self.weight(wanted & sentence.terms)
                + 0.1 * self.weight(topic & sentence.terms)
                + 0.01 * (sentence.passage in preferred)
                - 0.005 * len(sentence.terms)
            )

        while len(chosen) < MOST_SENTENCES:
            useful = [s for s in self.sentences if missing & s.terms and s.text.count(" ") < room]
            if not useful:
                break
            chosen.append(best := max(useful, key=gain))
            missing, room = missing - best.terms, room - best.text.count(" ") - 1
        return self._with_antecedent(chosen)

    def _with_antecedent(self, chosen: list[Sentence]) -> list[Sentence]:
        if chosen and chosen[0].position and POINTS_BACK.match(chosen[0].text):
            before = self.sentences[chosen[0].position - 1]
            if before.passage == chosen[0].passage and before not in chosen:
                return [*chosen, before]
        return chosen


def premise(evidence: Sequence[Sentence]) -> str:
    texts = (sentence.text for sentence in sorted(evidence, key=lambda sentence: sentence.position))
    return " ".join(text if text[-1] in '.!?:"' else f"{text}." for text in texts)


def _heading(passage: str) -> str:
    first, _, rest = passage.strip().partition("\n")
    return plain(first) if rest and len(first) < 300 and not first.rstrip().endswith(".") else ""


def _quote_key(line: str) -> str:
    return re.sub(r" ?\| ?", "|", line).strip('"|. ')


def _pieces(text: str) -> list[str]:
    """Scraped text runs sentences together, or has no stops at all."""
    pieces = []
    for sentence in re.split(r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]|\d+ +[A-Z])", text):
        words = sentence.split()
        step = _PIECE_WORDS * 2 // 3
        starts = range(0, max(1, len(words) - _PIECE_WORDS + step), step)
        pieces += [" ".join(words[start : start + _PIECE_WORDS]) for start in starts]
    return [piece for piece in pieces if any(map(str.isalnum, piece))]
