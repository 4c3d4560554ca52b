"""The passages as sentences: where a quote stands, what it needs beside it, and a search by words."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from ragward.common.sentences import run_together
from ragward.guards.faithfulness.claims import split
from ragward.guards.faithfulness.markup import OWN, plain
from ragward.guards.faithfulness.outline import Outline
from ragward.guards.faithfulness.statements import POINTS_BACK
from ragward.guards.faithfulness.words import terms, words

_EVIDENCE_WORDS = 60  # the entailment model's time grows with its input
_PIECE_WORDS = 60
_MOST_QUOTED = 8
_TITLE = re.compile(r"[^\W\d](?:(?![.!?] )[^|]){0,100}[^.:!|。]")
_FOLLOWS = re.compile(rf"{POINTS_BACK.pattern}|\w+ (?:this|that|these|those)\b", re.IGNORECASE)
_EXCEPTION = re.compile(
    r"(?:however|but|except|unless|otherwise|only|th(?:is|at|ese) (?:\w+ ){0,2}(?:not|only)|exceptions?)\b",
    re.IGNORECASE,
)


@dataclass(eq=False)
class SourceSentence:
    position: int
    passage: int
    text: str
    written: str = ""  # as the passage has it; empty for a heading
    leans_on: "SourceSentence | None" = None  # its list's lead-in, or the sentence that it points back at
    headings: "tuple[SourceSentence, ...]" = ()  # the nearest last

    def __post_init__(self) -> None:
        self.terms, self.length = frozenset(terms(self.text)), self.text.count(" ") + 1
        self.pairs = _pairs(plain(self.written) if self.written.startswith("|") else self.text)


Run = Sequence[SourceSentence]


class Sources:
    def __init__(self, passages: Sequence[str]) -> None:
        self.sentences: list[SourceSentence] = []
        self._copies: dict[str, list[SourceSentence]] = {}
        for index, passage in enumerate(passages):
            self._read(index, passage)
        self._counts = Counter(term for sentence in self.sentences for term in sentence.terms)
        self.terms = frozenset(self._counts)
        self.is_short = sum(it.length for it in self.sentences) <= 2 * _EVIDENCE_WORDS  # a search cannot miss

    def _read(self, index: int, passage: str) -> None:
        found, outline, start, lead_in = self.sentences, Outline(), len(self.sentences), None
        title, _, body = passage.partition("\n")
        if body.strip() and (" > " in title or _TITLE.fullmatch(title)) and not body[0].islower():
            found += [SourceSentence(n, index, plain(it)) for n, it in enumerate(title.split(" > "), start)]
            passage = body
        headings = tuple(found[start:])
        for segment in split(passage):
            line, first = plain(segment.text), len(found)
            spelled, written = outline.read(segment.text, line), segment.text.replace(OWN, "").strip()
            if written.startswith("#"):
                found += (headings := (SourceSentence(first, index, line),))
            for text in (pieces := [] if written.startswith("#") else _pieces(spelled)):
                before = found[-1] if len(found) > start and _FOLLOWS.match(text) else None
                as_written, leans_on = (
                    text if pieces[1:] else written,
                    lead_in if outline.is_led_in else before,
                )
                found.append(SourceSentence(len(found), index, text, as_written, leans_on, headings))
            if len(found) > first:
                lead_in = found[-1] if outline.heads else lead_in
                for key in {_key(line), _key(spelled), _key(Outline().read(line, line))}:
                    self._copies.setdefault(key, []).append(found[first])

    def copies_of(self, line: str) -> Run:
        """The sentences, items or rows that the line repeats whole."""
        return self._copies.get(_key(line), [])

    def quoted(self, quotes: Sequence[str], wanted: Set[str], preferred: Set[int]) -> Run:
        """The sentences that hold the quotes. Of several places, the one with most of the `wanted` terms.

        Writers drop or change a word. What is judged is the source's own sentence, so that does no harm.
        """
        found: list[SourceSentence] = []
        for quote in [part for it in quotes for part in re.split(r"\.\.\.|…", plain(it))][:_MOST_QUOTED]:
            pairs = {pair for pair in _pairs(quote) if pair[1] or len(words(quote)) == 1}
            runs = [self._holding(pairs, sentence) for sentence in self.sentences if pairs & sentence.pairs]
            ranks = [
                (n, -len(run), len(wanted & terms_around(run)), run[0].passage in preferred)
                for n, run in runs
            ]
            if ranks and max(ranks)[0] >= min(len(pairs), max(2, len(pairs) / 2)):
                found += runs[ranks.index(max(ranks))][1]
        return found[:_MOST_QUOTED]

    def _holding(self, pairs: Set[tuple[str, str]], first: SourceSentence) -> tuple[int, Run]:
        """The sentences from this one on that each hold more of a quote, and how much they hold."""
        run, left = [first], pairs - first.pairs
        for other in self.sentences[first.position + 1 : first.position + _MOST_QUOTED]:
            seam = set(zip(words(run[-1].text)[-1:], words(other.text), strict=False))
            if other.passage != first.passage or not (left & seam or len(left & other.pairs) > 1):
                break
            run, left = [*run, other], left - other.pairs - seam
        return len(pairs) - len(left), run

    def widened(self, core: Run, wanted: set[str]) -> Run:
        """With each sentence's heading, its lead-in or antecedent, and an exception that follows it."""
        chosen, missing = list(core), wanted.difference(*(sentence.terms for sentence in core))
        for sentence in core:
            if missing:  # such as the subject that the claim applies the sentence to
                chosen += [
                    h for h in sentence.headings[:-1] if 3 * len(missing & h.terms) >= len(h.terms) > 0
                ]
                chosen += sentence.headings[-1:]
            if (above := sentence.leans_on) and (
                above.text.endswith(":") or above.length < _EVIDENCE_WORDS / 2
            ):
                chosen.append(above)
            after = [s for s in self.sentences[sentence.position + 1 :][:12] if s.passage == sentence.passage]
            chosen += [s for s in after[:1] if _EXCEPTION.match(s.text)]
            if sentence.text.endswith(":") or not sentence.written:
                chosen += [s for s in after if s.leans_on is sentence and wanted & s.terms - sentence.terms]
        return [sentence for sentence in dict.fromkeys(chosen) if sentence.text]

    def search(self, claim: str, topic: Set[str], preferred: Set[int]) -> Run:
        """The sentences that share a term with the claim, the closest first. The `topic` settles ties."""
        wanted, pairs = set(terms(claim)), set(pairwise(words(claim)))

        def closeness(sentence: SourceSentence) -> float:
            shared, around = wanted & sentence.terms, terms_around([sentence])
            value = self._weight(shared) + 0.25 * len(pairs & sentence.pairs)
            value += 0.5 * self._weight(wanted & around - shared) + 0.35 * self._weight(topic & around)
            value *= (1.1 if sentence.passage in preferred else 1) * (1 if sentence.written else 0.3)
            return value / (1 + 0.01 * len(sentence.terms))

        return sorted((it for it in self.sentences if wanted & it.terms), key=closeness, reverse=True)

    def completed(
        self,
        evidence: Run,
        wanted: set[str],
        ranked: Run,
        is_local: bool,
    ) -> Run:
        """With the sentences that hold most of what is missing; if `is_local`, from its own passages."""
        chosen, passages = list(evidence), {it.passage for it in evidence}

        def gain(sentence: SourceSentence) -> float:
            new = (wanted & sentence.terms).difference(*(it.terms for it in chosen))
            beside = any(it.written and abs(it.position - sentence.position) <= 2 for it in chosen)
            length = sum(it.length for it in [*chosen, sentence])
            fits = length <= _EVIDENCE_WORDS * (1.5 if len(new) + beside > 2 else 1)
            return self._weight(new) * (1 + 0.5 * beside) if fits and len(new) + beside > 1 else 0

        others = [it for it in ranked if it.written and (it.passage in passages or not is_local)]
        while others and len(chosen) < len(evidence) + 3 and gain(best := max(others, key=gain)):
            chosen.append(best)
        return chosen

    def _weight(self, shared: Set[str]) -> float:
        """Terms that few sentences hold count for more."""
        return math.fsum(self._counts[term] ** -0.3 for term in shared)


