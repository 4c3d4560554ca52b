"""Answers without an LLM, by quoting the sources."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ragward.query.extractive.findings import Finding, find
from ragward.query.extractive.quotes import Quote
from ragward.query.inquiry import Inquiry
from ragward.stores.nodes import Node
from ragward.stores.terms import stems

if TYPE_CHECKING:
    from ragward.inference.models import Models

_GUESSING = -6.0  # below this margin the reader's choice is ignored
_CANDIDATES = 5  # pieces of a passage that the reranker compares
_PIECE_WEIGHT = 0.5  # of a piece's score, beside its passage's merit
_RIVAL = 1.5  # a second passage is quoted if it scores this close to the first
_RELEVANT = 0.0  # and if the reranker gives it this logit
_ROOM_FOR_MORE = 80  # words
_REPEATS = 0.6  # the share of a second quote's stems that makes it a repetition


@dataclass(frozen=True)
class _Excerpt:
    finding: Finding
    places: list[int]
    score: float

    @property
    def text(self) -> str:
        return " ".join(self.finding.layout.pieces[place].text for place in self.places)

    def adds_to(self, best: "_Excerpt") -> bool:
        own = set(stems(self.text))
        return (
            best.score - self.score < _RIVAL
            and self.finding.relevance > _RELEVANT
            and len(best.text.split()) < _ROOM_FOR_MORE
            and len(own.intersection(stems(best.text))) < _REPEATS * len(own)
        )


class ExtractiveAnswerer:
    def __init__(self, models: "Models") -> None:
        self._models = models

    def answer(self, question: str, history: Sequence[str], nodes: Sequence[Node]) -> list[Quote]:
        """Quotes in reading order, from one passage or two. None if the nodes do not cover the question."""
        inquiry = Inquiry.of(question, history)
        findings = [finding for finding in find(self._models, inquiry, nodes) if finding.covers_question]
        if findings and findings[0].is_sure:
            del findings[1:]
        excerpts = sorted((self._excerpt(inquiry, each) for each in findings), key=lambda each: -each.score)
        return [
            Quote(excerpt.finding.passage, start, end)
            for excerpt in excerpts
            if excerpt is excerpts[0] or excerpt.adds_to(excerpts[0])
            for start, end in excerpt.finding.layout.stretches(excerpt.places)
        ]

    def _excerpt(self, inquiry: Inquiry, finding: Finding) -> _Excerpt:
        layout, scores = finding.layout, _hints(inquiry, finding)
        read = [place for place in scores if layout.pieces[place].overlaps(finding.answer)]
        if finding.is_sure and read and layout.pieces[read[0]].kind != "row":  # it misreads tables
            scores = {place: scores[place] for place in read}
        else:
            likely = sorted(scores, key=lambda place: -scores[place])[:_CANDIDATES]
            texts = [finding.heading + layout.in_place(place) for place in likely]
            logits = self._models.reranker.score(inquiry.text, texts)
            scores = {
                place: scores[place] + logit for place, logit in zip(likely, logits.tolist(), strict=True)
            }
        best = max(scores, key=scores.__getitem__)
        return _Excerpt(
            finding, layout.around(best, inquiry.wants_steps), finding.merit + _PIECE_WEIGHT * scores[best]
        )


def _hints(inquiry: Inquiry, finding: Finding) -> dict[int, float]:
    """For each statement: the question's rarer words in it, its place, and the reader's choice."""
    pieces = finding.layout.pieces
    shared = [
        sorted(inquiry.stems.intersection(stems(finding.layout.in_place(n)))) for n in range(len(pieces))
    ]
    counts = Counter(stem for some in shared for stem in some)
    in_heading = set(stems(finding.heading))

    def hint(place: int) -> float:
        words = sum((0.3 if stem in in_heading else 1) / math.sqrt(counts[stem]) for stem in shared[place])
        follows_question = len(shared[place - 1]) if place and pieces[place - 1].is_question else 0
        earliness = 1 - place / len(pieces)  # a section tends to open with its main point
        is_read = finding.margin > _GUESSING and pieces[place].overlaps(finding.answer)
        return words + follows_question + earliness + is_read - 2 * finding.layout.is_example(place)

    return {place: hint(place) for place, piece in enumerate(pieces) if piece.is_statement}
