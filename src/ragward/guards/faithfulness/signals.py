"""What speaks against a claim, as numbers for the scorer to weigh."""

import math
from collections.abc import Callable, Sequence, Set

from ragward.guards.faithfulness import belonging, contrasts, parties
from ragward.guards.faithfulness.framing import TALK, content
from ragward.guards.faithfulness.quantities import lacks, periods, quantities
from ragward.guards.faithfulness.sources import Sources, SourceSentence, premise
from ragward.guards.faithfulness.statements import Statement
from ragward.guards.faithfulness.words import terms

View = Sequence[float]  # the model's probabilities of entailment, neutrality and contradiction

STITCHED = "joins unrelated sentences"
MISPLACED = "belongs to another list"
ADDED = "adds a detail"
_REVERSALS: dict[str, Callable[[str, str], object]] = {
    "a negation differs": contrasts.negation_differs,
    "an obligation differs": contrasts.obligation_differs,
    "the order of events differs": contrasts.order_differs,
    "the parties are swapped": parties.swapped,
    "says the opposite": contrasts.has_opposite,
}
# Signals whose names double as a verdict's reason.
EXACT_CHECKS = (
    "a number differs",
    "a rate differs",
    "a name is not in the sources",
    *_REVERSALS,
    STITCHED,
    MISPLACED,
)


def of_wording(
    statement: Statement, evidence: Sequence[SourceSentence], sources: Sources, asked: Set[str]
) -> dict[str, float]:
    own = content(statement.text) or set(terms(statement.text))
    new = own - sources.terms - asked
    closest = evidence[0].terms if evidence else frozenset()
    count = max(1, len(own))
    return {
        "share of new words": len(new) / count,
        "count of new words": len(new) / 5,
        # Words that only the question has: how an LLM goes along with a false premise.
        "echo": len(own & asked - sources.terms_around(evidence)) / count,
        "nearness": len(own & closest) / count,
        "fullness": len(own & closest) / max(1, len(closest - (TALK - own))),
        "shortness": 0.0 if statement.is_label else 5 / (1 + count),
        # Long sources hold support that a search by words does not find.
        "short sources": 400 / max(200, sources.length),
        "a name is not in the sources": bool(parties.names(statement.text) & new) and not statement.heads,
    }


def of_view(view: View, statement: Statement, wording: dict[str, float]) -> dict[str, float]:
    """The model's doubt counts for more when the claim matches one sentence, or the question, closely."""
    doubt, contradiction = _log_odds(1 - view[0]), _log_odds(view[2])
    if statement.is_label:  # nothing entails a mere name, but something can contradict it
        doubt = min(doubt, max(0.0, contradiction))
    return {
        "doubt": doubt,
        "doubt if full": doubt * wording["fullness"],
        "doubt if echoed": max(0.0, doubt) * wording["echo"],
        "contradiction": contradiction,
        "contradiction if near": contradiction * wording["nearness"],
    }


def of_rejection(
    view: View, statement: Statement, evidence: Sequence[SourceSentence], sources: Sources, asked: Set[str]
) -> dict[str, float]:
    """The cases in which the model's "no" is seldom wrong. It often is on a heading, which is no sentence."""
    own = content(statement.text)
    counts = 2 * (bool(evidence) and not statement.heads)
    doubt = _log_odds(1 - view[0])
    unsure, rejects = _ramp(doubt, -0.1, 0.4), _ramp(doubt, 0.2, 0.75)  # entailment of 0.6-0.17, 0.3-0.05
    unread = sum(bool(own & sentence.terms) for sentence in sources.sentences if sentence not in evidence)
    adds = counts and belonging.adds_detail(own, evidence[0], sources.terms_around(evidence) | asked)
    return {
        "doubt if little is unread": counts * unsure * 4 / (4 + unread) * 8 / max(8, len(own)),
        "contradiction if short": counts * view[2] * (len(own) <= 6),
        ADDED: counts * rejects * adds,
    }


def of_exact_checks(
    statement: Statement, evidence: Sequence[SourceSentence], sources: Sources
) -> dict[str, float]:
    claim, closest, given = statement.text, evidence[0].text if evidence else "", premise(evidence)
    return {
        "a number differs": lacks(set(quantities(given)), quantities(claim)),
        "a rate differs": bool(periods(claim) - periods(given) and periods(closest) - periods(claim)),
        **{name: bool(check(claim, closest)) for name, check in _REVERSALS.items()},
        MISPLACED: bool(evidence) and belonging.is_misplaced(statement, evidence[0], sources),
    }


def _ramp(value: float, start: float, end: float) -> float:
    return min(1.0, max(0.0, (value - start) / (end - start)))


def _log_odds(probability: float) -> float:
    """Scaled to about the range of the other signals."""
    bounded = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(bounded / (1 - bounded)) / 4
