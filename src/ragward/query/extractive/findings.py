"""Which passages answer a question, and where, by the reranking, reading and embedding models."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ragward.common.language import ENGLISH
from ragward.inference.reader import AnswerSpan
from ragward.query.coverage import MOST_PASSAGES, UNRELATED, likeness
from ragward.query.extractive.layout import Layout
from ragward.query.inquiry import Inquiry
from ragward.stores.nodes import Node
from ragward.stores.terms import stems

if TYPE_CHECKING:
    from ragward.inference.models import Models

# Written by `python -m benchmarks.fit_abstention`.
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_WEIGHTS = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))

_FIRST_ROUND = 4  # passages
_MOST_FINDINGS = 4
_MOST_PIECES = 10
# In the reranker's logits.
_GOOD_ENOUGH = 6.0
_TIE = 1.0
_CLOSE = 3.0
_CLEAR_LEAD = 4.0
_WEAK = -6.0  # a lead over less than this shows only that the corpus is small
_OWN_SECTION = 1.0
_OFF_TOPIC = 3.0
# Cosines.
_ALIKE = 0.42
_APART = 0.13
_FAR_BEHIND = 0.4
_FOR_RANK = 0.1  # taken off for each unit of the logarithm of a passage's rank
# In the reader's margins.
_SURE = 3.0
_GUESSING = -6.0
_DENIES = -8.0
_DENIES_WITHOUT_NAME = -2.0
_UNREAD = AnswerSpan(0, 0, 0.0)
_LOGITS_PER_COSINE = 10  # with no reader, a passage's likeness must make up for a negative logit


class Signals(NamedTuple):
    sentence: float  # the reranker's logit for the best sentence, item or row
    lead: float  # of the passage's logit over every other passage's
    margin: float  # how far the reader prefers its answer to none
    likeness: float  # the cosine of the question's and the passage's vectors
    lacks_name: float  # 1 if the question has a name or number that the passage has not


@dataclass(frozen=True)
class Finding:
    node: Node
    layout: Layout
    scores: dict[int, float]  # for the pieces that could be the answer, by place
    signals: Signals
    preference: float  # for its subject, in the reranker's logits
    is_denied: bool  # by the reader, where it is to be trusted; outside English, by the other two

    @property
    def log_odds(self) -> float:
        """That the passage holds the answer."""
        weighed = (_WEIGHTS[name] * value for name, value in self.signals._asdict().items())
        return float(_WEIGHTS["bias"] + sum(weighed))

    @property
    def chance(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))

    @property
    def merit(self) -> float:
        return self.log_odds + float(_WEIGHTS["sentence"]) * self.preference


def find(models: "Models", inquiry: Inquiry, nodes: Sequence[Node]) -> list[Finding]:
    """The best passage and its close rivals, best first."""
    nodes = _shortlist(models, inquiry, inquiry.candidates(nodes)[:MOST_PASSAGES])
    logits = _logits(models, inquiry, nodes[:_FIRST_ROUND])
    if max((min(pair) for pair in logits), default=0) < _GOOD_ENOUGH:
        logits += _logits(models, inquiry, nodes[_FIRST_ROUND:])
    # Earlier turns can lift a passage, but cannot carry it alone.
    relevance = [(alone + in_context) / 2 for alone, in_context in logits]
    preference = [_preference(inquiry, node) for node in nodes]
    promise = {n: logit + preference[n] for n, logit in enumerate(relevance) if logit > UNRELATED}
    findings = []
    for n in sorted(promise, key=lambda n: -promise[n])[:_MOST_FINDINGS]:
        if promise[n] > max(promise.values()) - _CLOSE:
            lead = promise[n] - max([_WEAK, *(promise[other] for other in promise if other != n)])
            lead = 0 if abs(lead) < _TIE else min(lead, _CLEAR_LEAD)
            carried = max(logits[n][1] - relevance[n], 0)
            findings.append(_read(models, inquiry, nodes[n], lead, carried, preference[n]))
    return sorted((it for it in findings if it.scores), key=lambda finding: -finding.merit)


def find_by_meaning(models: "Models", inquiry: Inquiry, nodes: Sequence[Node]) -> list[Finding]:
    """For a question in other words than its page's: the one passage that stands out, if one does."""
    nodes = inquiry.candidates(nodes)[:MOST_PASSAGES]
    cosines = likeness(models, inquiry.text, nodes)
    best, second, *_ = *sorted(cosines, reverse=True), 0, 0
    if best < _ALIKE or best - second < _APART:
        return []
    node = nodes[cosines.index(best)]
    if 2 * len(inquiry.stems.intersection(stems(node.searchable_text, inquiry.language))) > len(
        inquiry.stems
    ):
        return []  # the reranker saw its words, and was not convinced
    finding = _read(models, inquiry, node, 0, 0, 0)
    return [finding] if finding.scores and not finding.signals.lacks_name else []