def terms_around(evidence: Iterable[SourceSentence]) -> set[str]:
    """The terms of the sentences, of what they lean on, and of their headings."""
    found: set[str] = set()
    for sentence in evidence:
        found.update(*(heading.terms for heading in sentence.headings))
        link: SourceSentence | None = sentence
        while link:
            found |= link.terms
            link = link.leans_on
    return found


def premise(evidence: Run) -> str:
    ordered = sorted(evidence, key=lambda sentence: sentence.position)
    return " ".join(s.text if s.text[-1:] in '.!?:"。' else s.text + ".:"[not s.written] for s in ordered)


def _pairs(text: str) -> set[tuple[str, str]]:
    """Each word with the next, and alone."""
    found = words(text)
    return {*pairwise(found), *((word, "") for word in found)}


def _key(line: str) -> str:
    return line.strip('". ').casefold()


def _pieces(text: str) -> list[str]:
    """Scraped text runs sentences together, or has no stops at all."""
    pieces = []
    for sentence in run_together(text):
        found = sentence.split()
        step = _PIECE_WORDS * 2 // 3
        starts = range(0, max(1, len(found) - _PIECE_WORDS + step), step)
        pieces += [" ".join(found[start : start + _PIECE_WORDS]) for start in starts]
    return [piece for piece in pieces if any(map(str.isalnum, piece))]
