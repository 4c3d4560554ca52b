"""Answers without an LLM, by quoting the sources."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ragward.query.extractive.findings import Finding, find, find_by_meaning
from ragward.query.extractive.quotes import Quote
from ragward.query.inquiry import Inquiry
from ragward.stores.nodes import Node
from ragward.stores.terms import stems

if TYPE_CHECKING:
    from ragward.inference.models import Models

_LEAST_CHANCE = 0.5  # that what is quoted holds the answer
_RIVAL_PASSAGE = 2.0  # a second passage is quoted if its merit is this close to the first's
_RIVAL_PIECE = 5.0  # and a second piece of a passage if its score is
_ROOM_FOR_MORE = 90  # words
_REPEATS = 0.6  # the share of a second passage's stems that makes it a repetition


def answer(models: "Models", inquiry: Inquiry, nodes: Sequence[Node]) -> list[Quote]:
    """Quotes in reading order, from one passage or two. None if the nodes do not cover the question."""
    findings = [finding for finding in find(models, inquiry, nodes) if not finding.is_denied]
    findings = [it for it in findings[:2] if findings[0].merit - it.merit < _RIVAL_PASSAGE]
    if sum(finding.chance for finding in findings) < _LEAST_CHANCE:
        findings = find_by_meaning(models, inquiry, nodes)
    if not findings:
        return []
    chosen = [(finding, _places(inquiry, finding)) for finding in findings]
    first, last = _text(*chosen[0]), set(stems(_text(*chosen[-1])))
    if len(first.split()) >= _ROOM_FOR_MORE or len(last.intersection(stems(first))) >= _REPEATS * len(last):
        del chosen[1:]
    return [Quote(it.node, *stretch) for it, places in chosen for stretch in it.layout.stretches(places)]


def _places(inquiry: Inquiry, finding: Finding) -> list[int]:
    layout, scores = finding.layout, finding.scores
    best, *others = sorted(scores, key=lambda place: -scores[place])
    places = layout.around(best, inquiry.wants_steps)
    rivals = [
        place for place in others if place not in places and scores[best] - scores[place] < _RIVAL_PIECE
    ]
    if rivals and len(_text(finding, places).split()) < _ROOM_FOR_MORE:
        return sorted({*places, *layout.around(rivals[0])})
    return places


def _text(finding: Finding, places: Sequence[int]) -> str:
    return " ".join(finding.layout.pieces[place].text for place in places)
