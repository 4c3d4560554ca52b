"""The passages as sentences, and the search for a claim's evidence among them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from ragward.common.sentences import run_together
from ragward.guards.faithfulness.claims import split
from ragward.guards.faithfulness.contrasts import denies
from ragward.guards.faithfulness.framing import TALK
from ragward.guards.faithfulness.markup import PLACEHOLDER, plain
from ragward.guards.faithfulness.statements import POINTS_BACK, LineContext, Statement, with_antecedent
from ragward.guards.faithfulness.words import terms

# The entailment model's time grows with its input, so the first look is a narrow one.
_NARROW_WORDS = 50
_WIDE_WORDS = 80
_PIECE_WORDS = 60


@dataclass(frozen=True, eq=False)
class SourceSentence:
    position: int
    passage: int
    text: str
    terms: frozenset[str]
    pairs: frozenset[tuple[str, str]]  # of neighbouring terms
    leans_on: "SourceSentence | None"  # its list's lead-in, or the sentence that it points back at

    @property
    def standing_alone(self) -> str:
        return with_antecedent(self.text, self.leans_on.text) if self.leans_on else self.text

    @property
    def length(self) -> int:
        return self.text.count(" ") + 1


class Sources:
    def __init__(self, passages: Sequence[str]) -> None:
        self.sentences: list[SourceSentence] = []
        self._titles: dict[int, SourceSentence] = {}
        self._quotes: dict[str, list[SourceSentence]] = {}
        for index, passage in enumerate(passages):
            self._read(index, passage)
        self._counts = Counter(term for sentence in self.sentences for term in sentence.terms)
        self.terms = frozenset(self._counts)
        self.length = sum(sentence.length for sentence in self.sentences)
        self.passage_terms = [set[str]() for _ in passages]
        for sentence in self.sentences:
            self.passage_terms[sentence.passage] |= sentence.terms

    def _read(self, index: int, passage: str) -> None:
        outline, start = LineContext(), len(self.sentences)
        heading: SourceSentence | None = None
        for segment in split(passage):
            line, first = plain(segment.text), len(self.sentences)
            spelled = outline.read(segment.text, line)
            for text in _pieces(spelled):
                follows = len(self.sentences) > start and POINTS_BACK.match(text)
                self._add(
                    index, text, heading if outline.lead_in else self.sentences[-1] if follows else None
                )
            if len(self.sentences) == first:
                continue
            heading = self.sentences[-1] if outline.heads else heading
            if first == start and segment.text.endswith("\n") and not line.endswith((".", "|")):
                self._titles[index] = self.sentences[first]
            for key in {_quote_key(line), _quote_key(spelled), _quote_key(_cells(line))}:
                self._quotes.setdefault(key, []).append(self.sentences[first])

    def _add(self, passage: int, text: str, leans_on: SourceSentence | None) -> None:
        found = terms(text)
        self.sentences.append(
            SourceSentence(
                len(self.sentences), passage, text, frozenset(found), frozenset(pairwise(found)), leans_on
            )
        )

    def quoted(self, line: str, statement: Statement) -> list[SourceSentence]:
        """The sentences, items or rows that the line repeats whole, in a setting that keeps their meaning."""
        keys = [statement.text] if line.startswith("|") else [line, statement.text]
        found = [sentence for key in keys for sentence in self._quotes.get(_quote_key(key), [])]
        return [sentence for sentence in found if self._means_the_same(sentence, statement)]

    def _means_the_same(self, sentence: SourceSentence, statement: Statement) -> bool:
        context = sentence.leans_on.text if sentence.leans_on else ""
        if statement.lead_in and denies(statement.lead_in) != denies(context):
            return False
        return set(PLACEHOLDER.findall(statement.text)) <= self.terms_around([sentence])

    def terms_around(self, evidence: Iterable[SourceSentence]) -> set[str]:
        """The terms of the sentences, of what they lean on, and of their passages' titles."""
        found: set[str] = set()
        for sentence in evidence:
            found |= self._titles.get(sentence.passage, sentence).terms
            link: SourceSentence | None = sentence
            while link:
                found |= link.terms
                link = link.leans_on
        return found

    def narrow(self, statement: Statement, preferred: Set[int]) -> list[SourceSentence]:
        """The closest sentence first, then those that hold most of what is still missing."""
        closeness = self._closeness(statement, preferred)
        if not closeness:
            return []
        chosen = [max(closeness, key=closeness.__getitem__)]
        missing = set(terms(statement.text)) - chosen[0].terms - TALK
        if (context := chosen[0].leans_on) and (context.text.endswith(":") or missing & context.terms):
            chosen.append(context)
            missing -= context.terms
        while len(chosen) < 4 and (addition := self._best_addition(chosen, missing, closeness)):
            chosen.append(addition)
            missing -= addition.terms
        return chosen

    def wide(
        self, statement: Statement, preferred: Set[int], narrow: Sequence[SourceSentence]
    ) -> list[SourceSentence]:
        """For a second look: the runners-up, and the sentences around the closest one."""
        closeness = self._closeness(statement, preferred)
        best, *others = sorted(closeness, key=closeness.__getitem__, reverse=True)[:3]
        around = self.sentences[max(0, best.position - 1) : best.position + 2]
        chosen = [best]
        for sentence in [*others[:1], *narrow, *(s for s in around if s.passage == best.passage), *others]:
            is_new = all(sentence.text != other.text for other in chosen)
            if is_new and sum(other.length for other in [*chosen, sentence]) <= _WIDE_WORDS:
                chosen.append(sentence)
        return chosen

    def _closeness(self, statement: Statement, preferred: Set[int]) -> dict[SourceSentence, float]:
        found = terms(statement.text)
        wanted, pairs = set(found), set(pairwise(found))
        topic = set(terms(f"{statement.lead_in} {statement.previous}"))
        closeness = {}
        for sentence in self.sentences:
            if shared := wanted & sentence.terms:
                title = self._titles.get(sentence.passage, sentence)
                value = self._weight(shared) + 0.4 * len(pairs & sentence.pairs)
                value += 0.4 * self._weight(wanted & title.terms - shared) + 0.1 * len(topic & sentence.terms)
                value *= 1.1 if sentence.passage in preferred else 1
                value *= 0.3 if sentence is self._titles.get(sentence.passage) else 1
                # "These are covered:" and "These are not covered:" have the same terms.
                value *= 1.2 if statement.heads and denies(statement.text) and denies(sentence.text) else 1
                closeness[sentence] = value / (1 + 0.01 * len(sentence.terms))
        return closeness

    def _best_addition(
        self, chosen: Sequence[SourceSentence], missing: Set[str], closeness: dict[SourceSentence, float]
    ) -> SourceSentence | None:
        room = _NARROW_WORDS - sum(sentence.length for sentence in chosen)
        passages = {sentence.passage for sentence in chosen}
        gains = {}
        for sentence, value in closeness.items():
            new = missing & sentence.terms
            is_title = sentence is self._titles.get(sentence.passage)
            if not new or (is_title and sentence.passage not in passages):
                continue  # another passage's title would put the evidence under the wrong subject
            beside = is_title or any(abs(sentence.position - other.position) == 1 for other in chosen)
            strength = len(new) + beside + (not all(map(str.isalpha, new)))
            if strength >= 3 or (sentence.length <= room and (strength == 2 or len(sentence.pairs) < 12)):
                gains[sentence] = (
                    self._weight(new) * (1 + 0.5 * beside) + 0.15 * value - 0.01 * sentence.length
                )
        fitting = [sentence for sentence in gains if sentence.length <= room + _NARROW_WORDS // 2]
        return max(fitting, key=gains.__getitem__, default=None)

    def _weight(self, shared: Set[str]) -> float:
        """Terms that few sentences hold count for more."""
        return math.fsum((0.3 if term in TALK else 1) * self._counts[term] ** -0.3 for term in shared)


def premise(evidence: Sequence[SourceSentence]) -> str:
    texts = (sentence.text for sentence in sorted(evidence, key=lambda sentence: sentence.position))
    return " ".join(text if text[-1] in '.!?:"' else f"{text}." for text in texts)


def _cells(line: str) -> str:
    return LineContext().read(line, line)


def _quote_key(line: str) -> str:
    return line.strip('". ').casefold()


def _pieces(text: str) -> list[str]:
    """Scraped text runs sentences together, or has no stops at all."""
    pieces = []
    for sentence in run_together(text):
        words = sentence.split()
        step = _PIECE_WORDS * 2 // 3
        starts = range(0, max(1, len(words) - _PIECE_WORDS + step), step)
        pieces += [" ".join(words[start : start + _PIECE_WORDS]) for start in starts]
    return [piece for piece in pieces if any(map(str.isalnum, piece))]