def _shortlist(models: "Models", inquiry: Inquiry, nodes: Sequence[Node]) -> Sequence[Node]:
    """Reranking is most of an answer's cost, and stored vectors rule out some passages for nothing."""
    if not nodes or any(node.vector is None for node in nodes):
        return nodes
    cosines = likeness(models, inquiry.in_context, nodes)
    scores = [cosine - _FOR_RANK * math.log(rank) for rank, cosine in enumerate(cosines, 1)]
    # The first may have been found by a name or a code, which its vector knows little of.
    return [node for n, node in enumerate(nodes) if not n or scores[n] > max(scores) - _FAR_BEHIND]


def _logits(models: "Models", inquiry: Inquiry, nodes: Sequence[Node]) -> list[tuple[float, float]]:
    """For the question alone and in its context."""
    passages = [node.searchable_text for node in nodes]
    scores = {it: models.reranker.score(it, passages).tolist() for it in {inquiry.text, inquiry.in_context}}
    return list(zip(scores[inquiry.text], scores[inquiry.in_context], strict=True))


def _preference(inquiry: Inquiry, node: Node) -> float:
    """A question about annual leave belongs under "Annual leave", more than under "Advanced annual leave"."""
    heading = (node.heading if node.heading.text else node.title).hiding(node.hidden)
    words = set(stems(re.sub(r"\([^()]*\)", "", heading.rpartition(" > ")[2]), inquiry.language))
    topic = set(stems(inquiry.topic, inquiry.language))
    astray = len(topic.difference(stems(node.searchable_text, inquiry.language))) / len(topic) if topic else 0
    is_own = bool(words) and words <= inquiry.stems | topic
    return _OWN_SECTION * is_own - _OFF_TOPIC * astray * (2 if inquiry.pronoun else 1)


def _read(
    models: "Models", inquiry: Inquiry, node: Node, lead: float, carried: float, preference: float
) -> Finding:
    """`carried` is how much of the reranker's logit is owed to earlier turns."""
    text, layout = node.searchable_text, Layout(node.body, node.hidden)
    heading = text.removesuffix(layout.text)
    is_english = inquiry.language == node.language == ENGLISH  # as are the reader, and the capitals of names
    [span] = models.reader.spans(inquiry.in_context, [text]) if is_english else [_UNREAD]
    hints = _hints(inquiry, node, layout, heading)
    for place, piece in enumerate(layout.pieces):
        if place in hints and piece.overlaps(range(span.start - len(heading), span.end - len(heading))):
            hints[place] += (span.margin > _GUESSING) + 3 * (span.margin > _SURE and piece.kind != "row")
    places = sorted(hints, key=lambda place: -hints[place])[:_MOST_PIECES]
    logits = models.reranker.score(
        inquiry.in_context, [heading + layout.in_place(n) for n in places]
    ).tolist()
    [cosine] = likeness(models, inquiry.in_context, [node])
    lacks_name = is_english and not inquiry.names.issubset(stems(text))
    # The reader learnt from facts in running prose. Elsewhere it often finds no answer where there is one.
    is_at_home = inquiry.wants_fact and all(piece.kind == "prose" for piece in layout.pieces)
    is_denied = is_at_home and span.margin < (_DENIES_WITHOUT_NAME if lacks_name else _DENIES)
    return Finding(
        node,
        layout,
        {place: logit + hints[place] for place, logit in zip(places, logits, strict=True)},
        Signals(max(logits, default=0) - carried, lead, span.margin, cosine, lacks_name),
        preference,
        is_denied if is_english else max(logits, default=0) + _LOGITS_PER_COSINE * cosine < 0,
    )


def _hints(inquiry: Inquiry, node: Node, layout: Layout, heading: str) -> dict[int, float]:
    """For each statement that could be the answer: the question's rarer words in it, and its place."""
    pieces, asked = layout.pieces, set(stems(inquiry.in_context, inquiry.language))
    shared = [
        sorted(asked.intersection(stems(layout.in_place(n), inquiry.language))) for n in range(len(pieces))
    ]
    counts = Counter(stem for some in shared for stem in some)
    in_heading = set(stems(heading, inquiry.language))

    def hint(place: int) -> float:
        words = sum((0.3 if stem in in_heading else 1) / math.sqrt(counts[stem]) for stem in shared[place])
        earliness = 1 - place / len(pieces)  # a section tends to open with its main point
        return words + earliness - 2 * layout.is_example(place)

    return {
        place: hint(place)
        for place, piece in enumerate(pieces)
        if piece.is_statement
        and not inquiry.is_about_another(node.body.slice(piece.start, piece.end), node.hidden)
    }
