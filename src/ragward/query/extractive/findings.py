"""Which passages answer a question, by the reranking and reading models."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ragward.query.coverage import MOST_PASSAGES, UNRELATED
from ragward.query.extractive.layout import Layout
from ragward.query.inquiry import Inquiry
from ragward.stores.nodes import Node
from ragward.stores.terms import stems

if TYPE_CHECKING:
    from ragward.inference.models import Models

# Written by `python -m benchmarks.fit_abstention`.
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_WEIGHTS = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))

# Passages are scored in rounds, until one reaches the round's logit.
_ROUNDS = ((slice(0, 3), 4.0), (slice(3, 6), 0.0), (slice(6, MOST_PASSAGES), 0.0))
_SURE = 3.0  # the reader's margin
_CLOSE = 3.0  # this and the rest are in the reranker's logits
_COST_OF_A_PLACE = 0.4
_OWN_SECTION = 2.0
_MARGIN_WEIGHT = 0.15


@dataclass(frozen=True)
class Finding:
    passage: int
    heading: str  # the title and headings, as the models see them
    layout: Layout
    relevance: float  # the reranker's logit
    promise: float  # that, adjusted for the passage's rank and heading
    margin: float  # how far the reader prefers its answer to none
    answer: range  # where that answer is in the layout's text
    lacks_name: bool  # the question has a name or number that the passage has not
    kind: str  # "fact" where the reader is at home, else "open"

    @property
    def features(self) -> tuple[float, ...]:
        return (1.0, self.relevance, self.margin, float(self.lacks_name))

    @property
    def covers_question(self) -> bool:
        return bool(np.dot(_WEIGHTS[self.kind], self.features) > 0)

    @property
    def is_sure(self) -> bool:
        return self.margin > _SURE

    @property
    def merit(self) -> float:
        return self.promise + _MARGIN_WEIGHT * self.margin


def find(models: "Models", inquiry: Inquiry, nodes: Sequence[Node]) -> list[Finding]:
    """At most two, best first. The runner-up is read only if it is close and the best leaves doubt."""
    relevance = _relevance(models, inquiry, nodes)
    promise = {
        place: logit - _COST_OF_A_PLACE * place + _OWN_SECTION * _is_headed_by(inquiry, nodes[place])
        for place, logit in enumerate(relevance)
        if logit > UNRELATED
    }
    findings: list[Finding] = []
    for place in sorted(promise, key=lambda place: -promise[place])[:2]:
        if findings and (findings[0].is_sure or promise[place] < findings[0].promise - _CLOSE):
            break
        if any(piece.is_statement for piece in Layout(nodes[place].body, nodes[place].hidden).pieces):
            findings.append(_read(models, inquiry, nodes[place], place, relevance[place], promise[place]))
    return sorted(findings, key=lambda finding: -finding.merit)


def _is_headed_by(inquiry: Inquiry, node: Node) -> bool:
    """A question about annual leave belongs under "Annual leave", more than under "Advanced annual leave"."""
    heading = (node.heading if node.heading.text else node.title).hiding(node.hidden)
    words = set(stems(re.sub(r"\([^()]*\)", "", heading.rpartition(" > ")[2])))
    return bool(words) and words <= inquiry.stems.union(stems(inquiry.topic))


def _relevance(models: "Models", inquiry: Inquiry, nodes: Sequence[Node]) -> list[float]:
    relevance: list[float] = []
    for places, good_enough in _ROUNDS:
        passages = [node.searchable_text for node in nodes[places]]
        logits = models.reranker.score(inquiry.text, passages)
        if inquiry.topic:  # earlier turns can lift a passage, but cannot carry it alone
            logits = np.maximum(logits, (logits + models.reranker.score(inquiry.in_context, passages)) / 2)
        relevance += logits.tolist()
        if len(relevance) == len(nodes) or max(relevance) > good_enough:
            break
    return relevance


def _read(
    models: "Models", inquiry: Inquiry, node: Node, place: int, relevance: float, promise: float
) -> Finding:
    [span] = models.reader.spans(inquiry.text, [node.searchable_text])
    layout = Layout(node.body, node.hidden)
    heading = node.searchable_text.removesuffix(layout.text)
    # The reader learnt from facts in running prose. Elsewhere it often finds no answer where there is one.
    is_at_home = inquiry.wants_fact and all(piece.kind == "prose" for piece in layout.pieces)
    answer = range(span.start - len(heading), span.end - len(heading))
    lacks_name = not inquiry.names.issubset(stems(node.searchable_text))
    return Finding(
        place,
        heading,
        layout,
        relevance,
        promise,
        span.margin,
        answer,
        lacks_name,
        "fact" if is_at_home else "open",
    )
